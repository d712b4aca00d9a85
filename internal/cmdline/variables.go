package cmdline

import (
	"regexp"
	"strings"
)

// Variables says which variables are yet to be filled in. The kubelet's $(VAR)
// always is.
type Variables struct {
	// Placeholders adds clusterctl's ${VAR}, which is literal in a live object.
	Placeholders bool
}

// In reports whether s holds a variable.
func (v Variables) In(s string) bool {
	return strings.Contains(s, "$(") || v.Placeholders && strings.Contains(s, "${")
}

// AtDefaults returns s with each ${VAR:=default} at its default. It reports
// false when some variable has none.
func (v Variables) AtDefaults(s string) (string, bool) {
	if !v.In(s) {
		return s, true
	}
	if strings.Contains(s, "$(") {
		return "", false
	}
	var filled strings.Builder
	for {
		before, rest, found := strings.Cut(s, "${")
		filled.WriteString(before)
		if !found {
			return filled.String(), true
		}
		inside, after, closed := strings.Cut(rest, "}")
		operator := strings.IndexAny(inside, "=-")
		if !closed || operator < 0 || strings.Contains(inside, "${") {
			return "", false
		}
		filled.WriteString(inside[operator+1:])
		s = after
	}
}

// placeholderPattern matches ${NAME}, with or without a default, and an escaped dollar.
var placeholderPattern = regexp.MustCompile(`\$\$|\$\{ *(\w+) *(:?[=-]([^{}]*))?\}`)

// Placeholder is one use of a variable that clusterctl or Flux fills in.
type Placeholder struct {
	// Text is the whole of it, such as ${NAME:=default}.
	Text          string
	Name, Default string
	HasDefault    bool
}

// ReplacePlaceholders returns s with each placeholder replaced by what fill makes of it.
func ReplacePlaceholders(s string, fill func(Placeholder) string) string {
	return placeholderPattern.ReplaceAllStringFunc(s, func(text string) string {
		if text == "$$" {
			return text
		}
		parts := placeholderPattern.FindStringSubmatch(text)
		return fill(Placeholder{Text: text, Name: parts[1], Default: parts[3], HasDefault: parts[2] != ""})
	})
}

// Key returns what comes before the = of a token. That of ${VAR:=x} does not count.
func Key(token string) string {
	key, _, _ := cutOutsideVariables(token, '=')
	return key
}

func cutOutsideVariables(s string, separator byte) (before, after string, found bool) {
	depth := 0
	for i := range len(s) {
		switch c := s[i]; {
		case c == '{' && i > 0 && s[i-1] == '$':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == separator && depth == 0:
			return s[:i], s[i+1:], true
		}
	}
	return s, "", false
}
