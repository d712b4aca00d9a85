package controllers

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"gomodules.xyz/jsonpatch/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/internal/record"
	"github.com/capiflags/capiflags/providerflags"
)

// renderedMark is a condition that tells a second call for the same request
// that the arguments are our output. Nothing else would tell that from an
// installer that applies those very arguments. The API server discards the
// status of a create or update after admission, so the mark is never stored.
const renderedMark appsv1.DeploymentConditionType = "capiflags.io/Rendered"

// deploymentWebhook renders a provider's arguments as its Deployment is stored.
type deploymentWebhook struct {
	reader   reader
	renderer renderer
	// skip is the manager's own namespace.
	skip string
}

func (h *deploymentWebhook) handle(ctx context.Context, req admission.Request) admission.Response {
	if req.Namespace == h.skip {
		return admission.Allowed("")
	}
	var reading time.Duration
	defer func(start time.Time) { renderSeconds.Observe((time.Since(start) - reading).Seconds()) }(time.Now())
	var options metav1.UpdateOptions
	w, err := decodeWrite(req, &options)
	if err != nil {
		return passOver(ctx, err)
	}

	reads, cancel := context.WithTimeout(ctx, readBudget(ctx))
	defer cancel()
	start := time.Now()
	in := h.gather(ctx, reads, w)
	reading = time.Since(start)
	out := h.renderer.render(w, in)

	patches := patchesFor(w, out)
	renders.WithLabelValues(renderResult(w, out)).Inc()
	if options.FieldManager == fieldManager {
		return admission.Patched("", patches...).WithWarnings(receipt{Catalog: in.registry.Revision(), Stale: in.stale}.String())
	}
	return admission.Patched("", patches...).WithWarnings(deploymentWarnings(w, out)...)
}

func decodeWrite(req admission.Request, options *metav1.UpdateOptions) (write, error) {
	w := write{incoming: &appsv1.Deployment{}}
	err := json.Unmarshal(req.Object.Raw, w.incoming)
	if err == nil && len(req.OldObject.Raw) > 0 {
		w.stored = &appsv1.Deployment{}
		err = json.Unmarshal(req.OldObject.Raw, w.stored)
	}
	if err == nil && len(req.Options.Raw) > 0 {
		err = json.Unmarshal(req.Options.Raw, options)
	}
	if err != nil {
		return write{}, fmt.Errorf("decoding the request: %w", err)
	}
	w.incoming.Namespace = req.Namespace
	w.applier = applierOf(options.FieldManager, w.incoming, w.stored)
	w.byHand = slices.Contains(handEditors, options.FieldManager) && !w.untouched()
	w.stated = statedPod(w)
	if i := slices.IndexFunc(w.incoming.Status.Conditions, isRenderedMark); i >= 0 {
		w.reinvoked, w.firstVersion = true, w.incoming.Status.Conditions[i].Message
	}
	return w, nil
}

func isRenderedMark(c appsv1.DeploymentCondition) bool { return c.Type == renderedMark }

// gather always returns inputs: failing the API server from the cache, and
// failing that from the catalog alone.
func (h *deploymentWebhook) gather(ctx, reads context.Context, w write) inputs {
	if _, labelled := w.incoming.Labels[providerflags.ProviderLabel]; !labelled {
		return inputs{registry: h.reader.catalog} // The label is being removed, and the render goes with it.
	}
	logger := log.FromContext(ctx)
	in, err := h.reader.inputsFor(reads, w.incoming, renderedWith(w.stored))
	if err != nil {
		logger.Error(err, "Rendering from the cache and the record")
		fallback, cancel := context.WithTimeout(ctx, readBudget(ctx)/6)
		defer cancel()
		cached := h.reader
		cached.fresh = false
		if in, err = cached.inputsFor(fallback, w.incoming, ""); err != nil {
			in = assign(h.reader.catalog, []appsv1.Deployment{*w.incoming}, nil)
		}
		in.stale = true
	}
	in.ownerVersion = func() string {
		version, err := h.reader.ownerVersion(reads, w.incoming)
		if err != nil {
			logger.Error(err, "Rendering without the owner's version")
		}
		return version
	}
	in.pastLines = func(container string) []record.Line {
		lines, err := h.reader.pastLines(reads, w.incoming, container)
		if err != nil {
			logger.Error(err, "Rendering without the ReplicaSets' records")
		}
		return lines
	}
	return in
}

// renderedWith returns the name of the tuning in the record of d, which may be nil.
func renderedWith(d *appsv1.Deployment) string {
	if d != nil {
		if rec, _ := record.Parse(d.Annotations[record.Annotation]); rec != nil && rec.Tuning != nil {
			return rec.Tuning.Name
		}
	}
	return ""
}

