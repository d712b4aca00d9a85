// Package input finds the objects that concern providers in files, hands them
// to the planner, and puts its findings at their places in those files.
package input

import (
	"cmp"
	"fmt"

	"gopkg.in/yaml.v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/operatorchart"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Set is the planner's input for one cluster, with the source of each object.
type Set struct {
	planner.Input

	// Name is the cluster's: "." unless the input has several.
	Name string

	// order holds the files that come first in a result.
	order []string
	// sources has, for each list of the input, its objects' sources at the same indexes.
	sources map[providerflags.Subject][]*source
	// problems and examined leave out the Deployments, since only the planner
	// knows which of those belong to a provider.
	problems []Finding
	examined []Place
}

func newSet(registry *providerflags.Registry, policy planner.Policy) *Set {
	return &Set{Input: planner.Input{Registry: registry, Policy: policy}, Name: ".", sources: map[providerflags.Subject][]*source{}}
}

// Gather reads the objects of some files as one cluster, and builds nothing.
func Gather(registry *providerflags.Registry, files []*yamledit.File, policy planner.Policy) *Set {
	s := newSet(registry, policy)
	var secrets []manifest.Object
	for _, file := range files {
		s.order = append(s.order, file.Name)
		for _, written := range file.Objects {
			switch o := manifest.FromFile(written); {
			case o.Kind == "Secret":
				secrets = append(secrets, o.WithoutCiphertext())
			case o.APIVersion != "" || o.Kind != "":
				s.Operator = cmp.Or(s.Operator, operatorIn(o))
				s.read(&source{Object: o, written: written})
			case policy.Purpose != planner.Render && operatorchart.LooksLikeValues(registry, o.Document, true):
				for _, rendered := range operatorchart.Render(manifest.Source{Version: string(policy.Operator), Values: []manifest.Document{o.Document}}).Objects {
					s.read(&source{Object: rendered, written: written})
				}
			}
		}
	}
	s.addSecrets(secrets)
	return s
}

// Plan judges the set.
func (s *Set) Plan() *Result { return s.Place(planner.Plan(s.Input)) }

// Object returns the object at an index of one of the lists of a gathered input.
func (s *Set) Object(subject providerflags.Subject, index int) *yamledit.Object {
	return s.sources[subject][index].written
}

// Node returns the tree of the object at an index of one of the input's lists.
func (s *Set) Node(subject providerflags.Subject, index int) *yaml.Node {
	return s.sources[subject][index].Node
}

func (s *Set) sourceOf(ref planner.Ref) *source { return s.sources[ref.Subject][ref.Index] }

// source is where an object of the input stands.
type source struct {
	manifest.Object

	// written is the object in its file, if it can be edited there.
	written *yamledit.Object
	ref     Ref
	// problems are what is wrong with the way that it is written.
	problems []Finding
}

func (s *source) place(node *yaml.Node) Place { return Place{s.PositionOf(node), s.ref} }

func (s *source) locate(f providerflags.Finding) Finding {
	if values := s.Values; values != nil {
		f.Field = values.Field(f.Field)
		return Finding{Finding: f, Place: Place{values.PositionOf(yamledit.Locate(values.Node, f.Field)), s.ref}}
	}
	return Finding{Finding: f, Place: s.place(yamledit.Locate(s.Node, f.Field))}
}

func (s *source) note(subject providerflags.Subject, problems []yamledit.Problem) {
	for _, problem := range problems {
		f := invalid(subject, problem.Field, problem.Message)
		if problem.Fault == yamledit.Loose {
			f.Severity = providerflags.Warning
		}
		s.problems = append(s.problems, Finding{Finding: f, Place: s.place(problem.Node)})
	}
}

func invalid(subject providerflags.Subject, field, message string) providerflags.Finding {
	return providerflags.Finding{Severity: providerflags.Error, Code: providerflags.CodeInvalidField, Subject: subject, Field: field, Message: message}
}

func (s *Set) read(from *source) {
	object := from.Object
	from.ref = Ref{object.Kind, object.Namespace(), object.Name()}
	switch apiVersion, kind := object.APIVersion, object.Kind; {
	case isDeployment(apiVersion, kind):
		s.readDeployment(from)
	case isOurs(apiVersion, kind):
		s.readOurs(from)
	case operator.Handles(apiVersion, kind):
		warnOnly := yamledit.Text(object.Node, "metadata", "annotations", v1alpha1.ValidationAnnotation) == v1alpha1.ValidationWarn
		s.addResource(from, planner.Resource{Resource: operator.Read(kind, object.Node), WarnOnly: warnOnly, InValues: object.Values != nil})
	case kind == "List": // It has no items.
	case misspelt(apiVersion, kind) != "":
		s.problems = append(s.problems, from.locate(invalid(providerflags.SubjectResource, "kind", fmt.Sprintf(
			"no API serves the kind %s in %s; did you mean %s?", text.Quote(kind), text.Quote(apiVersion), misspelt(apiVersion, kind)))))
	}
}

func (s *Set) addSource(subject providerflags.Subject, from *source) {
	s.sources[subject] = append(s.sources[subject], from)
}

func (s *Set) readDeployment(from *source) {
	w, problems := workload.Read(from.Node)
	from.note(providerflags.SubjectDeployment, problems)
	d := planner.Deployment{Namespace: from.ref.Namespace, Workload: w}
	// A Deployment that was exported from a cluster is planned as the cluster would plan it.
	if annotation := yamledit.Text(from.Node, "metadata", "annotations", record.Annotation); annotation != "" {
		d = render.Stored(d.Namespace, w, annotation)
	}
	d.Manifest = from.Node
	s.Deployments = append(s.Deployments, d)
	s.addSource(providerflags.SubjectDeployment, from)
}

func (s *Set) addResource(from *source, r planner.Resource) {
	r.Kind, r.Namespace, r.Name = from.ref.Kind, from.ref.Namespace, from.ref.Name
	if from.Values != nil {
		from.ref = Ref{Name: from.Values.Key}
	}
	if r.Spec.Version != r.PinnedVersion() {
		s.problems = append(s.problems, from.locate(providerflags.Finding{
			Severity: providerflags.Note, Code: providerflags.CodeNotInRepository, Subject: providerflags.SubjectResource, Field: "spec.version",
			Message: "is encrypted or a variable with no value here, so the settings are not checked against that release",
		}))
	}
	s.Resources, s.examined = append(s.Resources, r), append(s.examined, from.place(from.Node))
	s.addSource(providerflags.SubjectResource, from)
}

func (s *Set) readOurs(from *source) {
	subject := providerflags.SubjectTuning
	switch from.Kind {
	case v1alpha1.ProviderTuningKind:
		t := v1alpha1.ProviderTuning{}
		t.ObjectMeta, t.Spec = decode[v1alpha1.ProviderTuningSpec](s, from, subject)
		s.Tunings = append(s.Tunings, t)
	case v1alpha1.ProviderFlagSetKind:
		subject = providerflags.SubjectFlagSet
		set := v1alpha1.ProviderFlagSet{}
		set.ObjectMeta, set.Spec = decode[v1alpha1.ProviderFlagSetSpec](s, from, subject)
		s.FlagSets = append(s.FlagSets, set)
	case v1alpha1.DefaultTuningKind:
		subject = providerflags.SubjectDefaults
		defaults := v1alpha1.DefaultTuning{}
		defaults.ObjectMeta, defaults.Spec = decode[v1alpha1.DefaultTuningSpec](s, from, subject)
		s.Defaults = append(s.Defaults, defaults)
	default:
		s.problems = append(s.problems, from.locate(invalid(subject, "kind", fmt.Sprintf("capiflags has no kind %s; %s", text.Quote(from.Kind), text.Choice(from.Kind, ourKinds)))))
	}
	if want := v1alpha1.GroupVersion.String(); from.APIVersion != want {
		s.problems = append(s.problems, from.locate(invalid(subject, "apiVersion", fmt.Sprintf("%s is not served; write %s", text.Quote(from.APIVersion), want))))
	}
	s.problems, s.examined = append(s.problems, from.problems...), append(s.examined, from.place(from.Node))
}

// decode reads an object of one of our kinds, and adds its source to the set.
// The status is the controller's, and is not read.
func decode[Spec v1alpha1.ProviderTuningSpec | v1alpha1.ProviderFlagSetSpec | v1alpha1.DefaultTuningSpec](s *Set, from *source, subject providerflags.Subject) (metav1.ObjectMeta, Spec) {
	var object struct {
		metav1.TypeMeta `json:",inline"`

		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     Spec              `json:"spec"`
		Status   *yaml.Node        `json:"status"`
	}
	from.note(subject, yamledit.Decode(from.Node, &object))
	s.addSource(subject, from)
	return object.Metadata, object.Spec
}
