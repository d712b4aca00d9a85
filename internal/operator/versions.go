package operator

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/internal/imageref"
)

// Version is a release of the operator or of its chart, such as v0.25.0. The
// zero value is the newest.
type Version string

// Newest is the latest release that this package models. It is taken to behave as v0.28.0, whose source was read.
const Newest Version = "v0.29.0"

// Each of these is the first release that behaves as its name says.
const (
	hasManifestPatches       Version = "v0.7.0"
	skipsOtherDeployments    Version = "v0.9.0"
	refusesDowngrade         Version = "v0.9.0"
	hasAdditionalDeployments Version = "v0.12.0"
	hasOCI                   Version = "v0.16.0"
	hasAdditionalArgs        Version = "v0.19.0"
	findsManagerByName       Version = "v0.20.0"
	dropsFirstAPI            Version = "v0.20.0"
	hasDiagnostics           Version = "v0.24.0"
	refusesSkips             Version = "v0.24.0"
	hasPatches               Version = "v0.25.0"
	refusesUnknownContainer  Version = "v0.25.0"
	mergesGates              Version = "v0.26.0"
	stopsForcingDiagnostics  Version = "v0.26.0"
)

// lastPatches holds the last patch of each minor release that had any.
var lastPatches = map[int]int{5: 1, 8: 1, 9: 2, 10: 1, 15: 1, 17: 1, 18: 1, 23: 1, 24: 1}

// Releases returns the releases of the operator and its chart up to [Newest], oldest first.
func Releases() (releases []Version) {
	for minor := 1; Newest.AtLeast(Version(fmt.Sprintf("v0.%d.0", minor))); minor++ {
		for patch := range lastPatches[minor] + 1 {
			releases = append(releases, Version(fmt.Sprintf("v0.%d.%d", minor, patch)))
		}
	}
	return releases
}

// turtlesReleases lists each Turtles release that changed its operator. Up to v0.21 the Turtles chart installs the
// operator. Later releases compile it in.
var turtlesReleases = []struct{ turtles, operator Version }{
	{"v0.1.0", "v0.5.1"}, {"v0.4.0", "v0.6.0"}, {"v0.5.0", "v0.8.1"}, {"v0.6.0", "v0.9.1"},
	{"v0.7.0", "v0.10.1"}, {"v0.9.0", "v0.11.0"}, {"v0.11.0", "v0.12.0"}, {"v0.12.0", "v0.13.0"},
	{"v0.13.0", "v0.14.0"}, {"v0.16.0", "v0.16.0"}, {"v0.17.0", "v0.17.0"}, {"v0.18.0", "v0.17.1"},
	{"v0.19.0", "v0.18.1"}, {"v0.22.0", "v0.22.0"}, {"v0.24.0", "v0.23.0"}, {"v0.25.1", "v0.23.1"},
	{"v0.26.0", "v0.26.0"}, {"v0.26.2", "v0.27.0"}, {"v0.28.0", "v0.28.0"},
}

// versionPattern also takes the ranges that stay within one minor release,
// such as 0.26.x and ~0.26.0, since behavior changes only between those.
var versionPattern = regexp.MustCompile(`^(?:[~^=] *)?v?(\d+\.\d+)(?:(\.\d+)(?:[-+_].*)?|\.[xX*])?$`)

// ParseVersion reads a version of the operator or of its chart.
func ParseVersion(text string) (Version, error) {
	if parts := versionPattern.FindStringSubmatch(strings.TrimSpace(text)); parts != nil {
		if version := semver.Canonical("v" + parts[1] + parts[2]); version != "" && version != "v0.0.0" {
			return Version(version), nil
		}
	}
	return "", fmt.Errorf("%.100q is no version of the operator; write one such as %s", text, Newest)
}

// TurtlesVersion returns the operator that comes with a release of Rancher
// Turtles or of its chart.
func TurtlesVersion(release string) (Version, bool) {
	turtles := TurtlesRelease(release)
	for _, r := range slices.Backward(turtlesReleases) {
		if turtles != "" && turtles.AtLeast(r.turtles) {
			return r.operator, true
		}
	}
	return "", false
}

