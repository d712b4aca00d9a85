package webhooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gomodules.xyz/jsonpatch/v2"
	"gopkg.in/yaml.v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// precheck keeps the API server from answering Invalid, on which Flux with force
// deletes the object. Only a mutating webhook is called before a CRD's schema is checked.
//
// It holds no copy of any schema. It repeats a GitOps tool's update as a dry run, so the
// verdict is that of the installed CRD, with its CEL rules and its ratcheting.
type precheck struct {
	dryRuns client.Writer
}

// unvalidated is an object whose spec may have any shape.
type unvalidated = withSpec[json.RawMessage]

func (p *precheck) handle(ctx context.Context, req admission.Request) (admission.Response, error) {
	next, old, err := decodeObjects[unvalidated](req)
	if err != nil || isOwnDryRun(req) {
		return admission.Allowed(""), err
	}
	isFlagSet := req.Kind.Kind == v1alpha1.ProviderFlagSetKind
	var patches []jsonpatch.Operation
	if spec := any(nil); json.Unmarshal(next.Spec, &spec) == nil {
		patches = removeUnset("", "spec", spec, isFlagSet)
	}
	if len(patches) > 0 && !isFlagSet {
		// In a map of flags or gates, a key with no value is a mistake that the patch would hide.
		if refused := unreadableFields(req.Kind.Kind, next.Spec); len(refused) > 0 {
			return respond(req, refused), nil
		}
	}
	response := admission.Patched("", patches...)
	if old == nil {
		return response, nil
	}
	if (request{req, &resource{Metadata: next.Metadata}, &resource{Metadata: old.Metadata}}).gitOpsManager() == "" {
		return response, nil
	}
	refused, err := p.invalidFields(ctx, req, next, patches)
	if err != nil {
		return response.WithWarnings(reportUnchecked(ctx, err)), nil
	}
	if len(refused) > 0 {
		return respond(req, refused), nil
	}
	return response, nil
}

// isOwnDryRun reports whether a request is the precheck's own, which the webhooks need not validate.
// Any client can pose as that, but a dry run stores nothing.
func isOwnDryRun(req admission.Request) bool {
	return ptr.Deref(req.DryRun, false) && fieldManagerOf(req) == lookup.FieldManager
}

// invalidFields returns the fields for which the API server would answer an update with Invalid.
func (p *precheck) invalidFields(
	ctx context.Context, req admission.Request, next *unvalidated, removals []jsonpatch.Operation,
) (translate.Findings, error) {
	// Unlike an update, a patch cannot conflict with a controller that writes the status meanwhile.
	patch, err := json.Marshal(slices.Concat([]jsonpatch.Operation{
		jsonpatch.NewOperation("add", "/metadata/labels", next.Metadata.Labels),
		jsonpatch.NewOperation("add", "/metadata/annotations", next.Metadata.Annotations),
		jsonpatch.NewOperation("add", "/metadata/finalizers", next.Metadata.Finalizers),
		jsonpatch.NewOperation("add", "/metadata/ownerReferences", next.Metadata.OwnerReferences),
		jsonpatch.NewOperation("add", "/spec", next.Spec),
	}, removals))
	if err != nil {
		return nil, fmt.Errorf("encoding the dry run: %w", err)
	}
	object := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: req.Namespace, Name: req.Name}}
	object.SetGroupVersionKind(schema.GroupVersionKind(req.Kind))
	ctx, cancel := context.WithTimeout(ctx, readBudget(ctx))
	defer cancel()
	err = p.dryRuns.Patch(ctx, object, client.RawPatch(types.JSONPatchType, patch), client.DryRunAll)
	if err == nil {
		return nil, nil
	}
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || status.ErrStatus.Details == nil || len(status.ErrStatus.Details.Causes) == 0 {
		return nil, fmt.Errorf("trying the update as a dry run: %w", lookup.WithoutMessage(err))
	}
	// An admission policy names the resource where validation names the kind. A policy runs
	// after the schema has passed, and it may object only to who sent the dry run.
	details := status.ErrStatus.Details
	if !apierrors.IsInvalid(err) || details.Kind != req.Kind.Kind {
		return nil, nil
	}
	var refused translate.Findings
	for _, cause := range details.Causes {
		// The API server writes <nil> for the path of the object's root.
		refused = append(refused, invalidField(strings.TrimPrefix(cause.Field, "<nil>"), cause.Message))
	}
	return refused, nil
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// removeUnset returns the patches that remove a JSON field that has no value, or such fields within it.
// The API server drops nulls from most writes. Server-side apply keeps them, and turns a map
// into null when its last entry is removed.
func removeUnset(parent, key string, value any, isFlagSet bool) (patches []jsonpatch.Operation) {
	path := parent + "/" + pointerEscapes.Replace(key)
	// The schema wants a flag set's enums and names left out, and not empty.
	if value == nil || isFlagSet && key != "default" && value == "" {
		return []jsonpatch.Operation{jsonpatch.NewOperation("remove", path, nil)}
	}
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			patches = append(patches, removeUnset(path, key, field, isFlagSet)...)
		}
	case []any:
		for i, item := range value {
			if _, isObject := item.(map[string]any); isObject {
				patches = append(patches, removeUnset(path, strconv.Itoa(i), item, isFlagSet)...)
			}
		}
	}
	return patches
}

// unreadableFields returns the fields of a spec that `capiflags check` could not read either.
func unreadableFields(kind string, spec []byte) (refused translate.Findings) {
	var document yaml.Node
	if yaml.Unmarshal(spec, &document) != nil {
		return nil // The validating webhook reports an object that cannot be parsed.
	}
	var problems []yamledit.Problem
	switch root := document.Content[0]; kind {
	case v1alpha1.ProviderTuningKind:
		problems = yamledit.DecodePart(root, &v1alpha1.ProviderTuningSpec{})
	case v1alpha1.DefaultTuningKind:
		problems = yamledit.DecodePart(root, &v1alpha1.DefaultTuningSpec{})
	default:
		problems = yamledit.DecodePart(root, &operator.Spec{})
	}
	for _, problem := range problems {
		refused = append(refused, invalidField(strings.TrimSuffix("spec."+problem.Field, "."), problem.Message))
	}
	return refused
}

func invalidField(field, message string) translate.Finding {
	return translate.Finding{
		Severity: translate.Error, Code: translate.CodeInvalidField, Field: field, Message: message,
	}
}
