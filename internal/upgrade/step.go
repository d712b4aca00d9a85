package upgrade

import (
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// cluster is one cluster on its way through the steps.
type cluster struct {
	stored *input.Set
	files  *files
	// providers has the members at their own indexes, and then the operator if a step may raise it.
	providers []*Provider

	// set and plan are the state after the steps so far. Only the versions are changed in set, so handled holds the
	// settings that those steps have carried over or reported.
	set     *input.Set
	plan    planner.Result
	handled map[setting]bool
}

func newCluster(index int, set *input.Set, files *files) *cluster {
	c := &cluster{stored: set, files: files, set: set, plan: planner.Plan(set.Input), handled: map[setting]bool{}}
	for member := range c.plan.Versions.Members {
		c.providers = append(c.providers, c.newProvider(planner.Slot{Cluster: index, Member: member}))
	}
	if op := c.newOperator(index); op != nil {
		c.providers = append(c.providers, op)
	}
	for _, i := range c.providers {
		if !i.isOperator() || set.OperatorSource.Exists() {
			i.File, i.Line = i.place.File, i.place.Line
		}
	}
	return c
}

func (i *Provider) versionIn(set planner.Versions) string {
	if i.isOperator() {
		return string(set.Operator)
	}
	return set.Members[i.slot.Member].Version
}

// advance returns the step that takes the cluster to a set of versions, or nil if the cluster has them already.
func (c *cluster) advance(number int, to planner.Versions) *Step {
	step := &Step{Cluster: c.stored.Name, Number: number, Findings: []Finding{}}
	for _, i := range c.providers {
		if from := i.versionIn(c.plan.Versions); from != i.versionIn(to) {
			step.Changes = append(step.Changes, Change{
				Provider: i.Provider, Namespace: i.Namespace, From: from, To: i.versionIn(to),
				File: i.File, Line: i.Line, Of: i,
			})
		}
	}
	if len(step.Changes) == 0 {
		return nil
	}
	c.addManualWork(step)
	set := c.set.With(func(subject translate.Subject, index int, o manifest.Object) manifest.Object {
		for _, change := range step.Changes {
			o = c.moved(change, planner.Ref{Subject: subject, Index: index}, o)
		}
		return o
	})
	set.Policy.Operator = to.Operator
	after := planner.Plan(set.Input)
	after.Versions = to // An image that a patch sets does not follow.
	for _, change := range step.Changes {
		if change.Of.isOperator() {
			c.carryChartValues(step, change)
		}
		for _, t := range targetsOf(c.plan, change.Of) {
			c.carry(step, change, t)
		}
	}
	c.judge(step, set, after)
	c.addRestoredGates(step, set, after)
	for _, change := range step.Changes {
		c.addMovedDefaults(step, change)
	}
	c.set, c.plan = set, after
	return step
}

// addManualWork marks the changes that cannot be edited, and reports what else each change needs.
func (c *cluster) addManualWork(step *Step) {
	// The other changes of a step depend on core and on the operator.
	blocker := slices.IndexFunc(step.Changes, func(change Change) bool {
		return (change.Provider == catalog.CoreProvider || change.Of.isOperator()) && change.whyByHand() != ""
	})
	knowsCore := slices.ContainsFunc(c.providers, func(i *Provider) bool {
		return i.Provider == catalog.CoreProvider && i.Version != ""
	})
	for k, change := range step.Changes {
		warn := func(format string, values ...any) {
			step.add(change.Of.finding(translate.Warning, translate.CodeByHand, format, values...))
		}
		why := change.whyByHand()
		if why == "" && blocker >= 0 {
			why = "the step depends on " + step.Changes[blocker].Provider + ", which cannot be edited"
		}
		if step.Changes[k].ByHand = why != ""; why != "" {
			warn("set %s to %s by hand: %s", change.Provider, change.To, why)
		} else if change.Of.reminder != "" {
			warn("%s: "+change.Of.reminder, change.Provider, change.To)
		}
		oldestCore := func(version string) string {
			return c.stored.Registry.OldestCore(c.stored.Registry.Needs(change.Provider, version).API)
		}
		if core := oldestCore(change.To); !knowsCore && core != "" && core != oldestCore(change.From) {
			warn("%s %s needs core %s or later, and core's version is not known; check it in the cluster first",
				change.Provider, change.To, core)
		}
	}
}

func (c Change) whyByHand() string {
	if c.Of.byHand == "" && isRebuild(c.Of.Version) && !isRebuild(c.To) {
		return c.Of.Version + " is not upstream's build, and the name of the new build is unknown"
	}
	return c.Of.byHand
}

func isRebuild(version string) bool { return imageref.BaseVersion(version) != version }

func (s *Step) add(f Finding) {
	if f.Cluster = s.Cluster; !slices.Contains(s.Findings, f) {
		s.Findings = append(s.Findings, f)
	}
}

// moved returns an object as it would be built after a change.
func (c *cluster) moved(change Change, object planner.Ref, o manifest.Object) manifest.Object {
	for _, f := range change.Of.fields {
		if f.object != object {
			continue
		}
		old := o.Text(f.path...)
		found := findTokens(old, versionToken(change.From))
		o.Document = o.Rewrite(func(value string) string {
			if value == old && len(found) > 0 {
				return old[:found[0][0]] + change.To + old[found[0][1]:]
			}
			return value
		})
		if f.isImage() && (o.PlaceholderVersion() != "" || change.Of.isVendored) {
			o = c.withShippedArguments(change, o, append(slices.Clone(f.path[:len(f.path)-1]), "args"))
		}
	}
	return o
}

// withShippedArguments exchanges the arguments that came with a release's components for those of the new release.
func (c *cluster) withShippedArguments(change Change, o manifest.Object, path []string) manifest.Object {
	shipped := func(version string) []string {
		req := translate.Request{Manager: translate.Manager{Provider: change.Provider}, Alone: true, Version: version}
		if release, _ := c.stored.Registry.Resolve(req); release != nil && release.Manifest() != nil {
			manager := release.Manifest().Manager
			return manager.Workload.Containers[manager.Container].Args
		}
		return nil
	}
	old, args := shipped(change.From), yamledit.Strings(nil, shipped(change.To))
	for _, arg := range o.Items(path...) {
		// A build may have filled in the variables of a shipped argument.
		at := arg.Position()
		isUnpatched := at == o.Position() || change.Of.isVendored && at.File == change.File
		isShipped := func(own string) bool {
			prefix, _, hasVariable := strings.Cut(own, "${")
			return own == arg.Text() || hasVariable && isUnpatched && strings.HasPrefix(arg.Text(), prefix)
		}
		if !slices.ContainsFunc(old, isShipped) {
			args = yamledit.Append(args, arg.Node)
		}
	}
	o.Document = manifest.Assemble(yamledit.Set(o.Node, args, path...), o.Document)
	return o
}
