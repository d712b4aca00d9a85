// Package imageref reads image references, and the versions in their tags.
package imageref

import (
	"strings"

	"golang.org/x/mod/semver"
)

// Split takes a reference apart. A colon before the last slash is a port,
// and one inside ${VAR:=x} is part of the variable.
func Split(image string) (repository, tag string) {
	repository, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(repository, ':'); colon > strings.LastIndexAny(repository, "/}") {
		return repository[:colon], repository[colon+1:]
	}
	return repository, ""
}

// Keys returns the names under which a flag set can claim an image: with its
// digest, if it has one, and with its tag. The runtime ignores a tag beside a
// digest, so the first key is also the one that a flag set claims.
func Keys(image string) []string {
	tagged, digest, _ := strings.Cut(image, "@")
	if digest == "" {
		return []string{tagged}
	}
	repository, _ := Split(image)
	return []string{repository + "@" + digest, tagged}
}

// CoreVersion returns the vX.Y.Z with which text starts, or "".
func CoreVersion(text string) string {
	core := "v" + strings.TrimPrefix(text, "v")
	if end := strings.IndexAny(core, "-+_"); end >= 0 {
		core = core[:end]
	}
	if semver.Canonical(core) != core {
		return ""
	}
	return core
}

// WithV gives a version its v, and leaves other text alone.
func WithV(text string) string {
	if CoreVersion(text) != "" && text[0] != 'v' {
		return "v" + text
	}
	return text
}

// Version returns a tag with a leading v, if it is a version.
func Version(tag string) (version string, ok bool) {
	if CoreVersion(tag) == "" {
		return "", false
	}
	return WithV(tag), true
}

// BaseVersion is the highest release that a version can be built from. A
// pre-release comes before its release, but any other suffix marks a rebuild
// of it, such as v1.16.1-acme.1.
func BaseVersion(version string) string {
	core := CoreVersion(version)
	suffix := strings.TrimPrefix(version, core+"-")
	for _, stage := range []string{"alpha", "beta", "rc"} {
		if rest, ok := strings.CutPrefix(suffix, stage); ok && strings.Trim(rest, ".0123456789") == "" && semver.IsValid(version) {
			return version
		}
	}
	return core
}

// SameSeries reports whether two versions differ at most in a closing number,
// as the builds of one fork do.
func SameSeries(a, b string) bool {
	const number = ".0123456789"
	return semver.Prerelease(a) != "" && strings.TrimRight(a, number) == strings.TrimRight(b, number)
}
