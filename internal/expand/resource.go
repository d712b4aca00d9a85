package expand

import (
	"cmp"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// expandCluster computes the expanded form of a cluster's resources, which were built as these objects.
// It also returns the findings about the DefaultTunings. It does not read or edit files.
func expandCluster(in planner.Input, objects []manifest.Object, ordered bool) ([]*expansion, []planner.Finding) {
	in.Policy.Operator = cmp.Or(in.Policy.Operator, in.Operator)
	in.Resources = slices.Clone(in.Resources)
	// A resource is expanded for its own version, regardless of the components in the input.
	in.Policy.SeparateResources = true
	in.Policy.Manager = planner.ManagerPresent
	registries := planner.NewRegistries(in.Registry, in.FlagSets)
	expansions := make([]*expansion, len(in.Resources))
	for i, r := range in.Resources {
		object := objects[i] //nolint:gosec // The caller passes an object for each resource.
		expansions[i] = &expansion{
			policy: in.Policy, ordered: ordered, registry: registries.In(r.Namespace),
			kind: r.Kind, secret: r.Secret, version: r.Spec.Version,
			node: intended(object), original: object.Layers()[0],
		}
		expansions[i].undoEarlierRun(len(in.Defaults) > 0)
	}

	// Each resource is checked as it was written, then rewritten, and then
	// checked again as a stock operator would run it.
	original := check(in, expansions, (*expansion).noteOriginal)
	for i := range original.Targets {
		t := &original.Targets[i]
		if t.Object.Subject == translate.SubjectResource && !expansions[t.Resource].skipped() {
			expansions[t.Resource].writeDefaults(t)
		}
	}
	layouts := managerLayouts(original)
	for _, x := range expansions {
		if !x.skipped() {
			x.rewrite(layouts)
		}
	}
	in.Policy.Manager = planner.ManagerAbsent
	check(in, expansions, (*expansion).noteRewritten)
	for _, x := range expansions {
		if x.wroteFlags && !x.skipped() {
			x.report(translate.Note, translate.CodeTranslated, "spec.version",
				"the flags are written for this release; "+
					"when you upgrade, change the version and run `capiflags expand` again")
		}
	}
	return expansions, slices.DeleteFunc(original.Findings, func(f planner.Finding) bool {
		return f.Object.Subject != translate.SubjectDefaults
	})
}

// check plans the resources in their current form, and passes each resource's findings to note.
func check(in planner.Input, expansions []*expansion, note func(*expansion, translate.Finding)) planner.Result {
	skipped := make([]bool, len(expansions))
	for i, x := range expansions {
		if skipped[i] = x.skipped(); !skipped[i] {
			in.Resources[i].Resource = x.resource()
		}
	}
	result := planner.Plan(in)
	for _, f := range result.Findings {
		if f.Object.Subject == translate.SubjectResource && !skipped[f.Object.Index] {
			note(expansions[f.Object.Index], f.Finding)
		}
	}
	return result
}

// expansion is the state of one resource while it is expanded.
type expansion struct {
	policy   planner.Policy
	registry *translate.Registry
	kind     string
	secret   *operator.Secret
	// version is the release that will run, which under Turtles may differ from the resource's own.
	version string
	// original is the first of the resource's layers.
	original manifest.Document
	// ordered is set by [Options.Ordered], or by the patch of an earlier run.
	ordered bool
	// mappedFlags and patchedFlags are the flags that the file has in its args map and in that patch.
	mappedFlags, patchedFlags []string
	// earlierDefaults are the flags and gates that an earlier run wrote for a DefaultTuning.
	earlierDefaults map[string]string

	// node is the resource with the edits so far.
	node     *yaml.Node
	findings translate.Findings
	// wroteFlags means that the resource now has flags that depend on its release.
	wroteFlags bool
}

// skipped reports whether the resource is left as it is, because it has an error.
func (x *expansion) skipped() bool { return x.findings.Rejected() }

func (x *expansion) resource() *operator.Resource {
	r := operator.Read(x.kind, x.node)
	r.Secret, r.Spec.Version = x.secret, x.version
	return r
}

func (x *expansion) report(severity translate.Severity, code translate.Code, field, message string) {
	x.findings = append(x.findings, translate.Finding{
		Severity: severity, Code: code, Subject: translate.SubjectResource, Field: field, Message: message,
	})
}

// noteOriginal keeps the findings that rewriting will not fix.
func (x *expansion) noteOriginal(f translate.Finding) {
	if f.Code != translate.CodeTranslated && f.Code != translate.CodeUnstableOrder &&
		f.Code != translate.CodeNoDeployment && !f.Forced {
		x.findings = append(x.findings, f)
	}
}

// noteRewritten keeps the findings that remain after rewriting.
func (x *expansion) noteRewritten(f translate.Finding) {
	switch {
	case f.Forced:
		x.report(translate.Error, f.Code, f.Field, f.Message)
	case planner.NeedsTranslation(f):
		x.report(translate.Error, f.Code, f.Field,
			"the release lacks this flag, and expand rewrites no patch or command; "+
				"write the provider's own flags there")
	case f.Severity == translate.Error:
		x.findings = append(x.findings, f)
	case f.Code == translate.CodeUnstableOrder && sources.ChartLacks(x.original, "patches") != "":
		x.report(translate.Warning, f.Code, "spec",
			"a stock operator appends these in random order, so any edit can restart the provider; "+
				"install capiflags, as the chart cannot carry the patch of --ordered here")
	case f.Code == translate.CodeUnstableOrder:
		x.report(translate.Warning, f.Code, "spec", f.Message)
	}
}

// container is an entry of a resource's deployment.containers, which may not exist yet.
type container struct {
	// list is the path of the containers field.
	list []string
	name string
}

// containerIn returns a container of the main Deployment, or of the additional Deployment at a path below spec.
func containerIn(name string, path ...string) container {
	return container{slices.Concat([]string{"spec"}, path, []string{"deployment", "containers"}), name}
}

// pathIn returns the path of a field of the container, or nil if the resource has no entry for the container.
func (c container) pathIn(resource *yaml.Node, field ...string) []string {
	for i, entry := range yamledit.Items(resource, c.list...) {
		if yamledit.Text(entry, "name") == c.name {
			return slices.Concat(c.list, []string{strconv.Itoa(i)}, field)
		}
	}
	return nil
}

// arguments returns the container's args map, or nil.
func (x *expansion) arguments(c container) *yaml.Node {
	if path := c.pathIn(x.node, "args"); path != nil {
		return yamledit.Get(x.node, path...)
	}
	return nil
}

func (x *expansion) setArgument(c container, flag, value string) {
	if c.pathIn(x.node) == nil {
		entry := yamledit.Set(nil, yamledit.String(c.name), "name")
		x.node = yamledit.Set(x.node, yamledit.Append(yamledit.Get(x.node, c.list...), entry), c.list...)
	}
	x.node = yamledit.Set(x.node, yamledit.String(value), c.pathIn(x.node, "args", flag)...)
}

// removeArgument removes a flag if it still has the given value, so that a user's later edit is kept.
func (x *expansion) removeArgument(c container, flag, value string) {
	if path := c.pathIn(x.node, "args", flag); path != nil && yamledit.Text(x.node, path...) == value {
		x.node = yamledit.Delete(x.node, path...)
		x.prune(c)
	}
}

// prune removes the container's entry if only its name is left.
func (x *expansion) prune(c container) {
	if path := c.pathIn(x.node); path != nil && len(yamledit.Get(x.node, path...).Content) == 2 {
		x.node = yamledit.Delete(x.node, path...)
	}
}
