package expand

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// layer is one of the documents that a resource is built from: its original, an entry of a chart's
// values, or a kustomize patch.
type layer struct {
	manifest.Document

	// object is the document in its file. It is nil when the lock is [input.Derived].
	object *yamledit.Object
	lock   input.Lock
}

// node returns the layer as it is written in its file, before variable substitution.
func (l layer) node() *yaml.Node {
	if l.object != nil {
		return l.object.Node
	}
	return l.Node
}

func (l layer) sets(c change) bool { return !yamledit.IsNull(yamledit.Get(l.node(), c.path...)) }

// position returns the position of a changed field in the layer, or of its nearest parent.
func (l layer) position(c change) yamledit.Position {
	return l.PositionOf(yamledit.Locate(l.Node, c.field()))
}

// job is one resource of one cluster, and the edit that expands it.
type job struct {
	*expansion

	set   *input.Set
	built manifest.Object
	// before is the built resource with the settings that a chart dropped; see [intended].
	before *yaml.Node
	// changes turn the built resource into its expanded form. There are none if the resource is left as it is.
	changes []change
	// layers are in the order in which they are applied, and home is the index of the layer that gets the changes.
	layers []layer
	home   int
	// wrong holds the differences between what the edited files build and what was intended.
	wrong []change
}

func (j *job) homeLayer() layer { return j.layers[j.home] }

// newJob finds a cluster's resource and its layers.
func (r *run) newJob(set *input.Set, resource int) *job {
	j := &job{set: set, built: set.Object(translate.SubjectResource, resource)}
	j.before = intended(j.built)
	for _, d := range j.built.Layers() {
		l := layer{Document: d, lock: input.Derived}
		if d.Exists() {
			l.object, l.lock = r.workspace.Find(d)
		}
		j.layers = append(j.layers, l)
	}
	return j
}

// chooseHome picks the last editable layer that sets a changed field, because that layer wins. If none does,
// it picks the first editable layer, or the entry that pins the version, which the flags depend on. If last is true,
// it picks the last, which the fewest other builds share.
func (j *job) chooseHome(last bool) {
	j.home = -1
	for i, l := range j.layers {
		pins := isEntry(l.Document) && l.Get("spec", "version").Exists()
		if l.lock == input.Unlocked && (j.home < 0 || last || pins || slices.ContainsFunc(j.changes, l.sets)) {
			j.home = i
		}
	}
}

// uses reports whether the resource is built from an object of a file.
func (j *job) uses(object *yamledit.Object) bool {
	return slices.ContainsFunc(j.layers, func(l layer) bool { return l.object == object })
}

// source returns the last layer that sets a field, up to and including the home layer.
func (j *job) source(c change) layer {
	for _, l := range slices.Backward(j.layers[:j.home+1]) {
		// A JSON patch has no kind, and holds only a part of a list.
		if l.sets(c) && l.Text("kind") != "" {
			return l
		}
	}
	return j.homeLayer()
}

// copies reports whether a change makes the home layer repeat the list of a layer below it.
func (j *job) copies(c change) bool {
	return isSequence(c.before) && c.after != nil && j.source(c).object != j.homeLayer().object
}

// value returns what the home layer must hold for a change, or nil.
func (j *job) value(c change) *yaml.Node {
	written := yamledit.Get(j.source(c).node(), c.path...)
	if j.copies(c) {
		written = detach(written)
	}
	return rebase(written, c.before, c.after)
}

// drafts holds the edited trees of the objects in files.
type drafts map[*yamledit.Object]*yaml.Node

func (d drafts) node(l layer) *yaml.Node {
	if node, ok := d[l.object]; ok {
		return node
	}
	return l.node()
}

// draft makes the changes of all jobs. If two jobs conflict, the last wins, and verification detects the conflict.
func draft(jobs []*job) drafts {
	d := drafts{}
	for _, j := range jobs {
		home := j.homeLayer()
		for _, c := range j.changes {
			if c.after != nil {
				d[home.object] = yamledit.Set(d.node(home), j.value(c), c.path...)
			}
		}
		// Removing comes second, so that a mapping which stays keeps its place and its comments.
		for _, c := range j.changes {
			if c.after == nil {
				d[home.object] = yamledit.Delete(d.node(home), c.path...)
			}
		}
	}
	// A base keeps the fields that no job has removed there, so the patch has to remove them with a null.
	for _, j := range jobs {
		home := j.homeLayer()
		for _, c := range j.changes {
			inBase := func(l layer) bool { return !yamledit.IsNull(yamledit.Get(d.node(l), c.path...)) }
			if c.after == nil && slices.ContainsFunc(j.layers[:j.home], inBase) {
				null := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}
				d[home.object] = yamledit.Set(d.node(home), null, c.path...)
			}
		}
	}
	return d
}

