package catalogfile

// Source tells the generator where a provider's releases come from.
type Source struct {
	// Repository is the GitHub owner and name.
	Repository string `yaml:"repository"`
	// Main lists the folders of the manager's main package; the first that
	// holds one at a tag is read.
	Main []string `yaml:"main"`
	// Versions are the stable tags to read.
	Versions Range `yaml:"versions"`
	// Also lists further tags, such as pre-releases.
	Also []string `yaml:"also"`
	// Help lists the releases that were checked against their binary's help.
	Help []string `yaml:"help"`
}
