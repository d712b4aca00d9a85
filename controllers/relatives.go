package controllers

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/internal/record"
)

// A Deployment's owner, ReplicaSets and pods are seldom needed, and never cached.

// ownerVersion returns the spec.version of the installer's resource that owns d, if any.
func (r reader) ownerVersion(ctx context.Context, d *appsv1.Deployment) (string, error) {
	for _, ref := range d.OwnerReferences {
		kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
		for _, known := range ownerKinds() {
			if known.GroupKind() != kind || !isName(ref.Name) {
				continue
			}
			var owner unstructured.Unstructured
			owner.SetGroupVersionKind(known)
			if err := r.api.Get(ctx, client.ObjectKey{Namespace: d.Namespace, Name: ref.Name}, &owner); client.IgnoreNotFound(err) != nil {
				return "", fmt.Errorf("reading the Deployment's %s: %w", known.Kind, err)
			}
			if version, _, _ := unstructured.NestedString(owner.Object, "spec", "version"); version != "" {
				return version, nil
			}
		}
	}
	return "", nil
}

// pastLines returns the command lines that d's ReplicaSets remember for a
// container: their own, and the base of the record that was copied to them.
func (r reader) pastLines(ctx context.Context, d *appsv1.Deployment, container string) ([]record.Line, error) {
	var list appsv1.ReplicaSetList
	if err := listSelected(ctx, r.api, d, &list); err != nil {
		return nil, fmt.Errorf("listing ReplicaSets: %w", err)
	}
	var lines []record.Line
	for _, set := range list.Items {
		lines = append(lines, lineOf(&set.Spec.Template.Spec, container))
		if copied, _ := record.Parse(set.Annotations[record.Annotation]); copied != nil {
			lines = append(lines, copied.Base)
		}
	}
	return lines, nil
}

// listSelected lists the pods or ReplicaSets that d's selector picks.
func listSelected(ctx context.Context, from client.Reader, d *appsv1.Deployment, list client.ObjectList) error {
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return err
	}
	return from.List(ctx, list, client.InNamespace(d.Namespace), client.MatchingLabelsSelector{Selector: selector}, client.Limit(4*few))
}
