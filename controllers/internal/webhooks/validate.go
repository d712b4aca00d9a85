package webhooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/controllers/internal/tuning"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags"
)

// maxRejections bounds the errors that one denial lists.
const maxRejections = 100

// validator gathers an edit of a resource for the planner, and presents its verdict.
type validator struct {
	reader lookup.Reader
}

// resource is what all the validated kinds have in common.
type resource struct {
	Metadata metav1.ObjectMeta          `json:"metadata"`
	Spec     map[string]json.RawMessage `json:"spec"`
}

// request is an admission request with its objects. old is nil on a create.
type request struct {
	admission.Request

	next, old *resource
}

func (v *validator) review(gather func(context.Context, request) (planner.Edit, error)) handler {
	return func(ctx context.Context, req admission.Request) (admission.Response, error) {
		next, old, err := decodeObjects[resource](req)
		// Denying these would keep a stored resource from being annotated or deleted.
		if err != nil || old != nil && (next.Metadata.DeletionTimestamp != nil || reflect.DeepEqual(next.Spec, old.Spec)) {
			return admission.Allowed(""), err
		}
		ctx, cancel := context.WithTimeout(ctx, readBudget(ctx))
		defer cancel()
		r := request{req, next, old}
		edit, err := gather(ctx, r)
		if err != nil {
			return admission.Response{}, err
		}
		edit.Preview = ptr.Deref(req.DryRun, false) && r.gitOpsManager() != ""
		return respond(req, planner.Admit(edit)), nil
	}
}

func (v *validator) tuningEdit(ctx context.Context, req request) (planner.Edit, error) {
	edit := planner.Edit{Subject: providerflags.SubjectTuning}
	next, old, err := decodeObjects[v1alpha1.ProviderTuning](req.Request)
	if err == nil {
		edit.After, err = v.reader.ForTuning(ctx, next)
	}
	if err == nil && req.gitOpsManager() != "" {
		edit.Admits, err = v.releasesInReach(ctx, req, edit.After)
	}
	if err == nil {
		err = v.reader.AddGatePeers(ctx, &edit.After, next.Spec.Provider)
	}
	if err == nil && old != nil {
		edit.Before = new(edit.After)
		edit.Before.Tunings = lookup.WithFirst(edit.After.Tunings, old)
	}
	return edit, err
}

func (v *validator) flagSetEdit(ctx context.Context, req request) (planner.Edit, error) {
	edit := planner.Edit{Subject: providerflags.SubjectFlagSet}
	next, old, err := decodeObjects[v1alpha1.ProviderFlagSet](req.Request)
	if err != nil {
		return edit, err
	}
	edit.After, err = v.reader.ForFlagSets(ctx, req.Namespace)
	if edit.After.FlagSets = lookup.WithFirst(edit.After.FlagSets, next); old != nil {
		edit.Before = new(edit.After)
		edit.Before.FlagSets = lookup.WithFirst(edit.After.FlagSets, old)
	}
	return edit, err
}

func (v *validator) defaultsEdit(ctx context.Context, req request) (planner.Edit, error) {
	edit := planner.Edit{Subject: providerflags.SubjectDefaults}
	next, old, err := decodeObjects[v1alpha1.DefaultTuning](req.Request)
	if err != nil {
		return edit, err
	}
	// Flux stores a DefaultTuning before the flag sets of its commit.
	if req.gitOpsManager() != "" {
		edit.Admits = planner.FutureReleases
	}
	stored, err := v.reader.Defaults(ctx)
	if err == nil {
		edit.After, err = v.reader.ForDefaults(ctx, lookup.WithFirst(stored, next))
	}
	if old != nil {
		edit.Before = new(edit.After)
		edit.Before.Defaults = lookup.WithFirst(stored, old)
	}
	return edit, err
}

func (v *validator) providerEdit(ctx context.Context, req request) (planner.Edit, error) {
	edit := planner.Edit{Subject: providerflags.SubjectResource}
	next, err := render.Resource(req.Object.Raw)
	var old planner.Resource
	if err == nil && req.old != nil {
		old, err = render.Resource(req.OldObject.Raw)
	}
	if err == nil {
		edit.After, err = v.reader.ForProvider(ctx, req.Namespace, next.Provider)
	}
	if err == nil {
		edit.After.Operator, err = v.reader.OperatorVersion(ctx)
		err = errors.Join(err, v.reader.AddGatePeers(ctx, &edit.After, next.Provider))
	}
	next.Previous, next.WarnOnly = old.Resource, next.WarnOnly || req.looksAutomatic()
	if edit.After.Resources = []planner.Resource{next}; req.old != nil {
		edit.Before = new(edit.After)
		edit.Before.Resources = []planner.Resource{old}
	}
	return edit, err
}

func respond(req admission.Request, findings providerflags.Findings) admission.Response {
	var rejected, others providerflags.Findings
	for _, f := range findings {
		if f.Severity == providerflags.Error {
			rejected = append(rejected, f)
		} else {
			others = append(others, f)
		}
	}
	if len(rejected) == 0 {
		return admission.Allowed("").WithWarnings(tuning.Warnings(others)...)
	}
	rejections.WithLabelValues(req.Kind.Kind).Inc()
	details := &metav1.StatusDetails{Group: req.Kind.Group, Kind: req.Kind.Kind, Name: req.Name}
	var lines []string
	for _, f := range rejected[:min(len(rejected), maxRejections)] {
		details.Causes = append(details.Causes, metav1.StatusCause{
			Type: metav1.CauseTypeFieldValueInvalid, Field: text.Clip(f.Field, tuning.MaxName), Message: text.Clip(f.Message, tuning.MaxMessage),
		})
		lines = append(lines, text.Clip(f.String(), tuning.MaxName+tuning.MaxMessage))
	}
	if more := len(rejected) - maxRejections; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	// The denial must stay Forbidden. Flux with force takes Invalid for an
	// immutable field, and deletes the object.
	response := admission.Denied(strings.Join(lines, "\n"))
	response.Result.Details = details
	return response.WithWarnings(tuning.Warnings(others)...)
}
