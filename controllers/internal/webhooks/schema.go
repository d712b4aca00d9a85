package webhooks

import (
	"context"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// precheck denies a GitOps tool's update that the CRD's schema is about to refuse.
// That refusal would be Invalid, on which Flux with force deletes the object. It
// changes nothing, and is a mutating webhook only because those are called first.
func (v *validator) precheck(_ context.Context, req admission.Request) (admission.Response, error) {
	next, _, err := decodeObjects[resource](req)
	if err != nil || (request{Request: req, next: next}).gitOpsManager() == "" {
		return admission.Allowed(""), err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(req.Object.Raw, &document); err != nil {
		return admission.Response{}, fmt.Errorf("decoding the %s: %w", req.Kind.Kind, err)
	}
	var refused providerflags.Findings
	in := planner.Input{Registry: v.reader.Empty().Registry} // It is judged as `capiflags check` would judge it alone.
	switch req.Kind.Kind {
	case v1alpha1.ProviderTuningKind:
		in.Tunings = []v1alpha1.ProviderTuning{{Spec: decodeSpec[v1alpha1.ProviderTuningSpec](&document, &refused)}}
	case v1alpha1.DefaultTuningKind:
		in.Defaults = []v1alpha1.DefaultTuning{{Spec: decodeSpec[v1alpha1.DefaultTuningSpec](&document, &refused)}}
	case v1alpha1.ProviderFlagSetKind:
		in.FlagSets = []v1alpha1.ProviderFlagSet{{Spec: decodeSpec[v1alpha1.ProviderFlagSetSpec](&document, &refused)}}
	}
	for _, f := range planner.Plan(in).Findings {
		// A value that could not be read is also missing from the spec.
		if f.Schema && !slices.ContainsFunc(refused, func(other providerflags.Finding) bool { return other.Field == f.Field }) {
			refused = append(refused, f.Finding)
		}
	}
	return respond(req, refused), nil
}

// decodeSpec returns what can be read of an object's spec, and adds the rest to refused.
func decodeSpec[Spec v1alpha1.ProviderTuningSpec | v1alpha1.DefaultTuningSpec | v1alpha1.ProviderFlagSetSpec](document *yaml.Node, refused *providerflags.Findings) Spec {
	var object struct {
		Spec Spec `json:"spec"`
	}
	for _, problem := range yamledit.DecodePart(document.Content[0], &object) {
		*refused = append(*refused, providerflags.Finding{
			Severity: providerflags.Error, Code: providerflags.CodeInvalidField, Field: problem.Field, Message: problem.Message,
		})
	}
	return object.Spec
}
