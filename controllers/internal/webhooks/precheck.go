package webhooks

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	"gopkg.in/yaml.v3"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// precheck keeps a CRD's schema from answering Invalid, on which Flux with force
// deletes the object. Only a mutating webhook is called before the schema is checked.
// It removes fields that have no value, and denies a GitOps tool's bad values itself.
func (v *validator) precheck(_ context.Context, req admission.Request) (admission.Response, error) {
	next, old, err := decodeObjects[resource](req)
	var document yaml.Node
	if err == nil {
		err = yaml.Unmarshal(req.Object.Raw, &document)
	}
	if err != nil {
		return admission.Response{}, fmt.Errorf("reading the object: %w", err)
	}
	object := document.Content[0]
	isFlagSet := req.Kind.Kind == v1alpha1.ProviderFlagSetKind
	isUnset := func(key string, value *yaml.Node) bool {
		// The schema wants a flag set's enums and names left out, and not empty.
		isEmpty := isFlagSet && key != "default" && value.Kind == yaml.ScalarNode && value.Value == ""
		return isEmpty || yamledit.IsNull(value)
	}
	var patches []jsonpatch.Operation
	for key, spec := range yamledit.Entries(object) {
		if key.Value == "spec" {
			patches = removeUnset("", key.Value, spec, isUnset)
		}
	}
	// In a map of flags or gates, a key with no value is a mistake that the patch would hide.
	mayHide := len(patches) > 0 && !isFlagSet
	if mayHide || old != nil && (request{req, next, old}).gitOpsManager() != "" {
		if refused, err := v.refusedBySchema(req, object); err != nil || len(refused) > 0 {
			return respond(req, refused), err
		}
	}
	return admission.Patched("", patches...), nil
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// removeUnset returns the patches that remove a field, or those within it. The API
// server drops nulls from most writes. Server-side apply keeps them, and turns a map
// into null when its last entry is removed.
func removeUnset(parent, key string, value *yaml.Node, isUnset func(string, *yaml.Node) bool) (patches []jsonpatch.Operation) {
	path := parent + "/" + pointerEscapes.Replace(key)
	switch {
	case isUnset(key, value):
		return []jsonpatch.Operation{jsonpatch.NewOperation("remove", path, nil)}
	case value.Kind == yaml.MappingNode:
		for key, field := range yamledit.Entries(value) {
			patches = append(patches, removeUnset(path, key.Value, field, isUnset)...)
		}
	case value.Kind == yaml.SequenceNode:
		for i, item := range value.Content {
			if item.Kind == yaml.MappingNode {
				patches = append(patches, removeUnset(path, strconv.Itoa(i), item, isUnset)...)
			}
		}
	}
	return patches
}

// refusedBySchema judges an object alone, as `capiflags check` would, and
// returns the findings that its CRD shares.
func (v *validator) refusedBySchema(req admission.Request, object *yaml.Node) (refused providerflags.Findings, err error) {
	in := planner.Input{Registry: v.reader.Empty().Registry}
	switch req.Kind.Kind {
	case v1alpha1.ProviderTuningKind:
		in.Tunings = []v1alpha1.ProviderTuning{{Spec: decodeSpec[v1alpha1.ProviderTuningSpec](object, &refused)}}
	case v1alpha1.DefaultTuningKind:
		in.Defaults = []v1alpha1.DefaultTuning{{Spec: decodeSpec[v1alpha1.DefaultTuningSpec](object, &refused)}}
	case v1alpha1.ProviderFlagSetKind:
		in.FlagSets = []v1alpha1.ProviderFlagSet{{Spec: decodeSpec[v1alpha1.ProviderFlagSetSpec](object, &refused)}}
	default:
		r, err := render.Resource(req.Object.Raw)
		if err != nil {
			return nil, err
		}
		in.Resources = []planner.Resource{r}
	}
	for _, f := range planner.Plan(in).Findings {
		// A value that could not be read is also missing from the spec.
		if f.Schema && !slices.ContainsFunc(refused, func(other providerflags.Finding) bool { return other.Field == f.Field }) {
			refused = append(refused, f.Finding)
		}
	}
	return refused, nil
}

// decodeSpec returns what can be read of an object's spec, and adds the rest to refused.
func decodeSpec[Spec v1alpha1.ProviderTuningSpec | v1alpha1.DefaultTuningSpec | v1alpha1.ProviderFlagSetSpec](node *yaml.Node, refused *providerflags.Findings) Spec {
	var object struct {
		Spec Spec `json:"spec"`
	}
	for _, problem := range yamledit.DecodePart(node, &object) {
		*refused = append(*refused, providerflags.Finding{
			Severity: providerflags.Error, Code: providerflags.CodeInvalidField, Field: problem.Field, Message: problem.Message,
		})
	}
	return object.Spec
}
