package catalog

// Manifests is a provider's manifest over its releases. It is nil for those
// whose components could not be built.
type Manifests = Timeline[*Manifest]

// Workers maps a provider's worker flags to the controllers that they drive,
// over its releases. A controller goes by its label in metrics.
type Workers = Timeline[map[string][]string]

// Manifest is what a release's components say of the manager's Deployment.
type Manifest struct {
	Namespace  string      `yaml:"namespace,omitempty"`
	Deployment string      `yaml:"deployment"`
	Replicas   int32       `yaml:"replicas,omitempty"`
	Containers []Container `yaml:"containers"`
	// Manager is the manager's index in Containers.
	Manager int `yaml:"manager,omitempty"`
}

// Container is a container of a [Manifest].
type Container struct {
	Name string `yaml:"name"`
	// Image is the repository, without a tag.
	Image      string   `yaml:"image,omitempty"`
	Command    []string `yaml:"command,omitempty"`
	Args       []string `yaml:"args,omitempty"`
	Ports      []int32  `yaml:"ports,omitempty"`
	ProbePorts []int32  `yaml:"probePorts,omitempty"`
}