// review reports the problems of an edit that a build cannot reveal.
func (j *job) review() (findings []input.Finding) {
	noun := "patch"
	if isEntry(j.homeLayer().Document) {
		noun = "entry"
	}
	for _, c := range j.changes {
		switch source := j.source(c); {
		case j.copies(c) && source.lock == input.Signed:
			findings = append(findings, j.refusal(source.position(c), c, lockMessages[input.Signed]))
		case isEntry(source.Document) && isSequence(c.before) && (!source.sets(c) || j.copies(c) && j.built.FromSecret):
			// The list comes from elsewhere, and may hold the values of a Secret.
			findings = append(findings, j.refusal(source.position(c), c,
				"other values set this list, and expand does not copy from them; move the list here"))
		case j.copies(c) && source.lock == input.Derived:
			// A chart may have filled the list with the values of a Secret.
			findings = append(findings, j.refusal(source.position(c), c, chartMessage))
		case j.freezesVariable(c):
			findings = append(findings, j.refusal(source.position(c), c,
				"the flags would keep this variable's present value, and no longer follow the variable; "+
					"write the value here, or use the variable in the provider's own flags"))
		case j.copies(c):
			findings = append(findings, j.caution(c, fmt.Sprintf(
				"a list is replaced as a whole, so this %s now repeats the list at %s; "+
					"make later changes in both places", noun, source.position(c))))
		case c.after == nil && c.path[0] == "spec" && source.object != j.homeLayer().object:
			findings = append(findings, j.caution(c, fmt.Sprintf(
				"this %s now holds the flags for the setting at %s; make later changes in both places",
				noun, source.position(c))))
		}
	}
	return findings
}

// freezesVariable reports whether a change replaces a variable that the build substitutes with its current value.
func (j *job) freezesVariable(c change) bool {
	value := j.value(c)
	return anyScalar(yamledit.Get(j.source(c).node(), c.path...), func(text string) bool {
		isSame := func(other string) bool { return other == text }
		isVariable := strings.Contains(text, "${") || strings.Contains(text, "{{")
		return isVariable && !anyScalar(c.before, isSame) && !anyScalar(value, isSame)
	})
}

// lockMessages give the cause and the fix for each reason not to edit a layer.
var lockMessages = map[input.Lock]string{
	input.Derived: "expand does not rewrite a JSON patch, or a patch in quotes; " +
		"set this field in a strategic merge patch, in a file or a | block, and run expand again",
	input.Signed: "SOPS has signed this file, so expand neither edits it nor copies from it; " +
		"decrypt the file, run expand, and encrypt it again",
	input.Excluded: "this file is excluded, so expand does not edit it; " +
		"stop excluding the file, or add a strategic merge patch for the resource",
	input.Unnamed: "this file is outside the named paths, so expand does not edit it; name a folder that holds it too",
}

func (l layer) whyLocked() string {
	if l.lock == input.Derived && isEntry(l.Document) {
		return "expand does not rewrite values that are quoted, encoded, templated or set as parameters; " +
			"write this provider's values in a file or a | block, and run expand again"
	}
	return lockMessages[l.lock]
}

const chartMessage = "expand rewrites no chart's templates, and only the values of the operator's chart; " +
	"expand what `helm template` prints, and copy its deployment block here"

// lastLocked returns the last locked layer that sets any of the changed fields, and the change to report.
func lastLocked(layers []layer, changes []change) (layer, change, bool) {
	for _, l := range slices.Backward(layers) {
		set := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return !l.sets(c) })
		if len(set) > 0 && l.lock != input.Unlocked {
			return l, leading(set), true
		}
	}
	return layer{}, change{}, false
}

func (j *job) finding(
	severity translate.Severity, code translate.Code, at yamledit.Position, c change, message string,
) input.Finding {
	return input.Finding{
		Finding: translate.Finding{
			Severity: severity, Code: code, Subject: translate.SubjectResource, Field: j.field(c), Message: message,
		},
		Place: input.NewPlace(at, j.ref()),
	}
}

func (j *job) refusal(at yamledit.Position, c change, message string) input.Finding {
	return j.finding(translate.Error, translate.CodeNotExpanded, at, c, message)
}

// caution warns that later changes to a lower layer no longer reach the home layer.
func (j *job) caution(c change, message string) input.Finding {
	return j.finding(translate.Warning, translate.CodeCaution, j.homeLayer().Position(), c, message)
}

func (j *job) ref() input.Ref {
	return input.Ref{Kind: j.built.Kind, Namespace: j.built.Namespace(), Name: j.built.Name()}
}
