package providerflags

import (
	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// ProviderLabel is the label by which clusterctl marks a provider's objects.
const ProviderLabel = "cluster.x-k8s.io/provider"

// Workload is what matters of a Deployment.
type Workload struct {
	Name string
	// Label is the value of [ProviderLabel] on the Deployment itself.
	Label string
	// Containers are the pod's containers, without its init containers.
	Containers []Container
	// Replicas is the wanted number of pods, or zero if it is not stated.
	Replicas int32
}

// Container is what matters of a container.
type Container struct {
	Name    string
	Image   string
	Command []string
	Args    []string
	// ProbePorts are the ports that its probes ask, with names resolved.
	ProbePorts []int32
	// Ports are the TCP ports that it declares.
	Ports []int32
}

// Manager is the container that runs a provider.
type Manager struct {
	// Provider is the provider's name in the registry, or the Deployment's
	// label when the registry does not know it.
	Provider string
	Workload Workload
	// Container is an index into Workload.Containers.
	Container int
	// Guessed says that only the label and the container's name point to the
	// provider: neither the image nor the Deployment's name is the catalog's.
	Guessed bool
}

// Request asks for the arguments of one manager.
type Request struct {
	// Manager holds the installer's arguments. To judge a resource with no
	// Deployment in sight, set only its Provider, and Alone.
	Manager Manager
	// Alone says that no Deployment is in sight, so that the arguments, if
	// any, are only those that a resource adds. With no version, only what no
	// known release accepts is rejected.
	Alone bool
	// Tuning is laid over the installer's arguments. It may be nil. Its
	// Provider, Target and Paused are the caller's business.
	Tuning *v1alpha1.ProviderTuningSpec
	// Defaults fill in the flags and gates that are absent, or as the release's
	// manifest ships them. It may be nil.
	Defaults *v1alpha1.DefaultSettings
	// Explicit names flags and gates that a person set, though their values may
	// look shipped. Defaults leave them alone.
	Explicit []string
	// Version stands in when neither the image's tag nor the tuning gives
	// one: the spec.version of the installer's resource.
	Version string
	// Source is the URL or OCI reference from which the installer fetches the
	// components, if it names one. Any but upstream makes the release [Assumed].
	Source string
	// Origins says which arguments the installer's resource asks for.
	Origins Origins

	Options
}

// Options hold for every request of one program.
type Options struct {
	// AllowProtected lets a tuning set and remove protected flags.
	AllowProtected bool
	// Placeholders says that ${VAR} is still to be filled in, as in a release
	// manifest. Leave it off for a live object, where such text is literal.
	Placeholders bool
}

func (o Options) variables() cmdline.Variables {
	return cmdline.Variables{Placeholders: o.Placeholders}
}

// Origins traces arguments to the fields of the installer's resource. A
// generic flag with no equivalent is dropped when only the Deployment has it,
// and rejected when a resource asks for it.
type Origins struct {
	// Args maps an argument, as it is spelt, to a field path.
	Args map[string]string
	// Gates maps a feature gate's name to a field path.
	Gates map[string]string
}
