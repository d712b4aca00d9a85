package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// document is one YAML document or JSON value.
type document struct {
	file *File
	text []byte
	// line and column are where text starts in the file.
	line, column int

	// raw is the document as written, and root is it with aliases and merges
	// resolved. Both are nil for one that is empty or was passed over.
	raw, root *yaml.Node
	// resolved maps the raw nodes that hold an alias or a merge to their
	// counterparts under root. The rest are their own.
	resolved map[*yaml.Node]*yaml.Node
	objects  map[*yaml.Node]*Object
	isJSON   bool
	edited   bool
}

func (d *document) position(line, column int) Position {
	if line == 1 {
		column += d.column - 1
	}
	return Position{d.file.Name, d.line + line - 1, column}
}

func (d *document) errorAt(line, column int, message string) error {
	return &Error{d.position(line, column), message}
}

func (r *Reader) parseDocument(d *document) error {
	if r.Wanted != nil && !d.file.jsonStream {
		if apiVersion, kind, ok := peek(d.text); ok && !isList(kind) && !r.Wanted(apiVersion, kind) {
			return nil
		}
	}
	if isEmpty(d.text) {
		return nil
	}
	if r.nodes+nodeBound(d.text) > maxNodes {
		return d.errorAt(1, 1, fmt.Sprintf("the input has more than %d values to parse; split it, or write lists as separate documents", maxNodes))
	}
	if err := d.parse(); err != nil || d.raw == nil {
		return err
	}
	resolver := resolver{document: d, sizes: map[*yaml.Node]int{}}
	var err error
	if d.root, _, err = resolver.resolve(d.raw, 0); err != nil {
		return err
	}
	r.nodes += resolver.written + resolver.aliased
	if again := repeated(d.root, "kind"); again != nil {
		return d.errorAt(again.Line, again.Column, `"kind" is given twice; put a line with --- between the two objects`)
	}
	d.objects = map[*yaml.Node]*Object{}
	d.collect(d.root, "", "", r.Wanted)
	if config := Get(d.root, "functionConfig"); config != nil && Text(d.root, "kind") == ResourceListKind {
		d.collect(config, "", "", r.Wanted)
	}
	return nil
}

// isEmpty reports whether a document has only markers and comments.
func isEmpty(text []byte) bool {
	for _, line := range lines(text) {
		if isMarker(line, "---") || isMarker(line, "...") {
			line = line[3:]
		}
		if !isBlankOrComment(line) {
			return false
		}
	}
	return true
}

// nodeBound overestimates how many nodes a document holds, from the
// punctuation that each needs.
func nodeBound(text []byte) int {
	if len(text) < maxNodes/100 {
		return 0
	}
	bound := 0
	for i, c := range text {
		indicator := i+1 == len(text) || text[i+1] <= ' ' || text[i+1] >= 0x80
		switch {
		case c == ':' && (indicator || i > 0 && (text[i-1] == '"' || text[i-1] == '\'')), c == '?', c == '{':
			bound += 2
		case c == '-' && indicator, c == ',', c == '[':
			bound++
		}
	}
	return bound
}

var yamlPlace = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

func (d *document) parse() error {
	// A JSON value may also stand between YAML's markers.
	body := d.text
	if end, _ := lineEnd(body, 0); isMarker(body[:end], "---") {
		body = body[3:]
	}
	if values := splitJSON(body); values != nil && jsonValueEnd(body) >= len(bytes.TrimRight(body, " \t\r\n")) {
		d.isJSON = true
		return d.parseJSON(len(d.text) - len(body))
	}

	decoder := yaml.NewDecoder(bytes.NewReader(d.text))
	var first, second yaml.Node
	err := decoder.Decode(&first)
	if err == nil {
		d.raw = first.Content[0]
		if err = decoder.Decode(&second); err == nil {
			return d.errorAt(second.Line, second.Column, `a directive must follow "..."; add that line, or remove the directive`)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return d.syntaxError(err)
}

// pasteHint is something that often breaks a file, and what to do about it.
type pasteHint struct {
	text []byte
	fix  string
}

var pasteHints = []pasteHint{
	{[]byte("\u00a0"), "replace the no-break space with a plain one"},
	{[]byte("```"), "remove the Markdown fence"},
	{[]byte("{{"), "if this is a template, render it first"},
}

// syntaxError places one of the parser's errors, which name only a line.
func (d *document) syntaxError(err error) error {
	line, cause := 1, err.Error()
	if match := yamlPlace.FindStringSubmatch(cause); match != nil {
		cause = cause[len(match[0]):]
		if n, err := strconv.Atoi(match[1]); err == nil {
			line = n
		}
	}
	column, number, fix := 1, 0, "check the indentation, quotes and brackets from here on"
	anchor, isAlias := strings.CutPrefix(strings.TrimSuffix(cause, "' referenced"), "unknown anchor '")
	for _, text := range lines(d.text) {
		number++
		indent := len(text) - len(bytes.TrimLeft(text, " \t"))
		if at := bytes.Index(text, []byte("*"+anchor)); isAlias && at >= 0 {
			line, column, fix = number, at+1, "define the anchor earlier in the same document"
			break
		}
		if hint := slices.IndexFunc(pasteHints, func(h pasteHint) bool { return bytes.Contains(text, h.text) }); hint >= 0 && number <= line+1 && number >= line-1 {
			before, _, _ := bytes.Cut(text, pasteHints[hint].text)
			line, column, fix = number, utf8.RuneCount(before)+1, pasteHints[hint].fix
			break
		}
		if number == line {
			column = indent + 1
		}
		if tab := bytes.IndexByte(text[:indent], '\t'); tab >= 0 && (number == line || number == line+1) {
			line, column, fix = number, tab+1, "indent with spaces, not tabs"
			break
		}
	}
	return d.errorAt(line, column, fmt.Sprintf("not valid YAML or JSON (%s); %s", strconv.Quote(cause), fix))
}

// ResourceListKind is what kustomize hands a function. Its functionConfig is
// read as one more object.
const ResourceListKind = "ResourceList"

func isList(kind string) bool { return strings.HasSuffix(kind, "List") }

// items returns the sequence of objects that a node holds, or nil.
func items(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.MappingNode && isList(Text(node, "kind")) {
		node = Get(node, "items")
	}
	if node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return node
}

// collect finds the objects under a node. The items of a typed list, as an API
// server returns it, take their kind from the list.
func (d *document) collect(node *yaml.Node, apiVersion, kind string, wanted func(apiVersion, kind string) bool) {
	if list := items(node); list != nil {
		for _, item := range list.Content {
			d.collect(item, Text(node, "apiVersion"), strings.TrimSuffix(Text(node, "kind"), "List"), wanted)
		}
		return
	}
	if own := Text(node, "kind"); own != "" || kind == "" {
		apiVersion, kind = Text(node, "apiVersion"), own
	}
	if node.Kind != yaml.MappingNode || d.objects[node] != nil || wanted != nil && !wanted(apiVersion, kind) {
		return
	}
	object := &Object{Node: node, APIVersion: apiVersion, Kind: kind, document: d}
	d.objects[node] = object
	d.file.Objects = append(d.file.Objects, object)
}
