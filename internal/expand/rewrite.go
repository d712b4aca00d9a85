package expand

import (
	"errors"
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
		Registry: x.registry, Resources: []planner.Resource{{Resource: x.resource()}}, Policy: planner.Policy{Options: x.Options.Options},
	}).Targets
}

func (x *expansion) rewrite() {
	if x.skipped {
		return
	}
	for i, target := range x.plan() {
		if err := x.rewriteManager(target, i == 0); err != nil {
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
func (x *expansion) rewriteManager(target planner.Target, main bool) error {
	resource, plan, manager := x.resource(), target.Plan, target.Request.Manager
	release, _ := x.registry.Resolve(target.Request)
	if release == nil {
		// Only what every provider takes alike can do without a version.
		if slices.ContainsFunc(target.Asks, func(ask operator.Ask) bool { return !ask.Unordered || x.Ordered }) || slices.ContainsFunc(plan.Findings, planner.NeedsTranslation) {
			return errUnpinned
		}
		return nil
	}

	// On a guess, a setting is not taken out of someone's file.
	if plan.Confidence != providerflags.Verified && slices.ContainsFunc(plan.Findings, func(f providerflags.Finding) bool { return f.Code == providerflags.CodeDroppedFlag }) {
		return errUnpinned
	}

	moved := x.asksToMove(target.Asks, plan, release)
	if len(moved) == 0 {
		return nil
	}
	var flags []providerflags.Setting
	for _, s := range plan.Settings {
		if s.Gate == "" && slices.ContainsFunc(moved, func(ask operator.Ask) bool { return ask.Field == s.Source }) {
			flags = append(flags, s)
		}
	}
	base := []string{"spec"}
	if !main {
		base = append(base, "additionalDeployments", manager.Workload.Name)
	}
	container := manager.Workload.Containers[manager.Container].Name
	// Writing first keeps a container's entry, and its comments, from going with its last old flag.
	for _, s := range flags {
		x.setArgument(base, container, "--"+s.Flag, s.Value)
	}
	for _, ask := range moved {
		if !slices.Contains(ask.Path, "containers") || !slices.ContainsFunc(flags, func(s providerflags.Setting) bool { return "--"+s.Flag == ask.Flag }) {
			x.remove(ask.Path)
		}
	}
	if main {
		x.pruneContainer(container)
		x.remember(resource.Spec.Version, moved, flags)
	}
	x.wrote = x.wrote || slices.ContainsFunc(plan.Findings, planner.NeedsTranslation)
	if x.Ordered && main {
		return x.order(resource, release, container)
	}
	return nil
}

// asksToMove returns the asks that must give way to the provider's own flags.
func (x *expansion) asksToMove(asks []operator.Ask, plan providerflags.Plan, release *providerflags.Release) []operator.Ask {
	crashes := func(ask operator.Ask) bool {
		return slices.ContainsFunc(plan.Findings, func(f providerflags.Finding) bool { return planner.NeedsTranslation(f) && f.Field == ask.Field })
	}
	// The operator sets the rest of leaderElection only along with leaderElect.
	elects := func(ask operator.Ask) bool { return slices.Contains(ask.Path, "leaderElection") }
	electionMoves := slices.ContainsFunc(asks, func(ask operator.Ask) bool { return elects(ask) && crashes(ask) })
	return slices.DeleteFunc(slices.Clone(asks), func(ask operator.Ask) bool {
		_, shipped := release.Shipped(strings.TrimPrefix(ask.Flag, "--"))
		moves := crashes(ask) || electionMoves && elects(ask) || x.Ordered && ask.Unordered && !shipped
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
	for i, entry := range yamledit.Append(yamledit.Get(x.node, path...)).Content {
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
