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

// Newest is the latest release whose source this package was compared with.
const Newest Version = "v0.28.0"

// Each of these is the first release that behaves as its name says.
const (
	hasManifestPatches       Version = "v0.7.0"
	skipsOtherDeployments    Version = "v0.9.0"
	hasAdditionalDeployments Version = "v0.12.0"
	hasOCI                   Version = "v0.16.0"
	hasAdditionalArgs        Version = "v0.19.0"
	findsManagerByName       Version = "v0.20.0"
	hasDiagnostics           Version = "v0.24.0"
	hasPatches               Version = "v0.25.0"
	refusesUnknownContainer  Version = "v0.25.0"
	mergesGates              Version = "v0.26.0"
	stopsForcingDiagnostics  Version = "v0.26.0"
)

// turtlesRelease is a Turtles release, and the operator that comes with it.
type turtlesRelease struct{ turtles, operator Version }

// turtlesReleases holds each release that changed the operator. Up to v0.21
// the chart of Turtles installs the operator, and later it is compiled in.
var turtlesReleases = []turtlesRelease{
	{"v0.1.0", "v0.5.1"}, {"v0.4.0", "v0.6.0"}, {"v0.5.0", "v0.8.1"}, {"v0.6.0", "v0.9.1"},
	{"v0.7.0", "v0.10.1"}, {"v0.9.0", "v0.11.0"}, {"v0.11.0", "v0.12.0"}, {"v0.12.0", "v0.13.0"},
	{"v0.13.0", "v0.14.0"}, {"v0.16.0", "v0.16.0"}, {"v0.17.0", "v0.17.0"}, {"v0.18.0", "v0.17.1"},
	{"v0.19.0", "v0.18.1"}, {"v0.22.0", "v0.22.0"}, {"v0.24.0", "v0.23.0"}, {"v0.25.1", "v0.23.1"},
	{"v0.26.0", "v0.26.0"}, {"v0.26.2", "v0.27.0"}, {"v0.28.0", "v0.28.0"},
}

// versionPattern also takes the ranges that stay within one minor release,
// such as 0.26.x and ~0.26.0, since behaviour changes only between those.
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
	// Rancher's own chart repository numbers them like 108.0.1+up0.25.1.
	if _, upstream, ok := strings.Cut(release, "+up"); ok {
		release = upstream
	}
	turtles, err := ParseVersion(release)
	for _, r := range slices.Backward(turtlesReleases) {
		if err == nil && turtles.atLeast(r.turtles) {
			return r.operator, true
		}
	}
	return "", false
}

// ImageVersion reports whether an image runs the operator, by itself or inside
// Turtles. The version is zero when the image's tag does not tell.
func ImageVersion(image string) (version Version, runsOperator bool) {
	repository, tag := imageref.Split(image)
	tag, _ = imageref.Version(tag)
	switch name := path.Base(repository); {
	case name == "cluster-api-operator":
		version, _ = ParseVersion(tag)
	case name == "turtles" && path.Base(path.Dir(repository)) == "rancher":
		version, _ = TurtlesVersion(tag)
	default:
		return "", false
	}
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
func (v Version) HasPatches() bool { return v.atLeast(hasPatches) }

// MergesGates reports whether manager.featureGates leaves the other gates as they are.
func (v Version) MergesGates() bool { return v.atLeast(mergesGates) }

func (v Version) atLeast(other Version) bool { return semver.Compare(v.String(), other.String()) >= 0 }

// ForOperator returns the resource as a release of the operator sees it: a
// field that the release lacks is gone, and is among the Problems.
func (r *Resource) ForOperator(v Version) *Resource {
	seen := *r
	seen.operator, seen.Problems = v, slices.Clone(r.Problems)
	spec := &seen.Spec
	if seen.lacks(hasManifestPatches, specPath.child("manifestPatches"), len(spec.ManifestPatches) > 0) {
		spec.ManifestPatches = nil
	}
	if seen.lacks(hasAdditionalDeployments, specPath.child("additionalDeployments"), len(spec.AdditionalDeployments) > 0) {
		spec.AdditionalDeployments = nil
	}
	if seen.lacks(hasOCI, specPath.child("fetchConfig", "oci"), spec.FetchConfig.OCI != "") {
		spec.FetchConfig.OCI = ""
	}
	if seen.lacks(hasPatches, specPath.child("patches"), len(spec.Patches) > 0) {
		spec.Patches = nil
	}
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
	m := *custom.Manager
	if r.lacks(hasAdditionalArgs, at.child("manager", "additionalArgs"), len(m.AdditionalArgs) > 0) {
		m.AdditionalArgs = nil
	}
	if r.lacks(hasDiagnostics, at.child("manager", "metrics", "diagnosticsAddress"), m.Metrics.DiagnosticsAddress != "") {
		m.Metrics.DiagnosticsAddress = ""
	}
	if r.lacks(hasDiagnostics, at.child("manager", "metrics", "insecureDiagnostics"), m.Metrics.InsecureDiagnostics != "") {
		m.Metrics.InsecureDiagnostics = ""
	}
	custom.Manager = &m
	return custom
}

// lacks reports, and records as a problem, a field that is set and is newer than the operator.
func (r *Resource) lacks(since Version, at fieldPath, isSet bool) bool {
	if !isSet || r.operator.atLeast(since) {
		return false
	}
	r.Problems = append(r.Problems, ignoredField(at.field, fmt.Sprintf(
		"the operator %s has no such field, so it is not applied; upgrade to %s, or remove it", r.operator, since)))
	return true
}
