package render

import (
	"bytes"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/internal/render/record"
)

// isApply reports whether a write is a server-side apply. Admission is not told
// the kind of patch, but an apply has an Apply entry in the managed fields, and
// any other write by that manager changes its Update entry.
func isApply(manager string, incoming, stored *appsv1.Deployment) bool {
	if applyEntry(incoming, manager) == nil || onlyCleansUp(manager, incoming, stored) {
		return false
	}
	update, before := updateEntry(incoming, manager), updateEntry(stored, manager)
	// An apply can take fields from the Update entry, but it adds none and does not change the entry's timestamp.
	return update == nil ||
		before != nil && before.Time.Equal(update.Time) && len(fieldsOf(update)) <= len(fieldsOf(before))
}

// onlyCleansUp recognises the JSON patch by which Flux removes other managers'
// entries, labels and annotations. It only removes, so it leaves no Update entry.
func onlyCleansUp(manager string, incoming, stored *appsv1.Deployment) bool {
	if stored == nil {
		return false
	}
	entryGone := slices.ContainsFunc(stored.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		now := findEntry(incoming, entry)
		return now == nil || now.APIVersion != entry.APIVersion
	})
	// An apply can only remove what it owned, which would shrink its entry.
	keyGone := len(incoming.Labels)+len(incoming.Annotations) < len(stored.Labels)+len(stored.Annotations) &&
		bytes.Equal(fieldsOf(applyEntry(incoming, manager)), fieldsOf(applyEntry(stored, manager)))
	return (entryGone || keyGone) && equality.Semantic.DeepEqual(incoming.Spec, stored.Spec)
}

func ownsRecord(entry *metav1.ManagedFieldsEntry) bool {
	return bytes.Contains(fieldsOf(entry), []byte(`"f:`+record.Annotation+`"`))
}

// ownedLists says whether an entry, which may be nil, owns a container's command and its args.
func ownedLists(entry *metav1.ManagedFieldsEntry, container string) record.Applied {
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
	if err := json.Unmarshal(fieldsOf(entry), &fields); err != nil {
		return record.Applied{}
	}
	c := fields.Spec.Template.Spec.Containers[`k:{"name":"`+container+`"}`]
	return record.Applied{Command: c.Command != nil, Args: c.Args != nil}
}

func applyEntry(d *appsv1.Deployment, manager string) *metav1.ManagedFieldsEntry {
	return findEntry(d, metav1.ManagedFieldsEntry{Manager: manager, Operation: metav1.ManagedFieldsOperationApply})
}

func updateEntry(d *appsv1.Deployment, manager string) *metav1.ManagedFieldsEntry {
	return findEntry(d, metav1.ManagedFieldsEntry{Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate})
}

// findEntry returns d's entry for the same manager, operation and subresource, or nil. d may be nil.
func findEntry(d *appsv1.Deployment, like metav1.ManagedFieldsEntry) *metav1.ManagedFieldsEntry {
	if d == nil {
		return nil
	}
	for i, entry := range d.ManagedFields {
		if entry.Manager == like.Manager && entry.Operation == like.Operation && entry.Subresource == like.Subresource {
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

// Unchanged reports whether next equals stored, apart from its status and the timestamps of its managed fields.
// stored may be nil.
func Unchanged(next, stored *appsv1.Deployment) bool {
	ownsOtherFields := func(entry metav1.ManagedFieldsEntry) bool {
		return !bytes.Equal(fieldsOf(&entry), fieldsOf(findEntry(stored, entry)))
	}
	if stored == nil || len(next.ManagedFields) != len(stored.ManagedFields) ||
		slices.ContainsFunc(next.ManagedFields, ownsOtherFields) {
		return false
	}
	a, b := next.ObjectMeta, stored.ObjectMeta
	a.ManagedFields, b.ManagedFields = nil, nil
	return equality.Semantic.DeepEqual(a, b) && equality.Semantic.DeepEqual(next.Spec, stored.Spec)
}
