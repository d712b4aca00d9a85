package webhooks

import (
	"fmt"
	"maps"
	"slices"

	"gomodules.xyz/jsonpatch/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/render/record"
)

// renderedMark is a condition by which a second call for the same request recognises the first call's output.
// Without it, that output would look like an installer that applies the same arguments. The API server discards
// the status of a create or update after admission, so the mark is never stored.
const renderedMark appsv1.DeploymentConditionType = "capiflags.io/Rendered"

func isRenderedMark(c appsv1.DeploymentCondition) bool { return c.Type == renderedMark }

// rendered returns the incoming Deployment with the outcome's command lines and record.
func rendered(w render.Write, out *render.Outcome) *appsv1.Deployment {
	next := new(*w.Incoming)
	containers := slices.Clone(next.Spec.Template.Spec.Containers)
	for i, c := range out.Workload.Containers {
		containers[i].Command, containers[i].Args = c.Command, c.Args
	}
	next.Spec.Template.Spec.Containers, next.Annotations = containers, maps.Clone(next.Annotations)
	if delete(next.Annotations, record.Annotation); out.Annotation != "" {
		metav1.SetMetaDataAnnotation(&next.ObjectMeta, record.Annotation, out.Annotation)
	}
	return next
}

func patchesFor(w render.Write, out *render.Outcome) []jsonpatch.Operation {
	var patches []jsonpatch.Operation
	set := func(index int, field string, have, want []string) {
		path := fmt.Sprintf("/spec/template/spec/containers/%d/%s", index, field)
		switch {
		case slices.Equal(have, want):
		case len(want) == 0:
			patches = append(patches, jsonpatch.NewOperation("remove", path, nil))
		default:
			patches = append(patches, jsonpatch.NewOperation("add", path, want))
		}
	}
	for i, have := range w.Incoming.Spec.Template.Spec.Containers {
		set(i, "command", have.Command, out.Workload.Containers[i].Command)
		set(i, "args", have.Args, out.Workload.Containers[i].Args)
	}
	next := rendered(w, out)
	if out.ChangesRecord(w.Incoming) {
		patches = append(patches, jsonpatch.NewOperation("add", "/metadata/annotations", next.Annotations))
	}
	if w.Reinvoked || len(patches) > 0 && out.Annotation != "" {
		patches = append(patches, markPatches(w, next, out.Target.Plan.Version)...)
	}
	return patches
}

// markPatches sets [renderedMark] on the first call, and clears it on the second and last.
func markPatches(w render.Write, next *appsv1.Deployment, version string) []jsonpatch.Operation {
	status := next.Status
	status.Conditions = slices.DeleteFunc(slices.Clone(status.Conditions), isRenderedMark)
	if w.Reinvoked {
		return []jsonpatch.Operation{jsonpatch.NewOperation("add", "/status", status)}
	}
	mark := appsv1.DeploymentCondition{Type: renderedMark, Status: corev1.ConditionTrue, Message: version}
	status.Conditions = append(status.Conditions, mark)
	patches := []jsonpatch.Operation{jsonpatch.NewOperation("add", "/status", status)}
	// For a write that changes nothing, the API server restores the timestamps of the managed fields and stores
	// nothing. The mark makes the write look like a change, so the webhook restores the timestamps itself.
	if render.Unchanged(next, w.Stored) && len(w.Stored.ManagedFields) > 0 {
		patches = append(patches, jsonpatch.NewOperation("add", "/metadata/managedFields", w.Stored.ManagedFields))
	}
	return patches
}
