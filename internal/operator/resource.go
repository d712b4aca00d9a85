// Package operator reads the Cluster API operator's provider resources, and
// works out the arguments that the operator makes of them. It follows the
// operator's v0.28.0.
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

// The operator's API, and Rancher Turtles', whose one kind embeds the same spec.
const (
	Group        = "operator.cluster.x-k8s.io"
	APIVersion   = "v1alpha2"
	TurtlesGroup = "turtles-capi.cattle.io"
	TurtlesKind  = "CAPIProvider"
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
	// Expanded is nil unless `capiflags expand` has spread a worker count.
	Expanded *Expanded
	// Problems are what was wrong with the way it is written.
	Problems providerflags.Findings
}

// ExpandedAnnotation holds an [Expanded], as JSON.
const ExpandedAnnotation = "capiflags.io/expanded"

// Expanded records that a worker count was written as these flags, for this release.
type Expanded struct {
	Release string   `json:"release"`
	Workers string   `json:"workers"`
	Flags   []string `json:"flags"`
}

// Spec is the part of a provider's spec that bears on arguments.
type Spec struct {
	Customization

	Version               string                   `json:"version"`
	AdditionalDeployments map[string]Customization `json:"additionalDeployments"`
	Patches               []Patch                  `json:"patches"`
	ManifestPatches       []string                 `json:"manifestPatches"`
	// Type and Name are a CAPIProvider's.
	Type string `json:"type"`
	Name string `json:"name"`
}

// Customization is what a resource asks of one Deployment.
type Customization struct {
	Manager    *Manager `json:"manager"`
	Deployment struct {
		Containers []Container `json:"containers"`
	} `json:"deployment"`
}

// Container is what a resource asks of one container.
type Container struct {
	Name     string            `json:"name"`
	ImageURL string            `json:"imageUrl"`
	Args     map[string]string `json:"args"`
	Command  []string          `json:"command"`
}

// Manager is spec.manager, in full.
type Manager struct {
	MaxConcurrentReconciles yamledit.Scalar            `json:"maxConcurrentReconciles"`
	SyncPeriod              yamledit.Scalar            `json:"syncPeriod"`
	Verbosity               yamledit.Scalar            `json:"verbosity"`
	CacheNamespace          string                     `json:"cacheNamespace"`
	ProfilerAddress         string                     `json:"profilerAddress"`
	GracefulShutDown        yamledit.Scalar            `json:"gracefulShutDown"`
	FeatureGates            map[string]yamledit.Scalar `json:"featureGates"`
	AdditionalArgs          map[string]string          `json:"additionalArgs"`

	Controller struct {
		GroupKindConcurrency map[string]yamledit.Scalar `json:"groupKindConcurrency"`
		CacheSyncTimeout     yamledit.Scalar            `json:"cacheSyncTimeout"`
		RecoverPanic         yamledit.Scalar            `json:"recoverPanic"`
	} `json:"controller"`
	Health struct {
		HealthProbeBindAddress string `json:"healthProbeBindAddress"`
		LivenessEndpointName   string `json:"livenessEndpointName"`
		ReadinessEndpointName  string `json:"readinessEndpointName"`
	} `json:"health"`
	Metrics struct {
		BindAddress         string          `json:"bindAddress"`
		DiagnosticsAddress  string          `json:"diagnosticsAddress"`
		InsecureDiagnostics yamledit.Scalar `json:"insecureDiagnostics"`
	} `json:"metrics"`
	Webhook struct {
		Host    string          `json:"host"`
		Port    yamledit.Scalar `json:"port"`
		CertDir string          `json:"certDir"`
	} `json:"webhook"`
	LeaderElection *LeaderElection `json:"leaderElection"`
}

