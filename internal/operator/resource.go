// Package operator models the Cluster API operator, and Rancher Turtles, which
// embeds it. It reads their provider resources and the values of the operator's
// chart, and works out the arguments that a given release makes of them.
package operator

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// The operator's API, and that of Turtles, whose one kind embeds the same spec.
const (
	Group             = "operator.cluster.x-k8s.io"
	APIVersion        = "v1alpha2"
	TurtlesGroup      = "turtles-capi.cattle.io"
	TurtlesAPIVersion = "v1alpha1"
	TurtlesKind       = "CAPIProvider"
)

// kinds holds each kind's type, as Turtles spells it, and its label's prefix.
var kinds = []struct{ kind, turtlesType, prefix string }{
	{"CoreProvider", "core", ""},
	{"BootstrapProvider", "bootstrap", "bootstrap-"},
	{"ControlPlaneProvider", "controlPlane", "control-plane-"},
	{"InfrastructureProvider", "infrastructure", "infrastructure-"},
	{"IPAMProvider", "ipam", "ipam-"},
	{"AddonProvider", "addon", "addon-"},
	{"RuntimeExtensionProvider", "runtimeextension", "runtime-extension-"},
}

// Kinds returns the operator's seven kinds.
func Kinds() []string {
	names := make([]string, len(kinds))
	for i, k := range kinds {
		names[i] = k.kind
	}
	return names
}

// Label returns the label of the provider that a resource of this kind and name installs.
func Label(kind, name string) string {
	for _, k := range kinds {
		if k.kind == kind {
			return k.prefix + name
		}
	}
	return name
}

// Handles reports whether objects of this kind are provider resources.
func Handles(apiVersion, kind string) bool {
	group, _, _ := strings.Cut(apiVersion, "/")
	return group == Group && slices.Contains(Kinds(), kind) || group == TurtlesGroup && kind == TurtlesKind
}

// Resource is one of the operator's provider resources, or a CAPIProvider.
type Resource struct {
	// Provider is the label that the operator gives the provider's objects.
	Provider string
	Spec     Spec
	// Expanded is nil unless `capiflags expand` has written a worker count as flags.
	Expanded *Expanded
	// ExpandedDefaults holds the flags and gates that expand wrote for a DefaultTuning, with their values.
	ExpandedDefaults map[string]string
	// Problems are the mistakes in the resource's fields.
	Problems translate.Findings
	// Secret is the Secret that [Resource.SecretName] names. The caller sets
	// it, and leaves it nil when that Secret is not available.
	Secret *Secret

	metadata  ObjectName
	isTurtles bool
	// apiVersion is without the group.
	apiVersion string
	// specNode, form and fromFile are set by [ReadFromFile].
	specNode *yaml.Node
	form     Form
	fromFile bool
	// operator is the release that applies the resource; see [Resource.ForOperator].
	operator Version
}

// ExpandedAnnotation holds an [Expanded], as JSON.
const ExpandedAnnotation = "capiflags.io/expanded"

// ExpandedDefaultsAnnotation holds [Resource.ExpandedDefaults], as JSON.
const ExpandedDefaultsAnnotation = "capiflags.io/expanded-defaults"

// Expanded records that a worker count was written as these flags, for this release.
type Expanded struct {
	Release string   `json:"release"`
	Workers string   `json:"workers"`
	Flags   []string `json:"flags"`
}

// Decode reads a resource from JSON.
func Decode(data []byte) (*Resource, error) {
	node, err := yamledit.ParseValue("the resource", data)
	if err != nil {
		return nil, fmt.Errorf("decoding: %w", err)
	}
	return Read(yamledit.Text(node, "kind"), node), nil
}

