package yamledit

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// Fault says what kind of [Problem] a field has.
type Fault int

// The kinds of problem.
const (
	// Invalid is a value that could not be read, or a key given twice.
	Invalid Fault = iota
	// Unknown is a field that the type lacks.
	Unknown
	// Loose is a value that was understood, but that kubectl or an API server
	// would read differently or refuse.
	Loose
)

// Problem describes a mistake in one field.
type Problem struct {
	Fault   Fault
	Node    *yaml.Node
	Field   string
	Message string
	// Nearest is the known field that an [Unknown] field is probably a misspelling of, if any.
	Nearest string
	// Parents are the known fields above an [Unknown] field, the outermost first, without map keys and indexes.
	Parents []string
}

// Scalar is the text of any scalar, for a field that may hold a ${VAR} in
// place of its number or boolean.
type Scalar string

// Decode fills a struct by its json tags, and returns every problem with its
// place. A field of type *yaml.Node takes the node as it is. The libraries do not do this job: sigs.k8s.io/yaml
// loses positions, and yaml.v3 ignores json tags and does not read values as kubectl does.
func Decode[T any](node *yaml.Node, into *T) []Problem {
	var d decoder
	d.decode(node, reflect.ValueOf(into).Elem(), "")
	return d.problems
}

// DecodePart is [Decode] for a struct that covers only a part of the object. It
// returns only the [Invalid] problems.
func DecodePart[T any](node *yaml.Node, into *T) []Problem {
	d := decoder{onlyInvalid: true}
	d.decode(node, reflect.ValueOf(into).Elem(), "")
	return d.problems
}

// OverriddenByMerge returns the fields of T whose values kubectl overrides with a later << merge.
func OverriddenByMerge[T any](node *yaml.Node) []Problem {
	d := decoder{onlyInvalid: true}
	d.decode(node, reflect.ValueOf(new(T)).Elem(), "")
	return d.merges
}

// maxProblems bounds the time and the output for a file that is full of mistakes.
const maxProblems = 100

// schemaDuration is the pattern that our CRDs require of a duration. Go's parser
// also accepts a sign and a bare fraction, such as +5m and .5h.
var schemaDuration = regexp.MustCompile(`^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$`)

type decoder struct {
	problems []Problem
	// merges are the fields that a later << overrides. They are recorded even with onlyInvalid.
	merges []Problem
	// onlyInvalid is set for a type that covers only a part of the object.
	onlyInvalid bool
	// parents are the struct fields that lead to the value being decoded.
	parents []string
}

// wants reports whether a problem of this kind would be recorded.
func (d *decoder) wants(fault Fault) bool {
	if fault == Invalid {
		return len(d.problems) < 2*maxProblems
	}
	return !d.onlyInvalid && len(d.problems) < maxProblems
}

func (d *decoder) report(fault Fault, node *yaml.Node, field, message string) {
	if d.wants(fault) {
		d.problems = append(d.problems, Problem{Fault: fault, Node: node, Field: field, Message: message})
	}
}

func (d *decoder) mismatch(node *yaml.Node, field, wanted string) bool {
	found := map[yaml.Kind]string{yaml.MappingNode: "a mapping", yaml.SequenceNode: "a list"}[node.Kind]
	switch {
	case IsNull(node):
		found = "an empty value"
	case found == "":
		found = text.Quote(node.Value)
	}
	fix := "write " + wanted
	if strings.Contains(node.Value, "${") {
		fix = "fill the variable in with --substitute, or " + fix
	}
	d.report(Invalid, node, field, found+" does not belong here; "+fix)
	return false
}

// decode reports whether it filled the value.
func (d *decoder) decode(node *yaml.Node, v reflect.Value, field string) bool {
	if IsNull(node) {
		return false
	}
	switch target := v.Addr().Interface().(type) {
	case **yaml.Node:
		*target = node
		return true
	case *metav1.Duration:
		duration, err := time.ParseDuration(node.Value)
		target.Duration = duration
		valid := err == nil && utf8.RuneCountInString(node.Value) <= 32 && schemaDuration.MatchString(node.Value)
		return valid || d.mismatch(node, field, "a duration with a unit, such as 30s, 10m or 24h")
	case json.Unmarshaler:
		err := target.UnmarshalJSON(d.kubectlJSON(node, field))
		return err == nil || d.mismatch(node, field, "a valid "+v.Type().Name())
	}
	switch v.Kind() {
	case reflect.Pointer:
		element := reflect.New(v.Type().Elem())
		if !d.decode(node, element.Elem(), field) {
			return false
		}
		v.Set(element)
		return true
	case reflect.Struct, reflect.Map:
		if node.Kind != yaml.MappingNode {
			return d.mismatch(node, field, "a mapping of keys and values")
		}
		return d.decodeMapping(node, v, field)
	case reflect.Slice:
		return node.Kind == yaml.SequenceNode && d.decodeSequence(node, v, field) || d.mismatch(node, field, "a list")
	default:
		return d.decodeScalar(node, v, field)
	}
}

