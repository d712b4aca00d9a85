package imageref

import (
	"errors"
	"regexp"
	"strings"
)

// Pattern matches the images of a rebuild, and finds upstream's version in their tags.
type Pattern struct{ repository, tag *regexp.Regexp }

// buildNumber is an N that is no part of a word.
var buildNumber = regexp.MustCompile(`(^|[^A-Z])N($|[^A-Za-z])`)

// ParsePattern reads a pattern such as example.com/capi/*:vX.Y.Z-acme.N. In it
// * is any text, X.Y.Z is the version, and an N in the tag is any number.
func ParsePattern(pattern string) (*Pattern, error) {
	repository, tag := Split(pattern)
	if repository == "" || strings.Count(tag, "X.Y.Z") != 1 || strings.ContainsFunc(pattern, func(c rune) bool { return c <= ' ' || c > '~' || c == '@' }) {
		return nil, errors.New("is no pattern; write an image whose tag has X.Y.Z, such as example.com/capi/*:vX.Y.Z-acme.N")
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
