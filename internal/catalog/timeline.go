package catalog

import (
	"reflect"
	"slices"

	"golang.org/x/mod/semver"
)

// Timeline holds a value that changes in only a few releases, oldest first.
type Timeline[T any] []Since[T]

// Since is a value that holds from one release until the next entry of its [Timeline].
type Since[T any] struct {
	Version string `yaml:"since"`
	Value   T      `yaml:"is,omitempty"`
}

// At returns the value that holds for a version, or the zero value before the first entry.
func (t Timeline[T]) At(version string) (value T) {
	for _, entry := range slices.Backward(t) {
		if semver.Compare(entry.Version, version) <= 0 {
			return entry.Value
		}
	}
	return value
}

// With appends the value of a newer release, unless the value is unchanged.
func (t Timeline[T]) With(version string, value T) Timeline[T] {
	if reflect.DeepEqual(t.At(version), value) {
		return t
	}
	return append(t, Since[T]{version, value})
}

// Manifests is a provider's manifest across its releases. The manifest is nil for a release whose components could not
// be built.
type Manifests = Timeline[*Manifest]

// Workers maps a provider's worker flags to their controllers, across its releases. A controller is named by its label
// in metrics.
type Workers = Timeline[map[string][]string]

// Manifest describes the manager's Deployment in a release's components.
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
