package main

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/internal/catalog"
)

// tag is a git tag, and the version that it stands for.
type tag struct{ name, version string }

// releaseTags picks the tags that a source asks for, oldest first. A tag may
// lack its v; where both spellings exist, the one with the v counts.
func releaseTags(names []string, source catalog.Source) ([]tag, error) {
	var tags []tag
	for _, name := range names {
		version := "v" + strings.TrimPrefix(name, "v")
		if isWanted(version, source) && (name == version || !slices.Contains(names, version)) {
			tags = append(tags, tag{name, version})
		}
	}
	for _, version := range slices.Concat(source.Also, source.Help) {
		if !slices.ContainsFunc(tags, func(t tag) bool { return t.version == version }) {
			return nil, fmt.Errorf("source.also or source.help names %s, which is not among the tags to read; run git fetch --tags", version)
		}
	}
	if len(tags) == 0 {
		return nil, fmt.Errorf("no tag of %s lies in source.versions; run git fetch --tags", source.Repository)
	}
	slices.SortFunc(tags, func(a, b tag) int { return semver.Compare(a.version, b.version) })
	return tags, nil
}

func isWanted(version string, source catalog.Source) bool {
	stable := semver.Canonical(version) == version && semver.Prerelease(version) == ""
	return stable && source.Versions.Contains(version) || slices.Contains(source.Also, version)
}
