package parity

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type crdSchema = apiextensionsv1.JSONSchemaProps

// mutant is a value for a schema that differs from a valid one in a single place.
type mutant struct {
	// change names the place and what stands there.
	change string
	value  any
}

func (m mutant) isNull() bool { return strings.HasSuffix(m.change, "= <nil>") }

// isNullEntry reports whether a map has a key with no value. capiflags refuses that on purpose.
func (m mutant) isNullEntry() bool { return strings.HasSuffix(m.change, "[key] = <nil>") }

// sample returns a small value of a schema's type that has its required fields.
func sample(s *crdSchema) any {
	switch {
	case len(s.Enum) > 0:
		return strings.Trim(string(s.Enum[0].Raw), `"`)
	case s.Type == "object":
		object := map[string]any{}
		for _, name := range s.Required {
			object[name] = sample(new(s.Properties[name]))
		}
		return object
	case s.Type == "array":
		return []any{sample(s.Items.Schema)}
	case s.Type == "boolean":
		return true
	case s.Type == "string":
		return "5s"
	}
	return int64(1)
}

// mutants returns, for a schema and for each field within it, a valid value, values of every other
// type, values on both sides of each bound, and the objects that lack a required field.
func mutants(s *crdSchema, path string) (all []mutant) {
	for _, value := range candidates(s) {
		all = append(all, mutant{fmt.Sprintf("%s = %.60s", path, fmt.Sprintf("%#v", value)), value})
	}
	within := func(child *crdSchema, childPath string, wrap func(any) any) {
		for _, m := range mutants(child, childPath) {
			all = append(all, mutant{m.change, wrap(m.value)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		within(new(s.Properties[name]), path+"."+name, func(value any) any {
			object := sample(s).(map[string]any)
			object[name] = value
			return object
		})
	}
	if s.Items != nil {
		within(s.Items.Schema, path+"[0]", func(value any) any { return []any{value} })
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		within(s.AdditionalProperties.Schema, path+"[key]", func(value any) any { return map[string]any{"key": value} })
	}
	for _, name := range s.Required {
		object := sample(s).(map[string]any)
		delete(object, name)
		all = append(all, mutant{path + " without " + name, object})
	}
	// The CEL rules on objects say which fields may stand together, so each pair is tried.
	for a := range s.Properties {
		for b := range s.Properties {
			if a < b && (len(s.XValidations) > 0 || s.MaxProperties != nil) {
				object := sample(s).(map[string]any)
				object[a], object[b] = sample(new(s.Properties[a])), sample(new(s.Properties[b]))
				all = append(all, mutant{fmt.Sprintf("%s with %s and %s", path, a, b), object})
			}
		}
	}
	return all
}

func candidates(s *crdSchema) []any {
	values := []any{sample(s), nil}
	switch s.Type {
	case "object":
		values = append(values, map[string]any{}, []any{}, "text")
	case "array":
		values = append(values, []any{}, map[string]any{}, "text", slices.Repeat(sample(s).([]any), 2))
	case "string":
		values = append(values, "", "v1.2.3", "a:b", int64(1), true, []any{})
	case "boolean":
		values = append(values, false, "true", int64(1), []any{})
	default:
		values = append(values, int64(0), int64(-1), int64(math.MaxInt32+1), 0.5, true, []any{})
		values = append(values, "1", "0.5", "1Gi", "1GB", "1e3")
	}
	for _, bound := range []*float64{s.Minimum, s.Maximum} {
		if bound != nil {
			values = append(values, int64(*bound)-1, int64(*bound), int64(*bound)+1)
		}
	}
	if s.MaxLength != nil {
		values = append(values, strings.Repeat("a", int(*s.MaxLength)), strings.Repeat("a", int(*s.MaxLength)+1))
	}
	if s.MaxItems != nil {
		values = append(values, slices.Repeat(sample(s).([]any), int(*s.MaxItems)+1))
	}
	if s.MaxProperties != nil && s.AdditionalProperties != nil {
		entries := map[string]any{}
		for i := range *s.MaxProperties + 1 {
			entries[fmt.Sprint("key", i)] = sample(s.AdditionalProperties.Schema)
		}
		values = append(values, entries)
	}
	return values
}
