// Package evaluate judges a set of manifests offline. It pairs the tunings,
// flag sets and operator resources among them with their Deployments, asks
// the library for each plan, and places the findings in the files.
package evaluate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
	"gopkg.in/yaml.v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

var ourKinds = []string{v1alpha1.ProviderTuningKind, v1alpha1.ProviderFlagSetKind}

func group(apiVersion string) string {
	name, _, _ := strings.Cut(apiVersion, "/")
	return name
}

func isOurs(apiVersion, kind string) bool {
	return strings.EqualFold(group(apiVersion), v1alpha1.GroupVersion.Group) ||
		slices.ContainsFunc(ourKinds, func(ours string) bool { return strings.EqualFold(ours, kind) })
}

func isDeployment(apiVersion, kind string) bool {
	return kind == "Deployment" && (group(apiVersion) == "apps" || apiVersion == "")
}

// Wanted reports whether objects of this kind need to be parsed. One without a
// kind may be the values of the operator's chart.
func Wanted(apiVersion, kind string) bool {
	return kind == "" || isDeployment(apiVersion, kind) || isOurs(apiVersion, kind) ||
		operator.Handles(apiVersion, kind) || misspelt(apiVersion, kind) != ""
}

// misspelt returns the apiVersion and kind that an object probably means, when
// it is nearly one that is read. Passing over it would be a silent no-op.
func misspelt(apiVersion, kind string) string {
	builtIn := !strings.Contains(strings.TrimRight(group(apiVersion), "."), ".")
	switch nearest := text.Nearest(kind, operator.Kinds()); {
	case strings.EqualFold(group(apiVersion), operator.Group) && !strings.HasSuffix(kind, "List"),
		nearest == kind && text.Nearest(group(apiVersion), []string{operator.Group}) != "":
		return "apiVersion " + operator.Group + "/" + operator.Version + " and kind " + cmp.Or(nearest, strings.Join(operator.Kinds(), " or "))
	case builtIn && text.Nearest(norm.NFKC.String(kind), []string{"Deployment"}) != "":
		return "apiVersion apps/v1 and kind Deployment"
	case builtIn && strings.EqualFold(strings.Trim(norm.NFKC.String(kind), " ."), "List"):
		return "apiVersion v1 and kind List"
	default:
		return ""
	}
}

// source is an object of the input.
type source struct {
	*yamledit.Object

	name, namespace string
	// field turns a finding's path into the path within the object.
	field func(string) string
}

func newSource(object *yamledit.Object) *source {
	return &source{
		Object: object, name: yamledit.Text(object.Node, "metadata", "name"),
		namespace: yamledit.Text(object.Node, "metadata", "namespace"),
		field:     func(path string) string { return path },
	}
}

func (s *source) ref() Ref { return Ref{Kind: s.Kind, Namespace: s.namespace, Name: s.name} }

type deployment struct {
	*source
	workload providerflags.Workload
	problems []yamledit.Problem
}

type tuning struct {
	*source
	object v1alpha1.ProviderTuning
	// placed holds the Deployments that it governs, and refusal why it has none.
	placed  []*deployment
	refusal *providerflags.Finding
}

type flagSet struct {
	*source
	object v1alpha1.ProviderFlagSet
}

type resource struct {
	*source
	*operator.Resource
	// inValues marks one from the chart's values, and applied one that found its Deployments.
	inValues, applied bool
}

func (e *evaluation) read(object *yamledit.Object) {
	s := newSource(object)
	switch {
	case isDeployment(s.APIVersion, s.Kind):
		w, problems := workload.Read(s.Node)
		e.deployments.add(s.namespace, &deployment{s, w, problems})
	case isOurs(s.APIVersion, s.Kind):
		e.readOurs(s)
	case operator.Handles(s.APIVersion, s.Kind):
		e.resources.add(s.namespace, &resource{source: s, Resource: operator.Read(s.Kind, s.Node)})
		e.examined(s)
	case s.Kind == "List": // It has no items.
	case misspelt(s.APIVersion, s.Kind) != "":
		e.add(s, invalid(providerflags.SubjectResource, "kind", fmt.Sprintf(
			"no API serves the kind %.100q in %.100q; did you mean %s?", s.Kind, s.APIVersion, misspelt(s.APIVersion, s.Kind))))
	case s.APIVersion == "" && !e.Render:
		for _, provider := range operator.ReadValues(s.Node) {
			s := &source{Object: object, name: provider.Field, field: provider.ValuesField}
			e.resources.add("", &resource{source: s, Resource: provider.Resource, inValues: true})
			e.examined(s)
		}
	}
}

func invalid(subject providerflags.Subject, field, message string) providerflags.Finding {
	return providerflags.Finding{Severity: providerflags.Error, Code: providerflags.CodeInvalidField, Subject: subject, Field: field, Message: message}
}

// ours is either of our kinds. The status is the controller's, and is not read.
type ours[Spec v1alpha1.ProviderTuningSpec | v1alpha1.ProviderFlagSetSpec] struct {
	metav1.TypeMeta `json:",inline"`

	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     Spec              `json:"spec"`
	Status   *yaml.Node        `json:"status"`
}

func (e *evaluation) readOurs(s *source) {
	e.examined(s)
	if e.Render {
		s.Drop()
	}
	subject := providerflags.SubjectTuning
	switch s.Kind {
	case v1alpha1.ProviderTuningKind:
		var decoded ours[v1alpha1.ProviderTuningSpec]
		e.addProblems(s, subject, yamledit.Decode(s.Node, &decoded))
		e.tunings.add(s.namespace, &tuning{source: s, object: v1alpha1.ProviderTuning{ObjectMeta: decoded.Metadata, Spec: decoded.Spec}})
	case v1alpha1.ProviderFlagSetKind:
		var decoded ours[v1alpha1.ProviderFlagSetSpec]
		subject = providerflags.SubjectFlagSet
		e.addProblems(s, subject, yamledit.Decode(s.Node, &decoded))
		e.flagSets.add(s.namespace, &flagSet{s, v1alpha1.ProviderFlagSet{ObjectMeta: decoded.Metadata, Spec: decoded.Spec}})
	default:
		e.add(s, invalid(subject, "kind", fmt.Sprintf("capiflags has no kind %.100q; %s", s.Kind, text.Choice(s.Kind, ourKinds))))
	}
	if want := v1alpha1.GroupVersion.String(); s.APIVersion != want {
		e.add(s, invalid(subject, "apiVersion", fmt.Sprintf("%.100q is not served; write %s", s.APIVersion, want)))
	}
}

func (e *evaluation) addProblems(s *source, subject providerflags.Subject, problems []yamledit.Problem) {
	for _, problem := range problems {
		f := invalid(subject, problem.Field, problem.Message)
		if problem.Fault == yamledit.Loose {
			f.Severity = providerflags.Warning
		}
		e.addAt(s, f, problem.Node)
	}
}

// byNamespace holds objects in the order of the input. One without a namespace
// may be applied to any, so it is visible in all.
type byNamespace[T interface{ ref() Ref }] struct {
	all   []T
	index map[string][]T
}

func (b *byNamespace[T]) add(namespace string, object T) {
	if b.index == nil {
		b.index = map[string][]T{}
	}
	b.all, b.index[namespace] = append(b.all, object), append(b.index[namespace], object)
}

func (b *byNamespace[T]) visibleIn(namespace string) []T {
	if namespace == "" {
		return slices.Clone(b.all)
	}
	return slices.Concat(b.index[namespace], b.index[""])
}
