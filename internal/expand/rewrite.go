package expand

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

var errUnpinned = errors.New("the right flags depend on the release; " +
	"expand needs a pinned version that the catalog or a ProviderFlagSet knows")

// rewrite replaces the resource's generic fields with the release's own flags.
func (x *expansion) rewrite(layouts map[string]layout) {
	if x.ordered && !x.policy.Operator.HasPatches() {
		x.report(translate.Error, translate.CodeInvalidPatch, "spec", fmt.Sprintf("--ordered writes spec.patches, "+
			"which the operator %s lacks; upgrade it to v0.25.0, or leave --ordered out", x.policy.Operator))
		return
	}
	// The resource is planned on its own, because a tuning's settings must not be written into it.
	in := planner.Input{Registry: x.registry, Resources: []planner.Resource{{Resource: x.resource()}}, Policy: x.policy}
	for i, target := range planner.Plan(in).Targets {
		if err := x.rewriteManager(target, i == 0, layouts); err != nil {
			code := translate.CodeInvalidPatch
			if errors.Is(err, errUnpinned) {
				code = translate.CodeUnpinnedVersion
			}
			x.report(translate.Error, code, "spec.version", err.Error())
			return
		}
	}
}

// rewriteManager rewrites the resource's settings for its main Deployment, or for an additional Deployment.
func (x *expansion) rewriteManager(target planner.Target, isMain bool, layouts map[string]layout) error {
	plan, manager := target.Plan, target.Request.Manager
	translated := slices.ContainsFunc(plan.Findings, planner.NeedsTranslation)
	release, _ := x.registry.Resolve(target.Request)
	if release == nil {
		// Without a release, only flags that the user wrote in the args map can stay as they are.
		mayMove := func(arg operator.Argument) bool { return !arg.FromMap || x.ordered }
		if translated || slices.ContainsFunc(target.Arguments, mayMove) {
			return errUnpinned
		}
		return nil
	}
	// Remove a setting from the user's file only if the release is certain.
	isDropped := func(f translate.Finding) bool { return f.Code == translate.CodeDroppedFlag }
	if plan.Confidence != translate.Verified && slices.ContainsFunc(plan.Findings, isDropped) {
		return errUnpinned
	}
	moved := x.argumentsToMove(target, release)
	// An earlier patch must be written back even if the operator ignores the args map, as it does for some Deployments.
	if len(moved) == 0 && (!isMain || !x.ordered || len(x.patchedFlags) == 0) {
		return nil
	}
	x.wroteFlags = x.wroteFlags || translated
	name := manager.Workload.Containers[manager.Container].Name
	if len(moved) > 0 && moved[0].Path[1] == "additionalDeployments" {
		x.move(moved, plan, containerIn(name, "additionalDeployments", manager.Workload.Name))
		return nil
	}
	c := containerIn(name)
	flags := x.move(moved, plan, c)
	x.prune(c)
	x.recordWorkers(moved, flags)
	if x.ordered {
		return x.mapToPatch(release, c, layouts)
	}
	return nil
}

// move replaces arguments with the flags that the plan translates them to, and returns those flags.
func (x *expansion) move(arguments []operator.Argument, plan translate.Plan, c container) (flags []translate.Setting) {
	// Write before removing, so that the container's entry and its comments are not removed with its last old flag.
	written := map[string]bool{}
	for _, s := range plan.Settings {
		isSource := func(arg operator.Argument) bool { return arg.Field == s.Source }
		if s.Gate == "" && slices.ContainsFunc(arguments, isSource) {
			x.setArgument(c, "--"+s.Flag, s.Value)
			flags, written["--"+s.Flag] = append(flags, s), true
		}
	}
	for _, arg := range arguments {
		if i := slices.Index(arg.Path, "leaderElection"); i >= 0 {
			x.node = yamledit.Delete(x.node, arg.Path[:i+1]...)
		} else if !slices.Contains(arg.Path, "containers") || !written[arg.Flag] {
			x.node = yamledit.Delete(x.node, arg.Path...)
		}
	}
	return flags
}

// argumentsToMove returns the arguments that must be replaced with the provider's own flags.
func (x *expansion) argumentsToMove(target planner.Target, release *translate.Release) []operator.Argument {
	crashing := map[string]bool{}
	for _, f := range target.Plan.Findings {
		crashing[f.Field] = crashing[f.Field] || planner.NeedsTranslation(f)
	}
	// The operator applies the rest of leaderElection only together with leaderElect, so the block moves as a whole.
	inElection := func(arg operator.Argument) bool { return slices.Contains(arg.Path, "leaderElection") }
	electionMoves := slices.ContainsFunc(target.Arguments, func(arg operator.Argument) bool {
		return inElection(arg) && crashing[arg.Field]
	})
	return slices.DeleteFunc(slices.Clone(target.Arguments), func(arg operator.Argument) bool {
		mustOrder := x.ordered && arg.FromMap && !ships(release, arg.Flag)
		return !crashing[arg.Field] && !mustOrder && !x.isDropped(arg) && (!electionMoves || !inElection(arg))
	})
}

func ships(release *translate.Release, flag string) bool {
	_, shipped := release.Shipped(strings.TrimPrefix(flag, "--"))
	return shipped
}