func patchesFor(w write, out outcome) []jsonpatch.Operation {
	var patches []jsonpatch.Operation
	next := *w.incoming
	next.Spec.Template.Spec.Containers = slices.Clone(podOf(w.incoming).Containers)
	set := func(index int, field string, list *[]string, want []string) {
		path := fmt.Sprintf("/spec/template/spec/containers/%d/%s", index, field)
		switch {
		case slices.Equal(*list, want):
		case len(want) == 0:
			patches = append(patches, jsonpatch.NewOperation("remove", path, nil))
		default:
			patches = append(patches, jsonpatch.NewOperation("add", path, want))
		}
		*list = want
	}
	for i, want := range out.workload.Containers {
		c := &podOf(&next).Containers[i]
		set(i, "command", &c.Command, want.Command)
		set(i, "args", &c.Args, want.Args)
	}
	if out.changesRecord(w.incoming) {
		next.Annotations = map[string]string{}
		maps.Copy(next.Annotations, w.incoming.Annotations)
		if next.Annotations[record.Annotation] = out.annotation; out.annotation == "" {
			delete(next.Annotations, record.Annotation)
		}
		patches = append(patches, jsonpatch.NewOperation("add", "/metadata/annotations", next.Annotations))
	}
	if w.reinvoked || len(patches) > 0 && out.annotation != "" {
		patches = append(patches, markPatches(w, &next, out.plan.Version)...)
	}
	return patches
}

// markPatches sets [renderedMark] on the first call, and clears it on the second and last.
func markPatches(w write, next *appsv1.Deployment, version string) []jsonpatch.Operation {
	status := next.Status
	status.Conditions = slices.DeleteFunc(slices.Clone(status.Conditions), isRenderedMark)
	if w.reinvoked {
		return []jsonpatch.Operation{jsonpatch.NewOperation("add", "/status", status)}
	}
	status.Conditions = append(status.Conditions, appsv1.DeploymentCondition{Type: renderedMark, Status: corev1.ConditionTrue, Message: version})
	patches := []jsonpatch.Operation{jsonpatch.NewOperation("add", "/status", status)}
	// The API server would put the times back itself and store nothing, but it
	// compares the objects while the mark is still there.
	if onlyTimesMove(next, w.stored) && len(w.stored.ManagedFields) > 0 {
		patches = append(patches, jsonpatch.NewOperation("add", "/metadata/managedFields", w.stored.ManagedFields))
	}
	return patches
}

func renderResult(w write, out outcome) string {
	switch {
	case out.held != "":
		return "held"
	case out.changes(w.incoming):
		return "changed"
	}
	return "unchanged"
}

func deploymentWarnings(w write, out outcome) []string {
	var warnings []string
	if text, ok := w.incoming.Annotations[record.Annotation]; ok && text != out.annotation {
		if _, damage := record.Parse(text); damage != "" {
			warnings = append(warnings, fmt.Sprintf("the annotation %s cannot be read (%s), and capiflags replaced it", record.Annotation, damage))
		}
	}
	if out.record.Lost != "" {
		warnings = append(warnings, restorable(out.record.Lost).Message)
	}
	if out.held != "" {
		return append(warnings, heldMessage(out.held))
	}
	if t := out.record.Tuning; t != nil && w.byHand && overrulesEdit(w, out) {
		warnings = append(warnings, fmt.Sprintf("the ProviderTuning %s overrules some of the edited arguments; change them there", clean(t.Name, maxName)))
	}
	return append(warnings, warningsOf(noteworthy(out.plan.Findings))...)
}

// overrulesEdit reports whether the write edits a flag that the tuning decides, in vain.
func overrulesEdit(w write, out outcome) bool {
	incoming := lineOf(podOf(w.incoming), out.record.Container)
	if w.stored == nil || incoming.Equal(out.record.Output) || incoming.Reorders(out.record.Output) {
		return false
	}
	edited, _ := incoming.ChangedFlags(lineOf(podOf(w.stored), out.record.Container))
	return slices.ContainsFunc(out.plan.Settings, func(s providerflags.Setting) bool {
		return s.Subject == providerflags.SubjectTuning && slices.Contains(edited, s.Flag)
	})
}

// noteworthy leaves out the notes, which are for the command line.
func noteworthy(findings providerflags.Findings) providerflags.Findings {
	return slices.DeleteFunc(slices.Clone(findings), func(f providerflags.Finding) bool { return f.Severity == providerflags.Note })
}
