package stream

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// Split returns a file's documents without parsing them. Their texts add up to the whole file, which the editor
// needs and a YAML decoder cannot provide. It stops once there are more than [MaxDocuments].
// isJSON says that the documents are JSON values with no markers between them.
func Split(file string, text []byte) (documents []*Document, isJSON bool) {
	values := splitJSON(text)
	if values == nil {
		return splitYAML(file, text), false
	}
	start := Position{file, 1, 1}
	for _, value := range values {
		documents = append(documents, &Document{Text: value, Start: start})
		start.Line, start.Column = advance(value, start.Line, start.Column)
	}
	return documents, true
}

// splitYAML starts each document at its own "---", or at the directives before that.
func splitYAML(file string, text []byte) (documents []*Document) {
	d, start, lineNumber := &Document{Start: Position{file, 1, 1}}, 0, 0
	// Directives can only come at the start, or after "...".
	inPrologue, hasDirectives, ended := true, false, false
	for offset, line := range Lines(text) {
		lineNumber++
		opens := hasMarker(line, "---")
		if (ended || opens && !hasDirectives) && offset > start && len(documents) < MaxDocuments {
			d.Text, documents = text[start:offset], append(documents, d)
			d, start = &Document{Start: Position{file, lineNumber, 1}}, offset
		}
		d.header.read(line)
		switch ended = hasMarker(line, "..."); {
		case opens || ended:
			inPrologue, hasDirectives = ended, false
		case inPrologue && !IsBlankOrComment(line):
			inPrologue, hasDirectives = line[0] == '%', line[0] == '%'
		}
	}
	if start < len(text) {
		d.Text, documents = text[start:], append(documents, d)
	}
	return documents
}

// header holds what a document's lines say of its apiVersion and kind, in that order.
type header struct {
	values [2]string
	counts [2]int
	// isUnclear says that some line could hold either key in another form.
	isUnclear bool
}

func (h *header) read(line []byte) {
	if len(line) == 0 || line[0] == ' ' {
		return
	}
	if strings.IndexByte(`"'?{[<&*!`, line[0]) >= 0 || hasMarker(line, "---") && !IsBlankOrComment(line[3:]) {
		h.isUnclear = true
	}
	key, value, _ := bytes.Cut(line, []byte(":"))
	if i := slices.Index([]string{"apiVersion", "kind"}, string(bytes.TrimRight(key, " \t"))); i >= 0 {
		value, _, _ = bytes.Cut(value, []byte(" #"))
		h.values[i] = string(bytes.Trim(value, " \t"))
		h.counts[i]++
	}
}

// PeekKind gives a document's kind without parsing it. Most of a provider's manifest is CRDs, and parsing those
// would dominate the run. It reports false unless apiVersion and kind each start exactly one line and are plain words.
func (d *Document) PeekKind() (apiVersion, kind string, ok bool) {
	h := d.header
	apiVersion, kind = h.values[0], h.values[1]
	return apiVersion, kind, !h.isUnclear && h.counts == [2]int{1, 1} && IsWord(apiVersion) && IsWord(kind)
}

var word = regexp.MustCompile(`^[A-Za-z][\w./-]*$`)

// IsWord reports whether text starts with a letter and has no punctuation that YAML reads.
func IsWord(text string) bool { return word.MatchString(text) }
