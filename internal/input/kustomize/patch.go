package kustomize

import (
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// patch is what one patch writes, by which a built field is traced back.
type patch struct {
	target manifest.Document
	fields []manifest.Document
}

// fits reports whether the patch may be for an object that had and has these names.
func (p patch) fits(kind string, names ...string) bool {
	return selects(p.target.Text("kind"), kind) && selects(p.target.Text("name"), names...)
}

// selects reports whether a field of a target, which is a regular expression, fits one of some values.
func selects(pattern string, values ...string) bool {
	expression, err := regexp.Compile("^(?:" + pattern + ")$")
	return pattern == "" || err != nil || slices.ContainsFunc(values, expression.MatchString)
}

// targetOf returns the target that a strategic merge patch implies.
func targetOf(changes manifest.Document) manifest.Document {
	return changes.Pick("kind").WithText(regexp.QuoteMeta(changes.Text("metadata", "name")), "name")
}

// addPatches copies an entry of any of the three lists of patches.
func (b *build) addPatches(l *layer, entry manifest.Document) {
	target := entry.Get("target")
	if !selects(target.Text("kind"), b.Kinds...) {
		return
	}
	content := entry
	for _, key := range []string{"patch", "path"} {
		if entry.Text(key) != "" {
			content = entry.Get(key)
		}
	}
	for _, changes := range b.readAll(l.Dir, content) {
		b.addPatch(l, changes, target, entry.Get("options"))
	}
}

// readInDeployment matches the paths within a Deployment that a placeholder has
// and that decide its arguments, with slashes or dots.
var readInDeployment = regexp.MustCompile(
	`^/?(metadata[/.]name(space)?$|spec[/.]template[/.]spec[/.]containers([/.][^/.]+)?($|[/.](args|command|image|name)($|[/.])))`)

// omitted reports whether a change to a path is left out, as a placeholder may lack the path.
func (b *build) omitted(target manifest.Document, path string) bool {
	return b.partial && selects(target.Text("kind"), "Deployment") && !readInDeployment.MatchString(path)
}

func (b *build) addPatch(l *layer, changes, target, options manifest.Document) {
	traced := patch{target, []manifest.Document{changes}}
	switch {
	case changes.Node.Kind == yaml.SequenceNode:
		operations := yamledit.Append(nil)
		for _, operation := range changes.Items() {
			if path := operation.Text("path"); !b.omitted(target, path) {
				operations = yamledit.Append(operations, operation.Node)
				traced.fields = slices.Insert(traced.fields, 0, written(path, operation.Get("value")))
			}
		}
		if changes.Node = operations; len(operations.Content) == 0 {
			return
		}
	case !target.Exists():
		if traced.target = targetOf(changes); !slices.Contains(b.Kinds, changes.Text("kind")) {
			return
		}
		if b.partial { // With a target, it is no error that nothing fits.
			target = traced.target
		}
	}
	b.patches = append(b.patches, traced)
	entry := manifest.Document{Node: yamledit.Set(nil, b.addFile(changes.Node), "path")}
	l.add("patches", entry.With(target, "target").With(options, "options").Node)
}

// written returns the value of a JSON patch's operation, under the keys of its path.
func written(path string, value manifest.Document) manifest.Document {
	node := value.Node
	for _, step := range slices.Backward(strings.Split(path, "/")[min(1, len(path)):]) {
		switch {
		case node == nil:
		case strings.Trim(step, "-0123456789") == "":
			node = yamledit.Append(nil, node)
		default:
			node = yamledit.Set(nil, node, strings.NewReplacer("~1", "/", "~0", "~").Replace(step))
		}
	}
	return manifest.Assemble(node, value)
}

// addReplacements copies the replacements that write to a kind that is kept.
func (b *build) addReplacements(l *layer, entries []manifest.Document) {
	for _, entry := range entries {
		replacements := []manifest.Document{entry}
		if entry.Text("path") != "" {
			file := b.read(l.Dir, entry.Get("path"))
			replacements = append(file.Items(), file)
		}
		for _, replacement := range replacements {
			targets := yamledit.Append(nil)
			for _, target := range replacement.Items("targets") {
				paths := slices.DeleteFunc(target.Items("fieldPaths"), func(path manifest.Document) bool { return b.omitted(target.Get("select"), path.Text()) })
				if len(paths) > 0 && selects(target.Text("select", "kind"), b.Kinds...) {
					targets = yamledit.Append(targets, target.Node)
				}
			}
			switch kind := replacement.Text("source", "kind"); {
			case len(targets.Content) == 0:
			case selects(kind, b.Kinds...):
				l.add("replacements", yamledit.Set(replacement.Pick("source", "sourceValue").Node, targets, "targets"))
			default:
				b.out.Findings = append(b.out.Findings, manifest.Missing(replacement, "a replacement from a %s is not applied, so what it changes is not checked", text.Name(kind)))
			}
		}
	}
}