// ImageVersion reports whether an image runs the operator, by itself or inside
// Turtles. The version is zero when the image's tag is not a version.
func ImageVersion(image string) (version Version, runsOperator bool) {
	if turtles, ok := TurtlesIn(image); ok {
		version, _ = TurtlesVersion(string(turtles.Release))
		return version, true
	}
	repository, tag := imageref.Split(image)
	if path.Base(repository) != "cluster-api-operator" {
		return "", false
	}
	tag, _ = imageref.Version(tag)
	version, _ = ParseVersion(tag)
	return version, true
}

// String returns the version, which for the zero value is [Newest].
func (v Version) String() string {
	if v == "" {
		return string(Newest)
	}
	return string(v)
}

// HasPatches reports whether the release has spec.patches.
func (v Version) HasPatches() bool { return v.AtLeast(hasPatches) }

// MergesGates reports whether manager.featureGates leaves the other gates as they are.
func (v Version) MergesGates() bool { return v.AtLeast(mergesGates) }

// RefusesDowngrade reports whether the release refuses to move a provider to a lower minor version.
func (v Version) RefusesDowngrade() bool { return v.AtLeast(refusesDowngrade) }

// RefusesSkips reports whether the release enforces clusterctl's limit on the minor versions of one upgrade.
func (v Version) RefusesSkips() bool { return v.AtLeast(refusesSkips) }

// AtLeast reports whether the version is other or a later release.
func (v Version) AtLeast(other Version) bool { return semver.Compare(v.String(), other.String()) >= 0 }

// ForOperator returns the resource as a release of the operator sees it. Each field that the release lacks is cleared
// and reported in Problems.
func (r *Resource) ForOperator(v Version) *Resource {
	seen := *r
	seen.operator, seen.Problems = v, slices.Clone(r.Problems)
	spec := &seen.Spec
	dropIfNewer(&seen, hasManifestPatches, specPath.child("manifestPatches"), &spec.ManifestPatches)
	dropIfNewer(&seen, hasAdditionalDeployments, specPath.child("additionalDeployments"), &spec.AdditionalDeployments)
	dropIfNewer(&seen, hasOCI, specPath.child("fetchConfig", "oci"), &spec.FetchConfig.OCI)
	dropIfNewer(&seen, hasPatches, specPath.child("patches"), &spec.Patches)
	spec.Customization = seen.trimManager(spec.Customization, specPath)
	spec.AdditionalDeployments = maps.Clone(spec.AdditionalDeployments)
	for _, name := range slices.Sorted(maps.Keys(spec.AdditionalDeployments)) {
		spec.AdditionalDeployments[name] = seen.trimManager(spec.AdditionalDeployments[name], additionalPath(name))
	}
	return &seen
}

// trimManager returns a customization without the fields of manager that the operator lacks.
func (r *Resource) trimManager(custom Customization, at fieldPath) Customization {
	if custom.Manager == nil {
		return custom
	}
	m, metrics := *custom.Manager, at.child("manager", "metrics")
	dropIfNewer(r, hasAdditionalArgs, at.child("manager", "additionalArgs"), &m.AdditionalArgs)
	dropIfNewer(r, hasDiagnostics, metrics.child("diagnosticsAddress"), &m.Metrics.DiagnosticsAddress)
	dropIfNewer(r, hasDiagnostics, metrics.child("insecureDiagnostics"), &m.Metrics.InsecureDiagnostics)
	custom.Manager = &m
	return custom
}

// dropIfNewer clears a field that is set and is newer than the resource's operator, and records the problem.
func dropIfNewer[T ~string | []string | []Patch | map[string]string | map[string]Customization](
	r *Resource, since Version, at fieldPath, value *T,
) {
	if len(*value) > 0 && !r.operator.AtLeast(since) {
		var unset T
		*value = unset
		r.Problems = append(r.Problems, ignoredField(at.field, fmt.Sprintf(
			"the operator %s has no such field, so it is not applied; upgrade to %s, or remove it", r.operator, since)))
	}
}
