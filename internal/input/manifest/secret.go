package manifest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/internal/text"
)

// secretPattern matches YAML, JSON or a template that declares a Secret, or a kind such as SealedSecret.
var secretPattern = regexp.MustCompile(`\bkind["']?\s*:[^\n,]*Secret\b|\bstringData\b`)

// ShowsSecret reports whether one of a build's inputs holds a Secret, an encrypted value or a URL with credentials.
// A tool can print any part of its input in any encoding, so the error of such a build is never quoted. The inputs
// are searched as text, because a template or a broken file cannot be parsed.
func ShowsSecret(inputs ...[]byte) bool {
	return slices.ContainsFunc(inputs, func(input []byte) bool {
		return secretPattern.Match(input) || text.HasCredentials(string(input))
	})
}

// ErrorKind describes, in our own words, the errors of a tool that contain some text.
type ErrorKind struct{ Contains, Description string }

// Describe returns the description of the first kind that matches an error, or else the fallback.
func Describe(err error, kinds []ErrorKind, fallback string) string {
	for _, kind := range kinds {
		if strings.Contains(err.Error(), kind.Contains) {
			return kind.Description
		}
	}
	return fallback
}

// Withhold returns what to report in place of the error of a build that had a Secret among its inputs.
func Withhold(description, command string) string {
	return description + "; the error could show a Secret, so run `" + command + "` to see it"
}

// FromSecret returns the output of a build that took values from a Secret. Its objects are marked, and its findings
// do not quote the values.
func (o Output) FromSecret(values Document) Output {
	o.Objects, o.Findings = slices.Clone(o.Objects), slices.Clone(o.Findings)
	for i := range o.Objects {
		o.Objects[i].FromSecret = true
	}
	for i, f := range o.Findings {
		o.Findings[i].Message = values.WithoutValues(f.Message)
	}
	return o
}

var quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// WithoutValues returns one of our own messages about the document, without what the message quotes from the
// document's values. A single word that no value contains is a suggestion, and stays.
func (d Document) WithoutValues(message string) string {
	return quotation.ReplaceAllStringFunc(message, func(quoted string) string {
		word, err := strconv.Unquote(quoted)
		hasWord := func(f *field) bool { return strings.Contains(f.value.Value, word) }
		if err != nil || strings.ContainsAny(word, " :") || slices.ContainsFunc(fields(d.Node), hasWord) {
			return strconv.Quote(text.Withheld)
		}
		return quoted
	})
}
