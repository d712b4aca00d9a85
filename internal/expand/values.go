package expand

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// isEntry reports whether a layer is a provider's entry in the values of the operator's chart.
func isEntry(layer manifest.Document) bool { return layer.Text("kind") == sources.EntryKind }

// intended returns a resource as its author meant it: with the manager's settings that the operator's chart drops.
func intended(o manifest.Object) *yaml.Node {
	entries := slices.DeleteFunc(slices.Clone(o.Layers()), func(d manifest.Document) bool { return !isEntry(d) })
	node := o.Node
	var add func(value manifest.Document, path ...string)
	add = func(value manifest.Document, path ...string) {
		for key, child := range value.Entries() {
			add(child, append(slices.Clip(path), key)...)
		}
		if value.Exists() && !isMapping(value.Node) && yamledit.Get(node, path...) == nil &&
			sources.ChartLacks(entries[0], path[1:]...) != "" {
			node = yamledit.Set(node, value.Node, path...)
		}
	}
	for key, value := range manifest.Merge(entries...).Entries("spec", "manager") {
		if key != "featureGates" && slices.Contains(operator.ManagerKeys, key) {
			add(value, "spec", "manager", key)
		}
	}
	return node
}

// isDropped reports whether an argument comes from a field that the chart would not pass on.
func (x *expansion) isDropped(arg operator.Argument) bool {
	return arg.Path[1] == "manager" && arg.Path[2] != "featureGates" &&
		sources.ChartLacks(x.original, arg.Path[1:]...) != ""
}

// uncarried returns the warning for an edit of values that their version of the chart would not pass on.
func (j *job) uncarried() (input.Finding, bool) {
	home := j.layers[max(j.home, 0)]
	needed := j.changes
	if j.skipped() && !equal(j.before, j.built.Node) {
		needed = []change{{path: []string{"spec", "deployment"}, after: j.before}}
	}
	for _, c := range needed {
		if c.after == nil || c.path[0] != "spec" {
			continue
		}
		if reason := sources.ChartLacks(home.Document, c.path[1:]...); reason != "" {
			return j.finding(translate.Warning, translate.CodeNotExpanded, home.Position(), c,
				"is not written, as "+reason), true
		}
	}
	return input.Finding{}, false
}

// field returns the name of a changed field in a finding.
func (j *job) field(c change) string {
	first := j.layers[0]
	if !isEntry(first.Document) {
		return c.field()
	}
	// An entry holds the fields of the spec and the annotations as its own keys.
	below := c.path[1:]
	if c.path[0] == "metadata" {
		below = c.path[min(2, len(c.path)):]
	}
	entry := translate.Field(first.Text("chart", "section"), first.Text("chart", "name"))
	return strings.Join(append([]string{entry}, below...), ".")
}

// withoutCarried removes the warnings about keys that the chart dropped, and that the edits have turned into flags.
func withoutCarried(findings []input.Finding, edited *input.Repository) []input.Finding {
	return slices.DeleteFunc(findings, func(f input.Finding) bool {
		remains := func(now input.Finding) bool { return now.Finding == f.Finding && now.File == f.File }
		return f.Code == translate.CodeIgnoredField && f.Object == input.Ref{} &&
			!slices.ContainsFunc(edited.Findings, remains)
	})
}
