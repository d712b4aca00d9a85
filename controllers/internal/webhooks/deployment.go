package webhooks

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/controllers/internal/tuning"
	"github.com/capiflags/capiflags/internal/operator"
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

	ours := fieldManager == lookup.FieldManager || fieldManager == lookup.DefaultsFieldManager
	var in render.Input
	var out render.Outcome
	// Most writes are an installer's resync. A render that leaves the pods and
	// the record as they are cannot undo a newer one, so the cache is enough for it.
	cacheSuffices := !ours && !w.Installs() && h.reader.Synced()
	if cacheSuffices {
		in = h.fromCache(reads, w)
		out = render.Render(w, in)
		cacheSuffices = !in.Stale && out.Held == "" && !out.ChangesRecord(w.Stored) &&
			equality.Semantic.DeepEqual(rendered(w, &out).Spec.Template, w.Stored.Spec.Template)
	}
	if !cacheSuffices {
		start := time.Now()
		in = h.fromAPIServer(ctx, reads, w)
		// New pods start in any case when a provider is installed, so it need not wait its turn.
		if turn := fieldManager == lookup.DefaultsFieldManager; turn || w.Installs() {
			in.Defaults, err = h.reader.Defaults(reads)
			if in.TakeDefaults = err == nil; err != nil {
				log.FromContext(ctx).Error(err, "Rendering with the recorded defaults")
				in.Stale = in.Stale || turn
			}
		}
		reading = time.Since(start)
		out = render.Render(w, in)
	}

	renders.WithLabelValues(renderResult(w, &out)).Inc()
	response := admission.Patched("", patchesFor(w, &out)...)
	if ours {
		return response.WithWarnings(lookup.WebhookAck{Catalog: in.Registry.Revision(), Stale: in.Stale}.String()), nil
	}
	return response.WithWarnings(deploymentWarnings(w, &out)...), nil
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

// decodeObjects returns a request's object, and the stored one, which is nil on a create.
func decodeObjects[T any](req admission.Request) (next, old *T, err error) {
	decode := func(object runtime.RawExtension) *T {
		value := new(T)
		if failure := json.Unmarshal(object.Raw, value); failure != nil {
			err = fmt.Errorf("decoding the %s: %w", req.Kind.Kind, failure)
		}
		return value
	}
	if next = decode(req.Object); len(req.OldObject.Raw) > 0 {
		old = decode(req.OldObject)
	}
	return next, old, err
}

func fieldManagerOf(req admission.Request) string {
	var options metav1.UpdateOptions
	_ = json.Unmarshal(req.Options.Raw, &options) // A request without options names no manager.
	return options.FieldManager
}

// fromAPIServer falls back on the cache, and marks the input as stale then.
func (h *deploymentWebhook) fromAPIServer(ctx, reads context.Context, w render.Write) render.Input {
	var recorded string
	if w.Stored != nil {
		if settings := render.Deployment(w.Stored).Applied; settings != nil {
			recorded = settings.Name
		}
	}
	in := h.emptyInput(reads, w.Incoming)
	gathered, err := h.reader.ForDeployment(reads, w.Incoming, recorded)
	if err != nil {
		log.FromContext(ctx).Error(err, "Rendering from the cache and the record")
		gathered, in.Stale = h.fromCache(ctx, w).Input, true
	}
	in.Input = gathered
	return in
}

// fromCache falls back on the catalog alone, and marks the input as stale then.
func (h *deploymentWebhook) fromCache(ctx context.Context, w render.Write) render.Input {
	in, cached := h.emptyInput(ctx, w.Incoming), h.reader
	cached.Fresh, in.Stale = false, true
	if cached.Synced() {
		if gathered, err := cached.ForDeployment(ctx, w.Incoming, ""); err == nil {
			in.Input, in.Stale = gathered, false
		}
	}
	return in
}

func (h *deploymentWebhook) emptyInput(ctx context.Context, d *appsv1.Deployment) render.Input {
	return render.Input{
		Input: h.reader.Empty(),
		OwnerVersion: func() string {
			version, err := h.reader.OwnerVersion(ctx, d)
			if err != nil {
				log.FromContext(ctx).Error(err, "Rendering without the owner's version")
			}
			return version
		},
		Owner: func() *operator.Resource {
			if _, name := render.Owner(d); name == "" {
				return nil
			}
			owner, err := h.reader.Owner(ctx, d)
			if err != nil {
				log.FromContext(ctx).Error(err, "Rendering with what the record says of the owner")
			}
			return owner
		},
		PastLines: func(container string) []record.Line {
			lines, err := h.reader.PastLines(ctx, d, container)
			if err != nil {
				log.FromContext(ctx).Error(err, "Rendering without the ReplicaSets' records")
			}
			return lines
		},
	}
}

func renderResult(w render.Write, out *render.Outcome) string {
	switch {
	case out.Held != "":
		return "held"
	case out.Changes(w.Incoming):
		return "changed"
	}
	return "unchanged"
}

func deploymentWarnings(w render.Write, out *render.Outcome) []string {
	var warnings []string
	if annotation, ok := w.Incoming.Annotations[record.Annotation]; ok && annotation != out.Annotation {
		if _, damage := record.Parse(annotation); damage != "" {
			warnings = append(warnings, fmt.Sprintf("the annotation %s cannot be read (%s), and capiflags replaced it", record.Annotation, damage))
		}
	}
	if out.Record.Lost != "" {
		warnings = append(warnings, tuning.Restorable(out.Record.Lost).Message)
	}
	if out.Held != "" {
		return append(warnings, tuning.HeldMessage(out.Held))
	}
	if t := out.Record.Tuning; t != nil && w.OverruledBy(out) {
		warnings = append(warnings, fmt.Sprintf("the ProviderTuning %s overrules some of the edited arguments; change them there", text.Clip(t.Name, tuning.MaxName)))
	}
	return append(warnings, tuning.Warnings(out.Findings)...)
}
