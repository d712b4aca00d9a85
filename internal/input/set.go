package input

import (
	"cmp"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Set is the planner's input for one cluster, with the source of each object.
type Set struct {
	planner.Input

	// Name is the cluster's: "." unless the input has several.
	Name string
	// Scopes say where the objects that make up the cluster were found.
	Scopes []Scope
	// OperatorSource is the object that shows the operator's version. It does not exist if the user states the version.
	OperatorSource manifest.Object

	// order holds the files that come first in a result.
	order []*yamledit.File
	// sources has, for each list of the input, its objects' sources at the same indexes.
	sources map[translate.Subject][]*source
	// problems and examined leave out the Deployments, since only the planner
	// knows which of those belong to a provider.
	problems []Finding
	examined []Place
}

func (l *loader) newSet(name string) *Set {
	input := planner.Input{Registry: l.Registry, Policy: l.Policy}
	return &Set{Input: input, Name: name, sources: map[translate.Subject][]*source{}}
}

// verbatimSet returns the objects of the files as one cluster, each tied to its place in the file for editing.
func (l *loader) verbatimSet(files []*yamledit.File) *Set {
	s, secrets := l.newSet("."), objectIndex{}
	s.order = files
	for _, file := range files {
		for _, written := range file.Objects {
			switch o := manifest.FromFile(written); {
			case o.Kind == "Secret":
				secrets.add(o.WithoutCiphertext())
			case o.APIVersion != "" || o.Kind != "":
				for _, container := range o.Items(workload.ContainersPath()...) {
					version, _ := operator.ImageVersion(container.Text("image"))
					s.Operator = cmp.Or(s.Operator, version)
				}
				s.read(&source{Object: o, written: written})
			case !l.Policy.RequireDeployments && sources.IsOperatorValues(l.Registry, o.Document, true):
				chart := manifest.Source{Version: string(l.Policy.Operator), Values: []manifest.Document{o.Document}}
				for _, rendered := range sources.RenderOperator(chart).Objects {
					s.read(&source{Object: rendered, written: written})
				}
			}
		}
	}
	s.addSecrets(secrets)
	return s
}

// Plan checks the set with the planner.
func (s *Set) Plan() *Result { return s.Place(planner.Plan(s.Input)) }

// With returns the set as it would be if its objects were changed. No file is read or built again.
func (s *Set) With(change func(translate.Subject, int, manifest.Object) manifest.Object) *Set {
	changed := &Set{Input: s.Input, Name: s.Name, sources: map[translate.Subject][]*source{}}
	changed.Deployments, changed.Resources = nil, nil
	changed.Tunings, changed.Defaults, changed.FlagSets = nil, nil, nil
	for subject, sources := range s.sources {
		for i, from := range sources {
			changed.read(&source{Object: change(subject, i, from.Object), turtles: from.turtles})
		}
	}
	for i, r := range s.Resources {
		changed.Resources[i].Secret = r.Secret
	}
	return changed
}

// Object returns the object at an index of one of the input's lists.
func (s *Set) Object(subject translate.Subject, index int) manifest.Object {
	return s.sources[subject][index].Object
}

// Node returns the tree of the object at an index of one of the input's lists.
func (s *Set) Node(subject translate.Subject, index int) *yaml.Node {
	return s.sources[subject][index].Node
}

// Written returns an object of a [Options.Verbatim] input as it is in its file, where it can be edited. WellFormed is
// false if a field of the object is written wrongly.
func (s *Set) Written(subject translate.Subject, index int) (object *yamledit.Object, wellFormed bool) {
	from := s.sources[subject][index]
	return from.written, len(from.problems) == 0
}

func (s *Set) sourceOf(ref planner.Ref) *source { return s.sources[ref.Subject][ref.Index] }

// source is an object of the input, with its place in the files.
type source struct {
	manifest.Object

	// written is the object in its file, if it can be edited there.
	written *yamledit.Object
	ref     Ref
	// turtles is what is known of the Turtles that would apply the object.
	turtles operator.Turtles
	// problems are the mistakes in how the object is written.
	problems []Finding
}

func (s *source) place(node *yaml.Node) Place { return NewPlace(s.PositionOf(node), s.ref) }

// withoutSecrets keeps a finding from quoting a value that may be a Secret's, unless it is a flag's own.
func (s *source) withoutSecrets(f translate.Finding) translate.Finding {
	if s.FromSecret && f.Flag == "" && f.Gate == "" {
		f.Message, f.Detail = s.WithoutValues(f.Message), s.WithoutValues(f.Detail)
	}
	return f
}

func (s *source) locate(f translate.Finding) Finding {
	f = s.withoutSecrets(f)
	if s.Command != nil {
		// The fields are only those of the model.
		at := s.place(yamledit.Locate(s.Node, f.Field))
		f.Field = ""
		return Finding{Finding: f, Place: at}
	}
	if values := s.Values; values != nil {
		f.Field = values.Field(f.Field)
		return Finding{Finding: f, Place: NewPlace(values.PositionOf(yamledit.Locate(values.Node, f.Field)), s.ref)}
	}
	return Finding{Finding: f, Place: s.place(yamledit.Locate(s.Node, f.Field))}
}

func (s *source) findings(subject translate.Subject, problems []yamledit.Problem) (findings []Finding) {
	for _, problem := range problems {
		f := s.withoutSecrets(invalid(subject, problem.Field, problem.Message))
		if problem.Fault == yamledit.Loose {
			f.Severity = translate.Warning
		}
		findings = append(findings, Finding{Finding: f, Place: s.place(problem.Node)})
	}
	return findings
}

func invalid(subject translate.Subject, field, message string) translate.Finding {
	return translate.Finding{
		Severity: translate.Error, Code: translate.CodeInvalidField, Subject: subject, Field: field, Message: message,
	}
}

// reject reports an error in a field of an object.
func (s *Set) reject(from *source, subject translate.Subject, field, format string, values ...any) {
	s.problems = append(s.problems, from.locate(invalid(subject, field, fmt.Sprintf(format, values...))))
}

// read adds an object to the list of the input that holds its kind.
func (s *Set) read(from *source) {
	from.ref = Ref{from.Kind, from.Namespace(), from.Name()}
	switch apiVersion, kind := from.APIVersion, from.Kind; {
	case isDeployment(apiVersion, kind):
		s.readDeployment(from)
	case isOurs(apiVersion, kind):
		s.readOurs(from)
	case operator.Handles(apiVersion, kind):
		s.readResource(from)
	case kind != "List" && intendedKind(apiVersion, kind) != "": // A List that gets here has no items.
		s.reject(from, translate.SubjectResource, "kind", "no API serves the kind %s in %s; did you mean %s?",
			text.Quote(kind), text.Quote(apiVersion), intendedKind(apiVersion, kind))
	}
}

func (s *Set) readDeployment(from *source) {
	w, problems := workload.Read(from.Node)
	from.problems = from.findings(translate.SubjectDeployment, problems)
	d := planner.Deployment{Namespace: from.ref.Namespace, Workload: w}
	// A Deployment that was exported from a cluster is planned as the cluster would plan it.
	if annotation := yamledit.Text(from.Node, "metadata", "annotations", record.Annotation); annotation != "" {
		d = render.Stored(d.Namespace, w, annotation)
	}
	d.Manifest = from.Node
	s.Deployments = append(s.Deployments, d)
	s.sources[translate.SubjectDeployment] = append(s.sources[translate.SubjectDeployment], from)
}

func (s *Set) readResource(from *source) {
	form := operator.Form{
		InValues: from.Values != nil, IsPatch: from.IsPatch,
		LacksPatches: len(from.Patched) > 0 && sources.ChartLacks(from.Patched[0], "patches") != "",
	}
	r := planner.Resource{
		Resource: operator.ReadFromFile(from.Kind, from.Node, form), InValues: form.InValues,
		WarnOnly: from.Text("metadata", "annotations", v1alpha1.ValidationAnnotation) == v1alpha1.ValidationWarn,
	}
	r.UnderTurtles(from.turtles)
	r.Kind, r.Namespace, r.Name = from.ref.Kind, from.ref.Namespace, from.ref.Name
	if from.Values != nil {
		from.ref = Ref{Name: from.Values.Key}
	}
	if c := from.Command; c != nil {
		from.ref = Ref{Kind: c.Name, Name: r.Provider}
		r.Secret = &operator.Secret{Values: c.Variables, Encrypted: c.Hidden, Origin: "variable"}
		r.NoOperator, r.ByClusterctl, r.Upgrades = true, c.Name != "", strings.HasSuffix(c.Name, "upgrade apply")
	}
	// Every report names the version, so a Secret's value that is not a version must not stand as one.
	if v := r.PinnedVersion(); from.FromSecret && v != "" && v != "latest" && imageref.CoreVersion(v) == "" {
		r.Spec.Version = text.Withheld
	}
	s.Resources, s.examined = append(s.Resources, r), append(s.examined, from.place(from.Node))
	s.sources[translate.SubjectResource] = append(s.sources[translate.SubjectResource], from)
}

func (s *Set) readOurs(from *source) {
	subject := translate.SubjectTuning
	switch from.Kind {
	case v1alpha1.ProviderTuningKind:
		t := v1alpha1.ProviderTuning{}
		t.ObjectMeta, t.Spec = decode[v1alpha1.ProviderTuningSpec](s, from, subject)
		s.Tunings = append(s.Tunings, t)
	case v1alpha1.ProviderFlagSetKind:
		subject = translate.SubjectFlagSet
		set := v1alpha1.ProviderFlagSet{}
		set.ObjectMeta, set.Spec = decode[v1alpha1.ProviderFlagSetSpec](s, from, subject)
		s.FlagSets = append(s.FlagSets, set)
	case v1alpha1.DefaultTuningKind:
		subject = translate.SubjectDefaults
		defaults := v1alpha1.DefaultTuning{}
		defaults.ObjectMeta, defaults.Spec = decode[v1alpha1.DefaultTuningSpec](s, from, subject)
		s.Defaults = append(s.Defaults, defaults)
	default:
		s.reject(from, subject, "kind", "capiflags has no kind %s; %s",
			text.Quote(from.Kind), text.Choice(from.Kind, ourKinds))
	}
	if want := v1alpha1.GroupVersion.String(); from.APIVersion != want {
		s.reject(from, subject, "apiVersion", "%s is not served; write %s", text.Quote(from.APIVersion), want)
	}
	s.problems, s.examined = append(s.problems, from.problems...), append(s.examined, from.place(from.Node))
}

// decode reads an object of one of our kinds, and adds its source to the set.
// The status is the controller's, and is not read.
func decode[Spec any](s *Set, from *source, subject translate.Subject) (metav1.ObjectMeta, Spec) {
	var object struct {
		metav1.TypeMeta `json:",inline"`

		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     Spec              `json:"spec"`
		Status   *yaml.Node        `json:"status"`
	}
	from.problems = from.findings(subject, yamledit.Decode(from.Node, &object))
	s.sources[subject] = append(s.sources[subject], from)
	return object.Metadata, object.Spec
}
