// Package imageref reads image references, and the versions in their tags.
package imageref

import (
	"errors"
	"regexp"
	"strings"

	"golang.org/x/mod/semver"
)

// Split returns an image's repository and tag. A colon before the last slash starts a port, and a colon inside
// ${VAR:=x} belongs to the variable.
func Split(image string) (repository, tag string) {
	repository, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndexByte(repository, ':'); colon > strings.LastIndexAny(repository, "/}") {
		return repository[:colon], repository[colon+1:]
	}
	return repository, ""
}

// Keys returns the names by which a flag set can match an image: with its digest, if it has one, and with its tag. The
// runtime ignores the tag when there is a digest, so a flag set is indexed by the first key.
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

// WithV adds the leading v to a version that lacks it. It returns other text unchanged.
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

// TagVersion returns an image's tag with a leading v, if the tag is a version.
func TagVersion(image string) (version string, ok bool) {
	_, tag := Split(image)
	return Version(tag)
}

// BaseVersion is the highest release that a version can be built from. A
// pre-release comes before its release, but any other suffix marks a rebuild
// of it, such as v1.16.1-acme.1.
func BaseVersion(version string) string {
	core := CoreVersion(version)
	suffix := strings.TrimPrefix(version, core+"-")
	for _, stage := range []string{"alpha", "beta", "rc"} {
		rest, ok := strings.CutPrefix(suffix, stage)
		if ok && strings.Trim(rest, ".0123456789") == "" && semver.IsValid(version) {
			return version
		}
	}
	return core
}

// SameSeries reports whether two pre-release versions differ only in a trailing number, as the builds of one fork do.
func SameSeries(a, b string) bool {
	const number = ".0123456789"
	return semver.Prerelease(a) != "" && strings.TrimRight(a, number) == strings.TrimRight(b, number)
}

// Pattern matches the images of a rebuild, and finds upstream's version in their tags.
type Pattern struct{ repository, tag *regexp.Regexp }

// buildNumber matches an N that is not part of a word.
var buildNumber = regexp.MustCompile(`(^|[^A-Z])N($|[^A-Za-z])`)

// ParsePattern parses a pattern such as example.com/capi/*:vX.Y.Z-acme.N, where * is any text, X.Y.Z is the version,
// and an N in the tag is any number.
func ParsePattern(pattern string) (*Pattern, error) {
	repository, tag := Split(pattern)
	forbidden := func(c rune) bool { return c <= ' ' || c > '~' || c == '@' }
	if repository == "" || strings.Count(tag, "X.Y.Z") != 1 || strings.ContainsFunc(pattern, forbidden) {
		return nil, errors.New(
			"is not a pattern; write an image whose tag has X.Y.Z, such as example.com/capi/*:vX.Y.Z-acme.N")
	}
	expression := func(text string) string {
		return "^" + strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, `.*?`) + "$"
	}
	tag = buildNumber.ReplaceAllString(expression(tag), `${1}\d+${2}`)
	return &Pattern{
		repository: regexp.MustCompile(expression(repository)),
		tag:        regexp.MustCompile(strings.Replace(tag, `X\.Y\.Z`, `(\d+\.\d+\.\d+)`, 1)),
	}, nil
}

// Version returns the release that an image is a rebuild of, or "".
func (p *Pattern) Version(image string) string {
	repository, tag := Split(image)
	if match := p.tag.FindStringSubmatch(tag); match != nil && p.repository.MatchString(repository) {
		return "v" + match[1]
	}
	return ""
}
