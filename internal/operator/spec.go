package operator

import (
	"cmp"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit"
)

// Spec is the part of a provider's spec that bears on arguments.
type Spec struct {
	Customization

	Version               string                   `json:"version"`
	AdditionalDeployments map[string]Customization `json:"additionalDeployments"`
	Patches               []Patch                  `json:"patches"`
	ManifestPatches       []string                 `json:"manifestPatches"`
	ConfigSecret          ObjectName               `json:"configSecret"`
	FetchConfig           FetchConfig              `json:"fetchConfig"`

	// Only a CAPIProvider has these.
	Type      string            `json:"type"`
	Name      string            `json:"name"`
	Variables map[string]string `json:"variables"`
	Features  *Features         `json:"features"`

	EnableAutomaticUpdate yamledit.Scalar `json:"enableAutomaticUpdate"`
	Credentials           *yaml.Node      `json:"credentials"`
}

// ObjectName names an object in a namespace.
type ObjectName struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// FetchConfig says where the provider's components come from.
type FetchConfig struct {
	URL      string     `json:"url"`
	OCI      string     `json:"oci"`
	Selector *yaml.Node `json:"selector"`
}

// Source returns the URL or the OCI reference. It is empty for a selector,
// whose ConfigMaps usually hold upstream's components for an offline cluster.
func (f FetchConfig) Source() string { return cmp.Or(f.URL, f.OCI) }

// Features are the gates that Turtles offers as fields.
type Features struct {
	ClusterResourceSet yamledit.Scalar `json:"clusterResourceSet"`
	ClusterTopology    yamledit.Scalar `json:"clusterTopology"`
	MachinePool        yamledit.Scalar `json:"machinePool"`
}

// Patch is an entry of spec.patches: a JSON patch, or else a merge patch.
type Patch struct {
	Patch  string      `json:"patch"`
	Target PatchTarget `json:"target"`
}

// PatchTarget selects the objects to patch. An empty field selects all.
type PatchTarget struct {
	Group         string `json:"group"`
	Version       string `json:"version"`
	Kind          string `json:"kind"`
	Name          string `json:"name"`
	Namespace     string `json:"namespace"`
	LabelSelector string `json:"labelSelector"`
}

// Customization is what a resource asks of one Deployment.
type Customization struct {
	Manager    *Manager `json:"manager"`
	Deployment struct {
		Replicas   yamledit.Scalar `json:"replicas"`
		Containers []Container     `json:"containers"`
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
