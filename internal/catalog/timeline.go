package catalog

import (
	"reflect"
	"slices"

	"golang.org/x/mod/semver"
)

// Timeline is something that few releases change, oldest first.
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

// With returns the timeline with the value of a newer release, if that changes it.
func (t Timeline[T]) With(version string, value T) Timeline[T] {
	if reflect.DeepEqual(t.At(version), value) {
		return t
	}
	return append(t, Since[T]{version, value})
}