// Read reads a resource of this kind from its tree.
func Read(kind string, node *yaml.Node) *Resource {
	meta := yamledit.Get(node, "metadata")
	r := &Resource{isTurtles: kind == TurtlesKind}
	r.metadata = ObjectName{Namespace: yamledit.Text(meta, "namespace"), Name: yamledit.Text(meta, "name")}
	_, r.apiVersion, _ = strings.Cut(yamledit.Text(node, "apiVersion"), "/")
	r.readSpec(node)
	if annotation := yamledit.Text(meta, "annotations", ExpandedAnnotation); annotation != "" {
		err := json.Unmarshal([]byte(annotation), &r.Expanded)
		if err != nil || r.Expanded == nil || r.Expanded.Workers == "" {
			r.Expanded = nil
			r.Problems = append(r.Problems, finding(translate.Warning, translate.CodeInvalidField,
				translate.Field("metadata.annotations", ExpandedAnnotation),
				"is not what `capiflags expand` wrote, so it is ignored; remove it"))
		}
	}
	// Without a readable annotation, the flags count as the user's.
	defaults := yamledit.Text(meta, "annotations", ExpandedDefaultsAnnotation)
	_ = json.Unmarshal([]byte(defaults), &r.ExpandedDefaults)

	name := r.metadata.Name
	if r.isTurtles {
		name = cmp.Or(r.Spec.Name, name)
	}
	if name == "" && yamledit.Text(meta, "generateName") == "" {
		r.Problems = append(r.Problems, schemaError(translate.CodeInvalidField, "metadata.name",
			"is required, since it says which provider this is; write a name such as vsphere"))
	}
	var types []string
	for _, k := range kinds {
		if k.kind == kind || r.isTurtles && strings.EqualFold(k.turtlesType, r.Spec.Type) {
			if r.Provider = k.prefix + name; r.isTurtles {
				r.Provider = catalogName(r.Provider)
			}
			return r
		}
		types = append(types, k.turtlesType)
	}
	r.Provider = name
	r.Problems = append(r.Problems, finding(translate.Error, translate.CodeInvalidField, "spec.type",
		fmt.Sprintf("%s is no provider type; %s", text.Quote(r.Spec.Type), text.Choice(r.Spec.Type, types))))
	return r
}

func (r *Resource) readSpec(node *yaml.Node) {
	var object struct {
		Spec Spec `json:"spec"`
	}
	for _, problem := range yamledit.Decode(node, &object) {
		r.addProblem(problem)
	}
	if r.Spec = object.Spec; isOversized(yamledit.Get(node, "spec")) {
		r.Spec = Spec{Version: r.Spec.Version, Type: r.Spec.Type, Name: r.Spec.Name}
		r.Problems = append(r.Problems, finding(translate.Error, translate.CodeInvalidField, "spec",
			fmt.Sprintf("holds a map or a list of more than %d entries, which is the limit; remove some", maxEntries)))
	}
}

// maxEntries is the limit on any map or list of a spec or a patch, as for a tuning.
const maxEntries = 256

func isOversized(node *yaml.Node) bool {
	if node == nil {
		return false
	}
	entries := len(node.Content)
	if node.Kind == yaml.MappingNode {
		entries /= 2
	}
	return entries > maxEntries || slices.ContainsFunc(node.Content, isOversized)
}

// ManagerKeys are the keys of spec.manager that people put beside it by mistake.
var ManagerKeys = []string{"maxConcurrentReconciles", "syncPeriod", "verbosity", "featureGates", "additionalArgs"}

// addProblem records a decoding problem. [Spec] covers only part of the real spec, so an unknown field is reported only
// within manager, or when it looks like a typo.
func (r *Resource) addProblem(problem yamledit.Problem) {
	f := finding(translate.Warning, translate.CodeIgnoredField, problem.Field, "")
	switch {
	case problem.Fault == yamledit.Invalid:
		f = schemaError(translate.CodeInvalidField, problem.Field, problem.Message)
	case problem.Fault == yamledit.Loose:
		f.Code, f.Message = translate.CodeInvalidField, problem.Message
	case len(problem.Parents) <= 1 && slices.Contains(ManagerKeys, problem.Node.Value):
		f.Message = "the operator never sees this, as it is no field here; move it under spec.manager"
	case slices.Contains(problem.Parents, "manager") || len(problem.Parents) > 0 && problem.Nearest != "":
		f.Message = "the operator never sees this, as it " + problem.Message
	default:
		return
	}
	r.Problems = append(r.Problems, f)
}

// PinnedVersion returns spec.version, unless that is a variable.
func (r *Resource) PinnedVersion() string {
	if cmdline.HasPlaceholder(r.Spec.Version) {
		return ""
	}
	return r.Spec.Version
}

func finding(severity translate.Severity, code translate.Code, field, message string) translate.Finding {
	return translate.Finding{
		Severity: severity, Code: code, Subject: translate.SubjectResource, Field: field, Message: message,
	}
}

// schemaError is an error that the API server gives too, before any webhook of ours is asked.
func schemaError(code translate.Code, field, message string) translate.Finding {
	f := finding(translate.Error, code, field, message)
	f.Schema = true
	return f
}

// ignoredField warns of a field that has no effect.
func ignoredField(field, message string) translate.Finding {
	return finding(translate.Warning, translate.CodeIgnoredField, field, message)
}

// fieldPath is a field, both as keys into the resource and as findings name it.
type fieldPath struct {
	keys  []string
	field string
}

var specPath = fieldPath{[]string{"spec"}, "spec"}

func (p fieldPath) child(names ...string) fieldPath {
	return fieldPath{slices.Concat(p.keys, names), p.field + "." + strings.Join(names, ".")}
}

func (p fieldPath) entry(key string) fieldPath {
	return fieldPath{slices.Concat(p.keys, []string{key}), translate.Field(p.field, key)}
}