// kubectlJSON returns the JSON that kubectl would send for a node. It reports an unquoted word or number that
// kubectl would change on the way.
func (d *decoder) kubectlJSON(node *yaml.Node, field string) []byte {
	var sent []byte
	var number any // The library picks the type that holds it exactly.
	if b, ok := Bool(node.Value); ok && node.Style == 0 && node.Tag != "!!bool" {
		sent = strconv.AppendBool(nil, b)
	} else if (node.Tag == "!!int" || node.Tag == "!!float") && node.Decode(&number) == nil {
		sent, _ = json.Marshal(number) // Only infinity and NaN fail, and they stay text.
	}
	if sent == nil {
		return JSON(node)
	}
	if string(sent) != strings.TrimSuffix(node.Value, ".0") {
		const format = "%.100s is read as %s, as kubectl does; write %[2]s, or quote it to keep the text"
		d.report(Loose, node, field, fmt.Sprintf(format, node.Value, sent))
	}
	return sent
}

func (d *decoder) decodeSequence(node *yaml.Node, v reflect.Value, field string) bool {
	v.Set(reflect.MakeSlice(v.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		itemField := field + "[" + strconv.Itoa(i) + "]"
		if IsNull(item) {
			d.mismatch(item, itemField, "a value, or remove the item")
		}
		d.decode(item, v.Index(i), itemField)
	}
	return true
}

func (d *decoder) decodeMapping(node *yaml.Node, v reflect.Value, parent string) bool {
	var fields map[string][]int
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMap(v.Type()))
	} else {
		fields = fieldsOf(v.Type())
	}
	seen := map[string]bool{}
	for key, value := range Entries(node) {
		name := key.Value
		if fields != nil && fields[name] == nil && !d.wants(Unknown) {
			continue
		}
		field := parent + "[" + text.Name(name) + "]"
		if fields != nil && stream.IsWord(name) {
			field = strings.TrimPrefix(parent+"."+name, ".")
		}
		if merge := stream.OverridingMerge(key, value); merge != nil {
			const message = "kubectl lets the << below it override this value, and other tools do not; move the << up"
			d.report(Loose, merge, field, message)
			d.merges = append(d.merges, Problem{Fault: Loose, Node: merge, Field: field, Message: message})
		}
		switch {
		case fields != nil && fields[name] == nil:
			names := slices.Sorted(maps.Keys(fields))
			message := "is no field here; " + text.Choice(name, names)
			d.problems = append(d.problems,
				Problem{Unknown, key, field, message, text.Nearest(name, names), slices.Clone(d.parents)})
		case seen[name]:
			d.report(Invalid, key, field, "is given twice; remove one of them")
		case fields != nil:
			d.parents = append(d.parents, name)
			d.decode(value, v.FieldByIndex(fields[name]), field)
			d.parents = d.parents[:len(d.parents)-1]
		default:
			d.decodeEntry(key, value, v, field)
		}
		seen[name] = true
	}
	return true
}

func (d *decoder) decodeEntry(key, value *yaml.Node, m reflect.Value, field string) {
	element := reflect.New(m.Type().Elem()).Elem()
	if IsNull(value) {
		_, takesAny := element.Addr().Interface().(json.Unmarshaler)
		if takesAny || element.Kind() != reflect.Struct {
			d.report(Invalid, key, field, "has no value; give it one, or remove the key")
		}
	}
	if d.decode(value, element, field) {
		m.SetMapIndex(reflect.ValueOf(key.Value), element)
	}
}

// fieldsByType holds the results of [fieldsOf].
var fieldsByType sync.Map

// fieldsOf maps a struct's json names to its fields, those of inlined structs included. Do not modify the map.
func fieldsOf(t reflect.Type) map[string][]int {
	if fields, ok := fieldsByType.Load(t); ok {
		return fields.(map[string][]int)
	}
	fields := map[string][]int{}
	for f := range t.Fields() {
		switch name, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case name == "" && f.Anonymous:
			for inner, index := range fieldsOf(f.Type) {
				fields[inner] = slices.Concat(f.Index, index)
			}
		case name != "" && name != "-":
			fields[name] = f.Index
		}
	}
	fieldsByType.Store(t, fields)
	return fields
}

// Bool reads a boolean in any of YAML's spellings.
func Bool(text string) (value, ok bool) { return stream.Bool(text) }

func (d *decoder) decodeScalar(node *yaml.Node, v reflect.Value, field string) bool {
	number, err := strconv.ParseFloat(node.Value, 64)
	if n, intErr := strconv.ParseInt(node.Value, 0, 64); intErr == nil {
		number, err = float64(n), nil
	}
	switch v.Kind() {
	case reflect.String:
		if node.Kind != yaml.ScalarNode {
			return d.mismatch(node, field, "a single value")
		}
		_, isScalar := v.Interface().(Scalar)
		if !isScalar && (node.Tag == "!!int" || node.Tag == "!!float" || node.Tag == "!!bool") {
			d.report(Loose, node, field, fmt.Sprintf("an API server wants a string here; write %q", node.Value))
		}
		v.SetString(node.Value)
		return true
	case reflect.Bool:
		b, ok := Bool(node.Value)
		if !ok {
			return d.mismatch(node, field, "true or false")
		}
		v.SetBool(b)
	case reflect.Float64:
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			return d.mismatch(node, field, "a number")
		}
		v.SetFloat(number)
	default:
		if err != nil || number != math.Trunc(number) {
			return d.mismatch(node, field, "a whole number")
		}
		if math.Abs(number) >= math.MaxInt64 || v.OverflowInt(int64(number)) {
			return d.mismatch(node, field, "a smaller number")
		}
		v.SetInt(int64(number))
	}
	if node.Style != 0 {
		d.report(Loose, node, field, "an API server wants no quotes here; write "+node.Value)
	}
	return true
}
