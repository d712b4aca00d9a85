package providerflags

import (
	"strings"

	"golang.org/x/mod/semver"
)

// ImageVersion returns an image's tag, with a leading v, when it is a version.
func ImageVersion(image string) (version string, ok bool) {
	_, tag, _ := splitImage(image)
	if versionCore(tag) == "" {
		return "", false
	}
	return spellVersion(tag), true
}

// splitImage takes a reference apart. A colon before the last slash is a port,
// and one inside ${VAR:=x} is part of the variable.
func splitImage(image string) (repository, tag, digest string) {
	repository, digest, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(repository, ':'); colon > strings.LastIndexAny(repository, "/}") {
		return repository[:colon], repository[colon+1:], digest
	}
	return repository, "", digest
}

// sameImage compares by digest where both have one, since a tag beside a
// digest is only a remark.
func sameImage(a, b string) bool {
	repositoryA, _, digestA := splitImage(a)
	repositoryB, _, digestB := splitImage(b)
	if digestA == "" {
		b, _, _ = strings.Cut(b, "@")
		return a == b
	}
	return repositoryA == repositoryB && digestA == digestB
}

// versionCore returns the vX.Y.Z with which text starts, or "".
func versionCore(text string) string {
	core := "v" + strings.TrimPrefix(text, "v")
	if end := strings.IndexAny(core, "-+_"); end >= 0 {
		core = core[:end]
	}
	if semver.Canonical(core) != core {
		return ""
	}
	return core
}

// spellVersion gives a version its v, and leaves other text alone.
func spellVersion(text string) string {
	if versionCore(text) != "" && text[0] != 'v' {
		return "v" + text
	}
	return text
}

// ceiling is the highest release that a version can be built from. A
// pre-release comes before its release, but any other suffix marks a rebuild
// of it, such as v1.16.1-acme.1.
func ceiling(version string) string {
	core := versionCore(version)
	suffix := strings.TrimPrefix(version, core+"-")
	for _, stage := range []string{"alpha", "beta", "rc"} {
		if rest, ok := strings.CutPrefix(suffix, stage); ok && strings.Trim(rest, ".0123456789") == "" && semver.IsValid(version) {
			return version
		}
	}
	return core
}

// sameSeries reports whether two versions differ at most in a closing number,
// as the builds of one fork do.
func sameSeries(a, b string) bool {
	const number = ".0123456789"
	return semver.Prerelease(a) != "" && strings.TrimRight(a, number) == strings.TrimRight(b, number)
}
