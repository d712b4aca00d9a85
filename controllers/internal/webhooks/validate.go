package webhooks

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

// validator gathers an edit of a resource for the planner, and presents its verdict.
type validator struct {
	reader lookup.Reader
}

// withSpec is what all the validated kinds have in common.
type withSpec[Spec any] struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     Spec              `json:"spec"`
}

// resource is an object of any validated kind.
type resource = withSpec[map[string]json.RawMessage]

// request is an admission request with its objects. old is nil on a create.
type request struct {
	admission.Request

	next, old *resource
}

// leavesSettings reports whether an update keeps the spec or belongs to a deletion. Denying such an update would keep
// a stored resource from being annotated or deleted.
func (req request) leavesSettings() bool {
	if req.old == nil {
		return false
	}
	return req.next.Metadata.DeletionTimestamp != nil || reflect.DeepEqual(req.next.Spec, req.old.Spec)
}

func (v *validator) review(gather func(context.Context, request) (planner.Edit, error)) handler {
	return func(ctx context.Context, req admission.Request) (admission.Response, error) {
		if isOwnDryRun(req) {
			return admission.Allowed(""), nil
		}
		next, old, err := decodeObjects[resource](req)
		r := request{req, next, old}
		if err != nil || r.leavesSettings() {
			return admission.Allowed(""), err
		}
		ctx, cancel := context.WithTimeout(ctx, readBudget(ctx))
		defer cancel()
		edit, err := gather(ctx, r)
		if err != nil {
			return admission.Response{}, err
		}
		edit.Writer, edit.DryRun = r.writer(edit.Subject), ptr.Deref(req.DryRun, false)
		return respond(req, planner.Admit(edit)), nil
	}
}

func (v *validator) tuningEdit(ctx context.Context, req request) (planner.Edit, error) {
	edit := planner.Edit{Subject: translate.SubjectTuning}
	next, old, err := decodeObjects[v1alpha1.ProviderTuning](req.Request)
	if err == nil {
		edit.After, err = v.reader.ForTuning(ctx, next)
	}
	if err == nil && req.gitOpsManager() != "" {
		edit.Upgraders, err = v.upgraders(ctx, req, edit.After.Deployments)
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

// upgraders reads the Deployments again, because the cache keeps no managedFields.
func (v *validator) upgraders(
	ctx context.Context, req request, candidates []planner.Deployment,
) (upgraders []planner.Upgrader, _ error) {
	const maxReads = 4 // A tuning that fits more Deployments applies to none of them.
	for _, candidate := range candidates[:min(len(candidates), maxReads)] {
		var d appsv1.Deployment
		key := client.ObjectKey{Namespace: candidate.Namespace, Name: candidate.Workload.Name}
		if err := v.reader.API.Get(ctx, key, &d); err == nil {
			upgraders = append(upgraders, req.upgraderOf(&d))
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("reading a Deployment: %w", err)
		}
	}
	return upgraders, nil
}

func (v *validator) flagSetEdit(ctx context.Context, req request) (planner.Edit, error) {
	edit := planner.Edit{Subject: translate.SubjectFlagSet}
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
	edit := planner.Edit{Subject: translate.SubjectDefaults}
	next, old, err := decodeObjects[v1alpha1.DefaultTuning](req.Request)
	if err != nil {
		return edit, err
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
	edit := planner.Edit{Subject: translate.SubjectResource}
	next, err := planner.DecodeResource(req.Object.Raw)
	var old planner.Resource
	if err == nil && req.old != nil {
		old, err = planner.DecodeResource(req.OldObject.Raw)
	}
	if err == nil {
		edit.After, err = v.reader.ForProvider(ctx, req.Namespace, next.Provider)
	}
	if err == nil {
		edit.After.Operator, err = v.reader.OperatorVersion(ctx)
		err = errors.Join(err,
			v.reader.AddGatePeers(ctx, &edit.After, next.Provider), v.reader.AddCore(ctx, &edit.After))
	}
	next.Previous = old.Resource
	if edit.After.Resources = []planner.Resource{next}; req.old != nil {
		edit.Before = new(edit.After)
		edit.Before.Resources = []planner.Resource{old}
	}
	return edit, err
}
