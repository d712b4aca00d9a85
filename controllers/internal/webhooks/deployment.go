package webhooks

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/controllers/internal/syncer"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/text"
)

// deploymentWebhook renders a provider's arguments as its Deployment is stored.
type deploymentWebhook struct {
	reader lookup.Reader
}

func (h *deploymentWebhook) handle(ctx context.Context, req admission.Request) (admission.Response, error) {
	if req.Namespace == h.reader.Policy.OwnNamespace {
		return admission.Allowed(""), nil
	}
	var reading time.Duration
	defer func(start time.Time) { renderSeconds.Observe((time.Since(start) - reading).Seconds()) }(time.Now())
	w, fieldManager, err := decodeWrite(req)
	if err != nil {
		return admission.Response{}, err
	}
	reads, cancel := context.WithTimeout(ctx, readBudget(ctx))
	defer cancel()

	// Most writes are an installer's resync, which the cache can answer.
	ours := fieldManager == lookup.FieldManager || fieldManager == lookup.DefaultsFieldManager
	if !ours && w.Repeats() {
		if in := h.fromCache(reads, w); !in.Stale {
			if out := render.Render(w, h.withRelatives(reads, w, in)); changesNothing(w, &out) {
				return respondToWrite(w, &out).WithWarnings(deploymentWarnings(w, &out)...), nil
			}
		}
	}

	start := time.Now()
	in := h.withRelatives(reads, w, h.fromAPIServer(ctx, reads, w, fieldManager))
	reading = time.Since(start)
	out := render.Render(w, in)
	if ours {
		ack := lookup.WebhookAck{Catalog: in.Registry.Revision(), Stale: in.Stale}
		return respondToWrite(w, &out).WithWarnings(ack.String()), nil
	}
	return respondToWrite(w, &out).WithWarnings(deploymentWarnings(w, &out)...), nil
}

// changesNothing reports whether an outcome leaves the stored pod template and record as they are. Such an outcome
// cannot undo a newer render, even if it comes from a cache that is behind.
func changesNothing(w render.Write, out *render.Outcome) bool {
	return out.Held == "" && !out.ChangesRecord(w.Stored) &&
		equality.Semantic.DeepEqual(rendered(w, out).Spec.Template, w.Stored.Spec.Template)
}

func decodeWrite(req admission.Request) (w render.Write, fieldManager string, err error) {
	incoming, stored, err := decodeObjects[appsv1.Deployment](req)
	if err != nil {
		return w, "", err
	}
	incoming.Namespace, fieldManager = req.Namespace, fieldManagerOf(req)
	w = render.NewWrite(incoming, stored, fieldManager)
	if i := slices.IndexFunc(incoming.Status.Conditions, isRenderedMark); i >= 0 {
		w.Reinvoked, w.FirstVersion = true, incoming.Status.Conditions[i].Message
	}
	return w, fieldManager, nil
}

// decodeObjects returns a request's object, and the stored object, which is nil on a create.
func decodeObjects[T any](req admission.Request) (next, old *T, err error) {
	next = new(T)
	if err = json.Unmarshal(req.Object.Raw, next); err == nil && len(req.OldObject.Raw) > 0 {
		err = json.Unmarshal(req.OldObject.Raw, &old)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("decoding the %s: %w", req.Kind.Kind, err)
	}
	return next, old, nil
}

func fieldManagerOf(req admission.Request) string {
	var options metav1.UpdateOptions
	_ = json.Unmarshal(req.Options.Raw, &options) // A request without options names no manager.
	return options.FieldManager
}

// fromCache gathers a write's input from the cache. If that fails, the input is stale and has only the catalog.
func (h *deploymentWebhook) fromCache(ctx context.Context, w render.Write) render.Input {
	cached := h.reader
	if cached.Fresh = false; cached.Synced() {
		if in, err := cached.ForDeployment(ctx, w.Incoming); err == nil {
			return render.Input{Input: in}
		}
	}
	return render.Input{Input: h.reader.Empty(), Stale: true}
}

// fromAPIServer gathers a write's input until reads expires. If that fails, the input is stale and comes from the
// cache.
func (h *deploymentWebhook) fromAPIServer(ctx, reads context.Context, w render.Write, manager string) render.Input {
	gathered, err := h.reader.ForDeployment(reads, w.Incoming, w.RecordedTuning())
	in := render.Input{Input: gathered}
	if err != nil {
		log.FromContext(ctx).Error(err, "Rendering from the cache and the record")
		in = render.Input{Input: h.fromCache(ctx, w).Input, Stale: true}
	}
	// An install starts new pods in any case, so it gets the current defaults without waiting for their rollout.
	if rollsOutDefaults := manager == lookup.DefaultsFieldManager; rollsOutDefaults || w.Installs() {
		in.Defaults, err = h.reader.Defaults(reads)
		if in.TakeDefaults = err == nil; err != nil {
			log.FromContext(ctx).Error(err, "Rendering with the recorded defaults")
			in.Stale = in.Stale || rollsOutDefaults
		}
	}
	return in
}

func (h *deploymentWebhook) withRelatives(ctx context.Context, w render.Write, in render.Input) render.Input {
	if err := h.reader.AddRelatives(ctx, &in, w.Incoming, render.NeedsOf(w, in)); err != nil {
		log.FromContext(ctx).Error(err, "Rendering without the Deployment's owner or ReplicaSets")
	}
	return in
}

// respondToWrite counts the render, and returns the patch that stores it.
func respondToWrite(w render.Write, out *render.Outcome) admission.Response {
	result := "unchanged"
	if out.Held != "" {
		result = "held"
	} else if out.Changes(w.Incoming) {
		result = "changed"
	}
	renders.WithLabelValues(result).Inc()
	return admission.Patched("", patchesFor(w, out)...)
}

func deploymentWarnings(w render.Write, out *render.Outcome) []string {
	var warnings []string
	if annotation, ok := w.Incoming.Annotations[record.Annotation]; ok && annotation != out.Annotation {
		if _, damage := record.Parse(annotation); damage != "" {
			warnings = append(warnings, fmt.Sprintf(
				"the annotation %s cannot be read (%s), and capiflags replaced it", record.Annotation, damage))
		}
	}
	if out.Record.Lost != "" {
		warnings = append(warnings, syncer.Restorable(out.Record.Lost).Message)
	}
	if out.Held != "" {
		return append(warnings, syncer.HeldMessage(out.Held))
	}
	if t := out.Record.Tuning; t != nil && w.OverruledBy(out) {
		warnings = append(warnings, fmt.Sprintf(
			"the ProviderTuning %s overrules some of the edited arguments; change them there",
			text.Clip(t.Name, syncer.MaxName)))
	}
	return append(warnings, warningsFor(out.Findings)...)
}
