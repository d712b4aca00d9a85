package controllers

import (
	"bytes"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/internal/record"
)

// applierOf returns the request's field manager if the request is a
// server-side apply. Admission is not told the kind of patch, but an apply has
// an Apply entry, and any other write by that manager moves its Update entry.
func applierOf(manager string, incoming, stored *appsv1.Deployment) string {
	if entryOf(incoming, manager, metav1.ManagedFieldsOperationApply) == nil {
		return ""
	}
	if update := entryOf(incoming, manager, metav1.ManagedFieldsOperationUpdate); update != nil {
		before := entryOf(stored, manager, metav1.ManagedFieldsOperationUpdate)
		// An apply can take fields from the entry, but adds none and leaves its time.
		if before == nil || !before.Time.Equal(update.Time) || len(fieldsOf(update)) > len(fieldsOf(before)) {
			return ""
		}
	}
	return manager
}

// handEditors are the field managers that change a live object in place.
var handEditors = []string{"kubectl-edit", "kubectl-patch"}

// statedPod returns the pod in the manifest of a client-side apply, if the write
// may be one. A manifest with our record is a copy of the live object, not an installer's.
func statedPod(w write) *corev1.PodSpec {
	text := w.incoming.Annotations[corev1.LastAppliedConfigAnnotation]
	if text == "" || w.applier != "" || w.untouched() && text == w.stored.Annotations[corev1.LastAppliedConfigAnnotation] {
		return nil
	}
	var manifest appsv1.Deployment
	if err := json.Unmarshal([]byte(text), &manifest); err != nil || hasRecord(&manifest) {
		return nil
	}
	return podOf(&manifest)
}

// evidence says what the write tells of who wrote a container's command line.
func (w write) evidence(container string) record.Evidence {
	return record.Evidence{Applied: w.applied(container), ByHand: w.byHand && !w.reinvoked}
}

// applied says which lists of a container's command line the write's apply sets.
func (w write) applied(container string) record.Applied {
	line := lineOf(podOf(w.incoming), container)
	switch {
	case w.reinvoked || w.applier == "" && w.stated == nil:
		return record.Applied{}
	case w.applier == "":
		stated := lineOf(w.stated, container)
		return record.Applied{
			Command: len(line.Command) > 0 && slices.Equal(stated.Command, line.Command),
			Args:    len(line.Args) > 0 && slices.Equal(stated.Args, line.Args),
		}
	}
	now := owned(w.incoming, w.applier, container)
	if now.Args && len(line.Command) == 0 {
		return now
	}
	// Giving a list up sets it too, to nothing.
	before := owned(w.stored, w.applier, container)
	return record.Applied{
		Command: now.Command || before.Command && len(line.Command) == 0,
		Args:    now.Args || before.Args && len(line.Args) == 0,
	}
}

func owned(d *appsv1.Deployment, manager, container string) record.Applied {
	var fields struct {
		Spec struct {
			Template struct {
				Spec struct {
					Containers map[string]struct {
						Command *struct{} `json:"f:command"`
						Args    *struct{} `json:"f:args"`
					} `json:"f:containers"`
				} `json:"f:spec"`
			} `json:"f:template"`
		} `json:"f:spec"`
	}
	if err := json.Unmarshal(fieldsOf(entryOf(d, manager, metav1.ManagedFieldsOperationApply)), &fields); err != nil {
		return record.Applied{}
	}
	c := fields.Spec.Template.Spec.Containers[`k:{"name":"`+container+`"}`]
	return record.Applied{Command: c.Command != nil, Args: c.Args != nil}
}

// entryOf takes a nil Deployment, and returns nil when there is no such entry.
func entryOf(d *appsv1.Deployment, manager string, operation metav1.ManagedFieldsOperationType) *metav1.ManagedFieldsEntry {
	if d == nil {
		return nil
	}
	for i, entry := range d.ManagedFields {
		if entry.Manager == manager && entry.Operation == operation && entry.Subresource == "" {
			return &d.ManagedFields[i]
		}
	}
	return nil
}

func fieldsOf(entry *metav1.ManagedFieldsEntry) []byte {
	if entry == nil || entry.FieldsV1 == nil {
		return nil
	}
	return entry.FieldsV1.GetRawBytes()
}

// onlyTimesMove reports whether next is stored again, but for its status and
// the times in its managed fields.
func onlyTimesMove(next, stored *appsv1.Deployment) bool {
	if stored == nil || len(next.ManagedFields) != len(stored.ManagedFields) {
		return false
	}
	for _, a := range next.ManagedFields {
		if !slices.ContainsFunc(stored.ManagedFields, func(b metav1.ManagedFieldsEntry) bool {
			return a.Manager == b.Manager && a.Operation == b.Operation && a.Subresource == b.Subresource &&
				bytes.Equal(fieldsOf(&a), fieldsOf(&b))
		}) {
			return false
		}
	}
	a, b := next.ObjectMeta, stored.ObjectMeta
	a.ManagedFields, b.ManagedFields = nil, nil
	return equality.Semantic.DeepEqual(a, b) && equality.Semantic.DeepEqual(next.Spec, stored.Spec)
}
