package catalog

import "github.com/capiflags/capiflags/api/v1alpha1"

// Source tells the generator where a provider's releases come from.
type Source struct {
	// Repository is the GitHub owner and name.
	Repository string `yaml:"repository"`
	// Main lists the folders of the manager's main package; the first that
	// holds one at a tag is read.
	Main []string `yaml:"main"`
	// Tags are the Go build tags of the manager's image.
	Tags []string `yaml:"tags"`
	// Versions are the stable tags to read.
	Versions Range `yaml:"versions"`
	// Also lists further tags, such as pre-releases.
	Also []string `yaml:"also"`
	// Help lists the releases that were checked against their binary's help.
	Help []string `yaml:"help"`
	// Stated stands in for reading a program that is not written in Go.
	Stated *Stated `yaml:"stated"`
}

// Stated is a command line that is written down and not read from each
// release's source.
type Stated struct {
	Parser v1alpha1.Parser `yaml:"parser"`
	Flags  map[string]Flag `yaml:"flags"`
	// Confirmed lists the releases whose source it was compared with. The rest are partial.
	Confirmed []string `yaml:"confirmed"`
}
