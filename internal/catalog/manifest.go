package catalog

import (
	"slices"

	"golang.org/x/mod/semver"
)

// Manifests is a provider's manifests, oldest first. Each holds from its
// release until the next entry's.
type Manifests []Manifest

// Manifest is what a release's components say of the manager's Deployment.
type Manifest struct {
	// Since is the first release that ships this.
	Since     string `yaml:"since"`
	Namespace string `yaml:"namespace,omitempty"`
	// Deployment is empty for releases whose manifest could not be built.
	Deployment string      `yaml:"deployment,omitempty"`
	Replicas   int32       `yaml:"replicas,omitempty"`
	Containers []Container `yaml:"containers,omitempty"`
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

// At returns the manifest that holds for a version, or nil.
func (m Manifests) At(version string) *Manifest {
	for i, manifest := range slices.Backward(m) {
		if semver.Compare(manifest.Since, version) > 0 {
			continue
		}
		if manifest.Deployment != "" {
			return &m[i]
		}
		break
	}
	return nil
}
