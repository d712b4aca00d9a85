package expand

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// plan judges the resource by itself, since no tuning's settings belong in it.
// The first target is its manager.
func (x *expansion) plan() []planner.Target {
	return planner.Plan(planner.Input{
		Registry: x.registry, Resources: []planner.Resource{{Resource: x.resource()}}, Policy: x.Policy,
	}).Targets
}

func (x *expansion) rewrite() {
	if x.skipped {
		return
	}
	if x.Ordered && !x.Operator.HasPatches() {
		x.report(providerflags.Error, providerflags.CodeInvalidPatch, "spec", fmt.Sprintf(
			"--ordered writes spec.patches, which the operator %s lacks; upgrade it to v0.25.0, or leave --ordered out", x.Operator))
		x.skipped = true
		return
	}
	for _, target := range x.plan() {
		if err := x.rewriteManager(target); err != nil {
			code := providerflags.CodeInvalidPatch
			if errors.Is(err, errUnpinned) {
				code = providerflags.CodeUnpinnedVersion
			}
			x.report(providerflags.Error, code, "spec.version", err.Error())
			x.skipped = true
			return
		}
	}
}

var errUnpinned = errors.New("the right flags depend on the release; expand needs a pinned version that the catalog or a ProviderFlagSet knows")

// rewriteManager rewrites what the resource asks of its main Deployment, or of an additional one.
func (x *expansion) rewriteManager(target planner.Target) error {
	resource, plan, manager := x.resource(), target.Plan, target.Request.Manager
	release, _ := x.registry.Resolve(target.Request)
	if release == nil {
		// Without a release, only the flags that the user wrote out can stay as they are.
		if slices.ContainsFunc(target.Arguments, func(arg operator.Argument) bool { return !arg.FromMap || x.Ordered }) || slices.ContainsFunc(plan.Findings, planner.NeedsTranslation) {
			return errUnpinned
		}
		return nil
	}

	// Remove a setting from the user's file only if the release is certain.
	if plan.Confidence != providerflags.Verified && slices.ContainsFunc(plan.Findings, func(f providerflags.Finding) bool { return f.Code == providerflags.CodeDroppedFlag }) {
		return errUnpinned
	}

	moved := x.argumentsToMove(target.Arguments, plan, release)
	if len(moved) == 0 {
		return nil
	}
	var flags []providerflags.Setting
	for _, s := range plan.Settings {
		if s.Gate == "" && slices.ContainsFunc(moved, func(arg operator.Argument) bool { return arg.Field == s.Source }) {
			flags = append(flags, s)
		}
	}
	base, main := []string{"spec"}, moved[0].Path[1] != "additionalDeployments"
	if !main {
		base = append(base, "additionalDeployments", manager.Workload.Name)
	}
	container := manager.Workload.Containers[manager.Container].Name
	// Writing first keeps a container's entry, and its comments, from going with its last old flag.
	for _, s := range flags {
		x.setArgument(base, container, "--"+s.Flag, s.Value)
	}
	for _, arg := range moved {
		if !slices.Contains(arg.Path, "containers") || !slices.ContainsFunc(flags, func(s providerflags.Setting) bool { return "--"+s.Flag == arg.Flag }) {
			x.remove(arg.Path)
		}
	}
	if main {
		x.pruneContainer(container)
		x.recordWorkers(resource.Spec.Version, moved, flags)
	}
	x.wrote = x.wrote || slices.ContainsFunc(plan.Findings, planner.NeedsTranslation)
	if x.Ordered && main {
		return x.mapToPatch(resource, release, container)
	}
	return nil
}

// argumentsToMove returns the arguments that must give way to the provider's own flags.
func (x *expansion) argumentsToMove(arguments []operator.Argument, plan providerflags.Plan, release *providerflags.Release) []operator.Argument {
	crashes := func(arg operator.Argument) bool {
		return slices.ContainsFunc(plan.Findings, func(f providerflags.Finding) bool { return planner.NeedsTranslation(f) && f.Field == arg.Field })
	}
	// The operator sets the rest of leaderElection only along with leaderElect.
	elects := func(arg operator.Argument) bool { return slices.Contains(arg.Path, "leaderElection") }
	electionMoves := slices.ContainsFunc(arguments, func(arg operator.Argument) bool { return elects(arg) && crashes(arg) })
	return slices.DeleteFunc(slices.Clone(arguments), func(arg operator.Argument) bool {
		_, shipped := release.Shipped(strings.TrimPrefix(arg.Flag, "--"))
		moves := crashes(arg) || electionMoves && elects(arg) || x.Ordered && arg.FromMap && !shipped
		return !moves
	})
}

func (x *expansion) remove(path []string) {
	if i := slices.Index(path, "leaderElection"); i >= 0 {
		path = path[:i+1]
	}
	x.node = yamledit.Delete(x.node, path...)
}

// containerPath returns the path of a container's entry, or nil.
func (x *expansion) containerPath(base []string, container string) []string {
	path := slices.Concat(base, []string{"deployment", "containers"})
	for i, entry := range yamledit.Items(x.node, path...) {
		if yamledit.Text(entry, "name") == container {
			return append(path, strconv.Itoa(i))
		}
	}
	return nil
}

func (x *expansion) setArgument(base []string, container, flag, value string) {
	if x.containerPath(base, container) == nil {
		path := slices.Concat(base, []string{"deployment", "containers"})
		entry := yamledit.Set(nil, yamledit.String(container), "name")
		x.node = yamledit.Set(x.node, yamledit.Append(yamledit.Get(x.node, path...), entry), path...)
	}
	x.node = yamledit.Set(x.node, yamledit.String(value), append(x.containerPath(base, container), "args", flag)...)
}

func (x *expansion) removeArgument(container, flag string) {
	if path := x.containerPath([]string{"spec"}, container); path != nil {
		x.node = yamledit.Delete(x.node, append(path, "args", flag)...)
		x.pruneContainer(container)
	}
}

// pruneContainer removes a container's entry that is left with only its name.
func (x *expansion) pruneContainer(container string) {
	if path := x.containerPath([]string{"spec"}, container); path != nil && len(yamledit.Get(x.node, path...).Content) == 2 {
		x.node = yamledit.Delete(x.node, path...)
	}
}
