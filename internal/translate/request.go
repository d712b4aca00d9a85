package translate

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// ProviderLabel is the label by which clusterctl marks a provider's objects.
const ProviderLabel = "cluster.x-k8s.io/provider"

// Workload holds the fields of a Deployment that translation needs.
type Workload struct {
	Name string
	// Label is the value of [ProviderLabel] on the Deployment itself.
	Label string
	// Containers are the pod's containers, without its init containers.
	Containers []Container
	// Replicas is the wanted number of pods, or zero if it is not stated.
	Replicas int32
}

// Container holds the fields of a container that translation needs.
type Container struct {
	Name    string
	Image   string
	Command []string
	Args    []string
	// ProbePorts are the ports that the container's probes use, with names resolved.
	ProbePorts []int32
	// Ports are the TCP ports that the container declares.
	Ports []int32
}

func (c Container) tokens() []string { return slices.Concat(c.Command, c.Args) }

// Manager is the container that runs a provider.
type Manager struct {
	// Provider is the provider's name in the registry, or the Deployment's
	// label when the registry does not know it.
	Provider string
	Workload Workload
	// Container is an index into Workload.Containers.
	Container int
	// Guessed says that only the label and the container's name identify the provider. The catalog knows neither the
	// image nor the Deployment's name.
	Guessed bool
}

// Request asks for the arguments of one manager.
type Request struct {
	// Manager holds the installer's arguments. To check a resource without its Deployment, set Alone and only the
	// manager's Provider.
	Manager Manager
	// Alone says that the Deployment is not available, so the arguments are only those that a resource adds. If there
	// is no version, a setting is rejected only if every known release rejects it.
	Alone bool
	// Tuning overrides the installer's arguments. It may be nil. The caller handles its Provider, Target and Paused.
	Tuning *v1alpha1.ProviderTuningSpec
	// Defaults set the flags and gates that are absent or still have their shipped values. It may be nil.
	Defaults *v1alpha1.DefaultSettings
	// Explicit names the flags and gates that a user set, even if to the shipped value. Defaults do not change them.
	Explicit []string
	// Version is the spec.version of the installer's resource. It is used if neither the image's tag nor the tuning has
	// a version.
	Version string
	// Source is the URL or OCI reference from which the installer fetches the components, if any. A source other than
	// upstream makes the release [Assumed].
	Source string
	// Origins says which arguments the installer's resource asks for.
	Origins Origins
	// IgnoreVariableDefaults treats the value of ${VAR:=default} as unknown. Set it when the variable is known to
	// be set elsewhere, so that its default does not break a rule.
	IgnoreVariableDefaults bool

	Options
}

// Options apply to every request of one command or manager.
type Options struct {
	// AllowProtected lets a tuning set and remove protected flags.
	AllowProtected bool
	// Placeholders says that ${VAR} is still to be filled in, as in a release
	// manifest. Leave it off for a live object, where such text is literal.
	Placeholders bool
}

// container returns the manager's container. It is empty if the request has no Deployment.
func (req *Request) container() Container {
	if m := &req.Manager; m.Container >= 0 && m.Container < len(m.Workload.Containers) {
		return m.Workload.Containers[m.Container]
	}
	return Container{}
}

func (req *Request) variables() cmdline.Variables {
	return cmdline.Variables{
		Placeholders:   req.Placeholders || req.IgnoreVariableDefaults,
		IgnoreDefaults: req.IgnoreVariableDefaults,
	}
}

// Origins traces arguments to the fields of the installer's resource. A
// generic flag with no equivalent is dropped when only the Deployment has it,
// and rejected when a resource asks for it.
type Origins struct {
	// Args maps an argument's exact text to a field path.
	Args map[string]string
	// Gates maps a feature gate's name to a field path.
	Gates map[string]string
}

func (o Origins) isEmpty() bool { return len(o.Args)+len(o.Gates) == 0 }

// Confidence is how well the registry knows the release that a manager runs.
type Confidence string

// The confidences.
const (
	// Verified means the exact release with a complete list of flags. An unknown name is an error.
	Verified Confidence = "Verified"
	// Assumed means the nearest release, or a list that may have gaps. An unknown name is a warning.
	Assumed Confidence = "Assumed"
	// Unknown means that no release matches. Nothing is changed.
	Unknown Confidence = "Unknown"
)

// Plan is the outcome of a translation.
type Plan struct {
	Provider string `json:"provider"`
	// Version is the version that the image or the resource states, if any.
	Version string `json:"version,omitempty"`
	// Release is the registry's entry that was used, if any.
	Release    string     `json:"release,omitempty"`
	Confidence Confidence `json:"confidence"`

	// Command and Args are for the manager's container. They are set even if the findings reject the configuration: an
	// invalid setting of the tuning is omitted, and an invalid argument of the installer is kept.
	Command []string `json:"-"`
	Args    []string `json:"-"`

	// Settings are the flags and gates that a resource or a generic flag decided, sorted by name. The installer's other
	// arguments are not listed.
	Settings []Setting `json:"settings"`
	Findings Findings  `json:"findings"`
}

// Setting is one managed flag or feature gate.
type Setting struct {
	// Flag is the flag's name, without dashes.
	Flag string `json:"flag"`
	// Gate is set when the setting is one gate within Flag.
	Gate  string `json:"gate,omitempty"`
	Value string `json:"value"`
	// Default is the release's value when the flag is not given.
	Default string        `json:"default"`
	Role    v1alpha1.Role `json:"role,omitempty"`
	// Removed says that the flag was removed. Value is then empty.
	Removed bool `json:"removed,omitempty"`
	// Subject and Source say who decided: a field path in a resource, or the
	// generic flag in the Deployment.
	Subject Subject `json:"subject"`
	Source  string  `json:"source"`
}
