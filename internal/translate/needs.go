package translate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/imageref"
)

// Needs returns what a release needs. A version that the catalog lacks has the needs of the nearest release of its
// own minor series, and none if the catalog lacks that series. Do not modify the result's list.
func (r *Registry) Needs(provider, version string) catalog.Needs {
	e, series := r.catalog.entry(provider), semver.MajorMinor(version)
	var nearest string
	for _, release := range e.history {
		inSeries := semver.MajorMinor(release.Version) == series
		if inSeries && (nearest == "" || semver.Compare(release.Version, version) <= 0) {
			nearest = release.Version
		}
	}
	needs := e.needs.At(nearest)
	// A missing series is a slip in one release, which the next patch usually fixes.
	needs.NoSeries = needs.NoSeries && nearest == version
	return needs
}

// OldestCore returns the first minor series of core that serves a version of its API, such as v1.11. It is empty if
// the catalog's oldest core already serves that version, or if no core does.
func (r *Registry) OldestCore(api string) string {
	timeline := r.catalog.entry(catalog.CoreProvider).needs
	i := slices.IndexFunc(timeline, func(s catalog.Since[catalog.Needs]) bool { return s.Value.Contract == api })
	if i <= 0 || api == "" {
		return ""
	}
	return semver.MajorMinor(timeline[i].Version)
}

// Newest returns a provider's newest known version in a minor series such as v1.11, or of all if series is empty. It
// returns a pre-release only if there is nothing else, and "" if there is no version at all.
func (r *Registry) Newest(provider, series string) (newest string) {
	for _, version := range r.Versions(provider) {
		isStable := semver.IsValid(version) && semver.Prerelease(version) == ""
		replaces := isStable || newest == "" || semver.Prerelease(newest) != ""
		if replaces && semver.IsValid(version) && (series == "" || semver.MajorMinor(version) == series) {
			newest = version
		}
	}
	return newest
}

// Target returns the version that a user means as the target of an upgrade: a whole version, which need not be known,
// the newest patch of a series such as v1.11, or "latest".
func (r *Registry) Target(provider, target string) (string, error) {
	if version, ok := imageref.Version(target); ok {
		return version, nil
	}
	series := "v" + strings.TrimPrefix(target, "v")
	if target == "latest" {
		series = ""
	} else if semver.MajorMinor(series) != series {
		return "", errors.New("write PROVIDER=VERSION, where VERSION is like v1.16.1, v1.16 or latest")
	}
	if newest := r.Newest(provider, series); newest != "" {
		return newest, nil
	}
	return "", fmt.Errorf("no such release of %s is known; write the whole version, "+
		"or one that `capiflags catalog %[1]s` lists, up to %s", provider, r.Newest(provider, ""))
}

// UpgradeFacts returns the curated facts on moving between a provider's releases. Do not modify the result's list.
func (r *Registry) UpgradeFacts(provider string) catalog.UpgradeFacts {
	return r.catalog.entry(provider).own.Upgrade
}

// Operators returns what each release of the operator accepts. Do not modify the result.
func (r *Registry) Operators() catalog.Timeline[catalog.Operator] {
	operators, _ := r.catalog.operators() // Load and the tests have read the file, so this does not fail.
	return operators
}

// Replacement returns the repository to pull instead of one that is gone, or "" if it is not known to be gone.
func (r *Registry) Replacement(repository string) string {
	for _, gone := range r.catalog.Common.GoneImages {
		if gone.Image == repository {
			return gone.Use
		}
	}
	return ""
}

// IsUpstream reports whether a URL or an OCI reference lies in the repository that publishes a provider's releases.
func (r *Registry) IsUpstream(provider, source string) bool {
	return isUpstream(source, r.catalog.entry(provider).own.Source.Repository)
}
