package catalog

import "github.com/capiflags/capiflags/api/v1alpha1"

// Source tells the generator where a provider's releases come from.
type Source struct {
	// Repository is the GitHub owner and name.
	Repository string `yaml:"repository"`
	// Main lists the folders of the manager's main package; the first that
	// holds one at a tag is read.
	Main []string `yaml:"main"`
	// Manifest lists the folders of the kustomization or Helm chart that makes
	// the components; the first that holds one at a tag is built. The default is
	// config/default beside the main package, or else at the root.
	Manifest []string `yaml:"manifest"`
	// Namespace is the one that a Helm chart is rendered into.
	Namespace string `yaml:"namespace"`
	// Tags are the Go build tags of the manager's image.
	Tags []string `yaml:"tags"`
	// Versions are the stable tags to read.
	Versions Range `yaml:"versions"`
	// Backfilled are those of Versions that joined the catalog after newer
	// releases. They play no part in how the newer ones are judged,
	// so that widening the catalog changes no verdict.
	Backfilled *Range `yaml:"backfilled"`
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
	// Versions are the releases that have it. The others ignore their arguments.
	Versions Range `yaml:"versions"`
	// Confirmed lists the releases whose source it was compared with. The rest are partial.
	Confirmed []string `yaml:"confirmed"`
}
