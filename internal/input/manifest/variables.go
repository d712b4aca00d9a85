package manifest

import (
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Variables are what a Flux Kustomization substitutes into the objects that it builds.
type Variables struct {
	// Values holds [Hidden] for a value that is encrypted.
	Values map[string]string
	// MayHaveMore says that a source of variables is not in the repository. MustHaveMore says that this source is
	// not optional, so it may also replace a variable's default.
	MayHaveMore, MustHaveMore bool
	// Doubted are the variables that a later source, which is out of reach, may set again.
	Doubted []string
	// FromSecret says that a value may be a Secret's.
	FromSecret bool
}

// WithoutDoubted returns a copy in which the values of the Doubted variables are hidden.
func (v *Variables) WithoutDoubted() *Variables {
	copied := *v
	copied.Values, copied.Doubted = maps.Clone(v.Values), nil
	for _, name := range v.Doubted {
		copied.Values[name] = Hidden
	}
	return &copied
}

// Substituted is an object after substitution.
type Substituted struct {
	Object

	// Unknown are the variables whose values are out of reach. They stay in the object as they are written.
	Unknown []string
	// Findings say why Flux would refuse the object.
	Findings []Finding
}

const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

// Substitute fills the variables into an object's keys and values as Flux does. A nil receiver changes nothing.
func (v *Variables) Substitute(o Object) Substituted {
	s := Substituted{Object: o}
	if v == nil || o.Text("metadata", "labels", substituteKey) == "disabled" ||
		o.Text("metadata", "annotations", substituteKey) == "disabled" {
		return s
	}
	s.Document = o.replace(func(scalar *yaml.Node, isKey bool) *yaml.Node {
		if scalar.Kind != yaml.ScalarNode || !strings.Contains(scalar.Value, "$") {
			return scalar
		}
		switch value := v.evaluate(&s, Document{scalar, o.locate}); {
		case value == scalar.Value:
			return scalar
		case isKey:
			return yamledit.String(value)
		default:
			return reparsed(scalar, value)
		}
	})
	s.FromSecret = o.FromSecret || v.FromSecret && s.Node != o.Node
	return s
}

// evaluate returns the text of a scalar after substitution, and records in s what it could not fill in.
func (v *Variables) evaluate(s *Substituted, scalar Document) string {
	unknown, unset, transformsUnknown := map[string]bool{}, "", false
	escaped := cmdline.ReplacePlaceholders(scalar.Text(), func(p cmdline.Placeholder) string {
		switch value, ok := v.Values[p.Name]; {
		case p.Text == Hidden:
		case value == Hidden || !ok && (v.MustHaveMore || v.MayHaveMore && !p.HasDefault):
			unknown[p.Name] = true
		default:
			if !ok && !p.HasDefault {
				unset = p.Name
			}
			return p.Text
		}
		return "$" + p.Text
	})
	result, err := envsubst.Eval(escaped, func(name string) (string, bool) {
		value, ok := v.Values[name]
		if value == Hidden || !ok && v.MustHaveMore {
			unknown[name], transformsUnknown = true, true
		}
		return value, true
	})
	s.Unknown = append(s.Unknown, slices.Sorted(maps.Keys(unknown))...)
	switch {
	case err != nil:
		s.Findings = append(s.Findings, Broken(scalar,
			"Flux cannot parse the ${...} here, so it applies nothing; correct it, or write $${ for the text ${"))
	case unset != "":
		s.Findings = append(s.Findings, Broken(scalar, "the variable %s has no value, so Flux leaves it empty or "+
			"applies nothing, depending on its version; set it in postBuild, or give it a default", text.Name(unset)))
	}
	if err != nil || transformsUnknown {
		return scalar.Text()
	}
	return result
}

// reparsed returns a scalar with a new value. Flux substitutes into YAML that it has printed without needless quotes,
// so even a quoted "${REPLICAS}" becomes a number.
func reparsed(scalar *yaml.Node, value string) *yaml.Node {
	printed, err := yaml.Marshal(scalar.Value)
	if err == nil && strings.TrimSuffix(string(printed), "\n") == scalar.Value {
		if parsed, err := yamledit.ParseValue("the value", []byte("value: "+value)); err == nil {
			return yamledit.Get(parsed, "value")
		}
	}
	changed := yamledit.String(value)
	changed.Style = scalar.Style
	return changed
}
