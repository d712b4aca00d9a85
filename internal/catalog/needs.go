package catalog

// CoreProvider is the label of Cluster API's core provider, and the name that installers give its resource.
const CoreProvider = "cluster-api"

// Needs is what a release needs of its cluster and its installer.
type Needs struct {
	// Contract is the Cluster API contract that the release's metadata.yaml declares for its minor series.
	Contract string `yaml:"contract,omitempty"`
	// NoSeries says that the release has a metadata.yaml, and that the file lacks its minor series.
	NoSeries bool `yaml:"noSeries,omitempty"`
	// API is the version of core's API that the manager needs: the newest version that it imports, or else Contract.
	// Many releases import a newer version than they declare.
	API string `yaml:"api,omitempty"`
	// Variables are the variables of the components that have no default, sorted.
	Variables []string `yaml:"variables,omitempty"`
}

// Operator is what a release of the Cluster API operator accepts.
type Operator struct {
	// Contracts are the contracts of the releases that it installs.
	Contracts []string `yaml:"contracts"`
	// Library is the contract of the clusterctl library with which it upgrades providers.
	Library string `yaml:"library"`
	// Names are the labels of the providers that it installs without a fetchConfig, sorted.
	Names []string `yaml:"names"`
}

// UpgradeFacts is the curated knowledge about moving between a provider's releases.
type UpgradeFacts struct {
	// MovesWithCore says that every upgrade of core takes the provider to the same version.
	MovesWithCore bool `yaml:"movesWithCore"`
	// MaxMinors is the most minor versions that one upgrade may advance. Zero means no limit.
	MaxMinors int `yaml:"maxMinors"`
	// EnforcedFrom is the first installed version from which clusterctl enforces MaxMinors. It is empty if the limit
	// is only a policy.
	EnforcedFrom string      `yaml:"enforcedFrom"`
	Companions   []Companion `yaml:"companions"`
}

// Companion is a program that a provider once shipped, and still needs.
type Companion struct {
	Name string `yaml:"name"`
	// DroppedIn is the first release that does not ship it.
	DroppedIn string `yaml:"droppedIn"`
	// Provider is the companion's label, if it is a provider itself.
	Provider string `yaml:"provider"`
}

// GoneImage is an image that its registry no longer serves.
type GoneImage struct {
	// Image and Use are repositories, without a tag. Use serves the same program.
	Image string `yaml:"image"`
	Use   string `yaml:"use"`
}

// Needs reads what a provider's releases need, if that is known.
func (c *Catalog) Needs(provider string) (Timeline[Needs], error) {
	return readOptional[Timeline[Needs]](c.files, NeedsPath(provider))
}

// Operators reads what the operator's releases accept, if that is known.
func (c *Catalog) Operators() (Timeline[Operator], error) {
	return readOptional[Timeline[Operator]](c.files, OperatorPath)
}
