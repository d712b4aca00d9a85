package providerflags

import "strings"

// isVariable reports whether text is yet to be filled in: $(VAR) by the
// kubelet or, in a manifest, ${VAR} by clusterctl.
func (o Options) isVariable(text string) bool {
	return strings.Contains(text, "$(") || o.Placeholders && strings.Contains(text, "${")
}

// presumed returns text with each ${VAR:=default} at its default. It reports
// false when some variable has none.
func (o Options) presumed(text string) (string, bool) {
	if !o.isVariable(text) {
		return text, true
	}
	if strings.Contains(text, "$(") {
		return "", false
	}
	var filled strings.Builder
	for {
		before, rest, found := strings.Cut(text, "${")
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
		text = after
	}
}

// cutOutside cuts text at the first separator that is not inside ${...}.
func cutOutside(text string, separator byte) (before, after string, found bool) {
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '{' && i > 0 && text[i-1] == '$':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == separator && depth == 0:
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}
