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

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// The operator's API, and that of Turtles, whose one kind embeds the same spec.
const (
	Group        = "operator.cluster.x-k8s.io"
	APIVersion   = "v1alpha2"
	TurtlesGroup = "turtles-capi.cattle.io"
	TurtlesKind  = "CAPIProvider"
)

// CoreName is the name that the installers give their CoreProvider.
const CoreName = "cluster-api"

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
	// Problems are what is wrong with the way that it is written.
	Problems providerflags.Findings
	// Secret is the Secret that [Resource.SecretName] names. The caller sets
	// it, and leaves it nil when that Secret is out of sight.
	Secret *Secret

	metadata  ObjectName
	isTurtles bool
	// operator is the release that applies the resource; see [Resource.ForOperator].
	operator Version
}

// ExpandedAnnotation holds an [Expanded], as JSON.
const ExpandedAnnotation = "capiflags.io/expanded"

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
	r := &Resource{
		metadata:  ObjectName{Namespace: yamledit.Text(node, "metadata", "namespace"), Name: yamledit.Text(node, "metadata", "name")},
		isTurtles: kind == TurtlesKind,
	}
	r.readSpec(node)
	if annotation := yamledit.Text(node, "metadata", "annotations", ExpandedAnnotation); annotation != "" {
		if err := json.Unmarshal([]byte(annotation), &r.Expanded); err != nil || r.Expanded == nil || r.Expanded.Workers == "" {
			r.Expanded = nil
			r.Problems = append(r.Problems, finding(providerflags.Warning, providerflags.CodeInvalidField,
				providerflags.Field("metadata.annotations", ExpandedAnnotation), "is not what `capiflags expand` wrote, so it is ignored; remove it"))
		}
	}

	name := r.metadata.Name
	if r.isTurtles {
		name = cmp.Or(r.Spec.Name, name)
	}
	if name == "" && yamledit.Text(node, "metadata", "generateName") == "" {
		r.Problems = append(r.Problems, schemaError(providerflags.CodeInvalidField, "metadata.name",
			"is required, since it says which provider this is; write a name such as vsphere"))
	}
	var types []string
	for _, k := range kinds {
		if k.kind == kind || r.isTurtles && strings.EqualFold(k.turtlesType, r.Spec.Type) {
			r.Provider = k.prefix + name
			return r
		}
		types = append(types, k.turtlesType)
	}
	r.Provider = name
	r.Problems = append(r.Problems, finding(providerflags.Error, providerflags.CodeInvalidField, "spec.type",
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
		r.Problems = append(r.Problems, finding(providerflags.Error, providerflags.CodeInvalidField, "spec",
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

// managerKeys are the keys of spec.manager that people put beside it by mistake.
var managerKeys = []string{"maxConcurrentReconciles", "syncPeriod", "verbosity", "featureGates", "additionalArgs"}

// addProblem records a decoding problem. [Spec] covers only a part of the real
// one, so an unknown field counts only within manager, or when it looks like a typo.
func (r *Resource) addProblem(problem yamledit.Problem) {
	f := finding(providerflags.Warning, providerflags.CodeIgnoredField, problem.Field, "")
	switch {
	case problem.Fault == yamledit.Invalid:
		f = schemaError(providerflags.CodeInvalidField, problem.Field, problem.Message)
	case problem.Fault == yamledit.Loose:
		f.Code, f.Message = providerflags.CodeInvalidField, problem.Message
	case slices.Contains(managerKeys, strings.TrimPrefix(problem.Field, "spec.")):
		f.Message = "the operator never sees this, as it is no field here; move it under spec.manager"
	case strings.Contains(problem.Field, ".manager.") || strings.HasPrefix(problem.Field, "spec.") && problem.Nearest != "":
		f.Message = "the operator never sees this, as it " + problem.Message
	default:
		return
	}
	r.Problems = append(r.Problems, f)
}

// PinnedVersion returns spec.version, unless that is a variable.
func (r *Resource) PinnedVersion() string {
	if hasVariable(r.Spec.Version) {
		return ""
	}
	return r.Spec.Version
}

func hasVariable[T ~string](value T) bool { return strings.Contains(string(value), "${") }

func finding(severity providerflags.Severity, code providerflags.Code, field, message string) providerflags.Finding {
	return providerflags.Finding{Severity: severity, Code: code, Subject: providerflags.SubjectResource, Field: field, Message: message}
}

// schemaError is an error that the API server gives too, before any webhook of ours is asked.
func schemaError(code providerflags.Code, field, message string) providerflags.Finding {
	f := finding(providerflags.Error, code, field, message)
	f.Schema = true
	return f
}

// ignoredField warns of a field that has no effect.
func ignoredField(field, message string) providerflags.Finding {
	return finding(providerflags.Warning, providerflags.CodeIgnoredField, field, message)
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
	return fieldPath{slices.Concat(p.keys, []string{key}), providerflags.Field(p.field, key)}
}
