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

// patch records the fields that a patch writes, so that a built field can be traced back to the patch.
type patch struct {
	target manifest.Document
	fields []manifest.Document
}

// mayApplyTo reports whether the patch may apply to an object, given its names before and after the build.
func (p patch) mayApplyTo(kind string, names ...string) bool {
	return Selects(p.target.Text("kind"), kind) && Selects(p.target.Text("name"), names...)
}

// MaySelect reports whether a target may select an object. A base may have added a prefix or a suffix to the name.
func MaySelect(target manifest.Document, o manifest.Object) bool {
	name := target.Text("name")
	return Selects(target.Text("kind"), o.Kind) && (Selects(name, o.Name()) || strings.Contains(name, o.Name()))
}

// Selects reports whether a field of a target, which is a regular expression, matches any of the values.
func Selects(pattern string, values ...string) bool {
	if regexp.QuoteMeta(pattern) == pattern {
		return pattern == "" || slices.Contains(values, pattern)
	}
	expression, err := regexp.Compile("^(?:" + pattern + ")$")
	return err != nil || slices.ContainsFunc(values, expression.MatchString)
}

// targetOf returns the target that a strategic merge patch implies.
func targetOf(changes manifest.Document) manifest.Document {
	return changes.Pick("kind").WithText(regexp.QuoteMeta(changes.Text("metadata", "name")), "name")
}

// narrowTarget is like [targetOf], but keeps the patch's namespace if that tells objects of one name apart. Otherwise
// the namespace may be one that a base has set and an overlay has replaced, which a target would not match.
func (b *build) narrowTarget(changes manifest.Document) manifest.Document {
	patched := manifest.NewObject(changes)
	isMeant := func(o manifest.Object) bool {
		return o.Kind == patched.Kind && o.Name() == patched.Name() && o.Namespace() == patched.Namespace()
	}
	if patched.Namespace() == "" || !slices.ContainsFunc(b.objects, isMeant) {
		return targetOf(changes)
	}
	return targetOf(changes).WithText(regexp.QuoteMeta(patched.Namespace()), "namespace")
}

// addPatches copies an entry of any of the three lists of patches.
func (b *build) addPatches(l *layer, entry manifest.Document) {
	target := entry.Get("target")
	if !Selects(target.Text("kind"), b.Kinds...) {
		return
	}
	for _, changes := range b.readAll(l, patchContent(entry)) {
		b.addPatch(l, changes, target, entry.Get("options"))
	}
}

// pluginPatches returns the patches of a built-in transformer, as entries of a list of patches.
func pluginPatches(config manifest.Document) []manifest.Document {
	return append(config.Items("paths"), config.Get("patches"), config.With(config.Get("jsonOp"), "patch"))
}

// patchContent returns the text of a patch, or the name of its file. Flux's older lists hold a patch as YAML.
func patchContent(entry manifest.Document) manifest.Document {
	for _, key := range []string{"path", "patch"} {
		if entry.Text(key) != "" {
			return entry.Get(key)
		}
	}
	if entry.Items("patch") != nil {
		entry = entry.Get("patch")
	} else if entry.Text("metadata", "name") == "" || entry.Text("apiVersion") == "builtin" {
		return entry
	}
	return manifest.Assemble(yamledit.SingleQuoted(string(yamledit.JSON(entry.Node))), entry)
}

// readInDeployment matches the paths within a Deployment that a placeholder has
// and that decide its arguments, with slashes or dots.
var readInDeployment = regexp.MustCompile(
	`^/?(metadata[/.]name(space)?$|` +
		`spec[/.]template[/.]spec[/.]containers([/.][^/.]+)?($|[/.](args|command|image|name)($|[/.])))`)

// inPod matches the paths that only a Deployment has.
var inPod = regexp.MustCompile(`^/?spec[/.]template[/.]spec[/.](containers|volumes)`)

// omitted reports whether a change to a path is left out, as a placeholder may lack the path.
// A target with no kind may mean any other object, which needs the change.
func (b *build) omitted(target manifest.Document, path string) bool {
	if !b.partial || !Selects(target.Text("kind"), "Deployment") || readInDeployment.MatchString(path) {
		return false
	}
	isOther := func(o manifest.Object) bool { return o.Kind != "Deployment" && MaySelect(target, o) }
	return inPod.MatchString(path) || !slices.ContainsFunc(slices.Concat(b.objects, b.out.Objects), isOther)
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
		if b.partial { // With a target, it is no error that nothing matches.
			target = b.narrowTarget(changes)
		} else {
			b.named[changes.Text("metadata", "name")] = true
		}
	}
	b.patches = append(b.patches, traced)
	entry := manifest.Document{Node: yamledit.Set(nil, b.addFile(changes.Node), "path")}
	l.add("patches", entry.With(target, "target").With(options, "options").Node)
}

// Written returns the fields that a patch writes, in the shape of the object.
func Written(changes manifest.Document) (fields []manifest.Document) {
	if changes.Items() == nil {
		return []manifest.Document{changes}
	}
	for _, operation := range changes.Items() {
		fields = append(fields, written(operation.Text("path"), operation.Get("value")))
	}
	return fields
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
			file := b.read(l, entry.Get("path"))
			replacements = append(file.Items(), file)
		}
		for _, replacement := range replacements {
			targets := yamledit.Append(nil)
			for _, target := range replacement.Items("targets") {
				isKept := func(path manifest.Document) bool { return !b.omitted(target.Get("select"), path.Text()) }
				hasPath := slices.ContainsFunc(target.Items("fieldPaths"), isKept)
				if hasPath && Selects(target.Text("select", "kind"), b.Kinds...) {
					targets = yamledit.Append(targets, target.Node)
					b.patches = append(b.patches, patch{target: target.Get("select")})
				}
			}
			switch kind := replacement.Text("source", "kind"); {
			case len(targets.Content) == 0:
			case Selects(kind, b.Kinds...):
				b.copiesSecret = b.copiesSecret || Selects(kind, "Secret")
				b.named[replacement.Text("source", "name")] = true
				source := replacement.Pick("source", "sourceValue")
				l.add("replacements", yamledit.Set(source.Node, targets, "targets"))
			default:
				const format = "a replacement from a %s is not applied, so what it changes is not checked; " +
					manifest.CheckRendered
				b.report(manifest.Missing(replacement, format, text.Name(kind)))
				b.leaveOut(l, replacement)
			}
		}
	}
}