// LeaderElection is spec.manager.leaderElection.
type LeaderElection struct {
	LeaderElect       yamledit.Scalar `json:"leaderElect"`
	LeaseDuration     yamledit.Scalar `json:"leaseDuration"`
	RenewDeadline     yamledit.Scalar `json:"renewDeadline"`
	RetryPeriod       yamledit.Scalar `json:"retryPeriod"`
	ResourceLock      string          `json:"resourceLock"`
	ResourceName      string          `json:"resourceName"`
	ResourceNamespace string          `json:"resourceNamespace"`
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
	var object struct {
		Spec Spec `json:"spec"`
	}
	p := &Resource{}
	for _, problem := range yamledit.Decode(node, &object) {
		p.note(problem)
	}
	if p.Spec = object.Spec; isOversized(yamledit.Get(node, "spec")) {
		p.Spec = Spec{Version: p.Spec.Version, Type: p.Spec.Type, Name: p.Spec.Name}
		p.Problems = append(p.Problems, finding(providerflags.Error, providerflags.CodeInvalidField, "spec",
			fmt.Sprintf("holds a map or a list of more than %d entries, which is the limit; remove some", maxEntries)))
	}
	if text := yamledit.Text(node, "metadata", "annotations", ExpandedAnnotation); text != "" {
		if err := json.Unmarshal([]byte(text), &p.Expanded); err != nil || p.Expanded == nil || p.Expanded.Workers == "" {
			p.Expanded = nil
			p.Problems = append(p.Problems, finding(providerflags.Warning, providerflags.CodeInvalidField,
				providerflags.Field("metadata.annotations", ExpandedAnnotation), "is not what `capiflags expand` wrote, so it is ignored; remove it"))
		}
	}

	name, matches := yamledit.Text(node, "metadata", "name"), func(i int) bool { return kinds[i].kind == kind }
	if kind == TurtlesKind {
		name = cmp.Or(p.Spec.Name, name)
		matches = func(i int) bool { return strings.EqualFold(kinds[i].turtlesType, p.Spec.Type) }
	}
	if name == "" && yamledit.Text(node, "metadata", "generateName") == "" {
		p.Problems = append(p.Problems, finding(providerflags.Error, providerflags.CodeInvalidField, "metadata.name",
			"is required, since it says which provider this is; write a name such as vsphere"))
	}
	var types []string
	for i, k := range kinds {
		if types = append(types, k.turtlesType); matches(i) {
			p.Provider = k.prefix + name
			return p
		}
	}
	p.Provider = name
	p.Problems = append(p.Problems, finding(providerflags.Error, providerflags.CodeInvalidField, "spec.type",
		fmt.Sprintf("%.100q is no provider type; %s", p.Spec.Type, text.Choice(p.Spec.Type, types))))
	return p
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

// note records a problem. Much of the spec is not read here, so an unknown
// field counts only within manager, or when it is nearly one that is read.
func (p *Resource) note(problem yamledit.Problem) {
	severity, code := providerflags.Warning, providerflags.CodeInvalidField
	switch problem.Fault {
	case yamledit.Invalid:
		severity = providerflags.Error
	case yamledit.Unknown:
		misplaced := slices.Contains(managerKeys, strings.TrimPrefix(problem.Field, "spec."))
		nearMiss := strings.HasPrefix(problem.Field, "spec.") && problem.Nearest != ""
		if !strings.Contains(problem.Field, ".manager.") && !misplaced && !nearMiss {
			return
		}
		if code = providerflags.CodeIgnoredField; misplaced {
			problem.Message = "is no field here; move it under spec.manager"
		}
		problem.Message = "the operator never sees this, as it " + problem.Message
	case yamledit.Loose:
	}
	p.Problems = append(p.Problems, finding(severity, code, problem.Field, problem.Message))
}

func finding(severity providerflags.Severity, code providerflags.Code, field, message string) providerflags.Finding {
	return providerflags.Finding{Severity: severity, Code: code, Subject: providerflags.SubjectResource, Field: field, Message: message}
}

// PinnedVersion returns spec.version, unless that is a variable.
func (p *Resource) PinnedVersion() string {
	if isVariable(p.Spec.Version) {
		return ""
	}
	return p.Spec.Version
}

func isVariable[T ~string](text T) bool { return strings.Contains(string(text), "${") }
