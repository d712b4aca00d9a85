package providerflags

import (
	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

// Request asks for the arguments of one manager.
type Request struct {
	// Manager holds the arguments as the installer wrote them. A ${VAR} in them is literal text, as in a cluster.
	Manager Manager
	// Alone checks a tuning without its Deployment. Set only the Provider of Manager, and name the release in the
	// tuning's Version. If there is no version, a setting is rejected only if every known release rejects it.
	Alone bool
	// Tuning overrides the installer's arguments. It may be nil. Its Provider, Target and Paused do not select
	// anything here; use [Registry.Assign] to find a tuning's manager.
	Tuning *v1alpha1.ProviderTuningSpec
}

// Translate computes one manager's arguments and reports what is wrong with its settings. It replaces generic flags,
// such as --max-concurrent-reconciles, with the release's own flags, and then applies the tuning. Translating the
// result again changes nothing.
func (r *Registry) Translate(req Request) Plan {
	m := req.Manager
	plan := planner.Translate(r.registry, translate.Request{
		Manager: translate.Manager{Provider: m.Provider, Workload: m.Workload.internal(), Container: m.Container},
		Alone:   req.Alone, Tuning: req.Tuning,
	})
	return Plan{
		Provider: plan.Provider, Version: plan.Version, Release: plan.Release, Confidence: Confidence(plan.Confidence),
		Command: plan.Command, Args: plan.Args, Findings: convert(plan.Findings, findingOf),
		Settings: convert(plan.Settings, func(s translate.Setting) Setting {
			return Setting{s.Flag, s.Gate, s.Value, s.Default, s.Role, s.Removed, Subject(s.Subject), s.Source}
		}),
	}
}

// Plan is the result of [Registry.Translate].
type Plan struct {
	Provider string `json:"provider"`
	// Version is the version that the image or the tuning states, if any.
	Version string `json:"version,omitempty"`
	// Release is the version of the known release that was used, if any.
	Release    string     `json:"release,omitempty"`
	Confidence Confidence `json:"confidence"`
	// Command and Args are for the manager's container. They are set even if the findings reject the configuration:
	// an invalid setting of the tuning is omitted, and an invalid argument of the installer is kept.
	Command []string `json:"-"`
	Args    []string `json:"-"`
	// Settings are the flags and gates that the tuning or a generic flag decided, sorted by name.
	Settings []Setting `json:"settings"`
	Findings Findings  `json:"findings"`
}

// Confidence is how well the registry knows the release that a manager runs.
type Confidence string

// The levels of confidence.
const (
	Verified Confidence = "Verified" // The exact release is known. An unknown name is an error.
	Assumed  Confidence = "Assumed"  // The nearest release or an incomplete list is used. An unknown name is a warning.
	Unknown  Confidence = "Unknown"  // No release matches. Nothing is changed.
)

// Setting is one flag or feature gate that translation set or removed.
type Setting struct {
	// Flag is the flag's name, without dashes.
	Flag string `json:"flag"`
	// Gate is set if the setting is one feature gate within Flag.
	Gate  string `json:"gate,omitempty"`
	Value string `json:"value"`
	// Default is the release's value when nothing sets the flag or gate.
	Default string        `json:"default"`
	Role    v1alpha1.Role `json:"role,omitempty"`
	// Removed says that the flag was removed. Value is then empty.
	Removed bool `json:"removed,omitempty"`
	// Subject and Source say what decided the value: a field of the tuning, or a generic flag of the Deployment.
	Subject Subject `json:"subject"`
	Source  string  `json:"source"`
}

// Workload holds the fields of a Deployment that translation needs.
type Workload struct {
	Name string
	// Label is the value of the Deployment's cluster.x-k8s.io/provider label.
	Label string
	// Containers are the pod's containers, without its init containers.
	Containers []Container
	// Replicas is the desired number of pods, or zero if it is not set.
	Replicas int32
}

// Container holds the fields of a container that translation needs. The image's tag selects the release.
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

// Manager is the container that runs a provider.
type Manager struct {
	// Provider is clusterctl's label for the provider, such as infrastructure-vsphere.
	Provider string
	Workload Workload
	// Container is an index into Workload.Containers.
	Container int
}

// Assignment is the result of [Registry.Assign].
type Assignment struct {
	// Managers has one entry for each workload that runs a provider, in the order of the workloads.
	Managers []Assigned
	// Refusals says, by a tuning's index, why the tuning has no manager.
	Refusals map[int]Finding
}

// Assigned is a manager and its tuning.
type Assigned struct {
	Manager

	// Index is an index into the workloads. Tuning is an index into the tunings, or -1 if the manager has none.
	Index, Tuning int
}

// Assign finds the managers among the workloads of one namespace, and gives each the oldest tuning that selects it.
func (r *Registry) Assign(workloads []Workload, tunings []v1alpha1.ProviderTuning) Assignment {
	found := planner.Assign(r.registry, convert(workloads, Workload.internal), tunings)
	assignment := Assignment{Refusals: map[int]Finding{}}
	for _, m := range found.Managers {
		manager := Manager{m.Provider, workloads[m.Index], m.Container}
		assignment.Managers = append(assignment.Managers, Assigned{manager, m.Index, m.Tuning})
	}
	for i, refusal := range found.Refusals {
		assignment.Refusals[i] = findingOf(refusal)
	}
	return assignment
}

func (w Workload) internal() translate.Workload {
	containers := convert(w.Containers, func(c Container) translate.Container { return translate.Container(c) })
	return translate.Workload{Name: w.Name, Label: w.Label, Containers: containers, Replicas: w.Replicas}
}
