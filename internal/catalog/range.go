package catalog

import (
	"fmt"
	"strings"

	"golang.org/x/mod/semver"
	"gopkg.in/yaml.v3"
)

// Range is a span of versions, written "v1.2.0..v1.5.0": from the first, up to
// but without the second. Either end may be left out, and the zero Range holds
// every version.
type Range struct {
	From, Before string
}

// Contains reports whether version lies in the range.
func (r Range) Contains(version string) bool {
	return (r.From == "" || semver.Compare(version, r.From) >= 0) &&
		(r.Before == "" || semver.Compare(version, r.Before) < 0)
}

// UnmarshalYAML reads the written form.
func (r *Range) UnmarshalYAML(node *yaml.Node) error {
	from, before, ok := strings.Cut(node.Value, "..")
	if !ok || from != "" && !semver.IsValid(from) || before != "" && !semver.IsValid(before) {
		return fmt.Errorf("line %d: %q is no range of versions; write v1.2.0..v1.5.0, v1.2.0.. or ..v1.5.0", node.Line, node.Value)
	}
	*r = Range{From: from, Before: before}
	return nil
}
