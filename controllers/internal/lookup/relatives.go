package lookup

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/workload"
)

// A Deployment's owner, ReplicaSets and pods are seldom needed, and never cached.

// Owner returns the installer's resource that owns d, or one that asks for nothing if there is none.
func (r Reader) Owner(ctx context.Context, d *appsv1.Deployment) (*operator.Resource, error) {
	kind, name := render.Owner(d)
	if name == "" {
		return &operator.Resource{}, nil
	}
	var owner unstructured.Unstructured
	owner.SetGroupVersionKind(kind)
	if err := r.API.Get(ctx, client.ObjectKey{Namespace: d.Namespace, Name: name}, &owner); apierrors.IsNotFound(err) {
		return &operator.Resource{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the Deployment's %s: %w", kind.Kind, err)
	}
	object, _ := owner.MarshalJSON() // It was decoded from JSON.
	return operator.Decode(object)
}

// OwnerVersion returns the spec.version of the installer's resource that owns d, if any.
func (r Reader) OwnerVersion(ctx context.Context, d *appsv1.Deployment) (string, error) {
	owner, err := r.Owner(ctx, d)
	if err != nil {
		return "", err
	}
	return owner.PinnedVersion(), nil
}

// PastLines returns the command lines that d's ReplicaSets hold for a
// container: their own, and the base of the record that was copied to them.
func (r Reader) PastLines(ctx context.Context, d *appsv1.Deployment, container string) ([]record.Line, error) {
	var list appsv1.ReplicaSetList
	if err := r.listSelected(ctx, d, &list); err != nil {
		return nil, fmt.Errorf("listing ReplicaSets: %w", err)
	}
	var lines []record.Line
	for _, set := range list.Items {
		c := workload.Container(&set.Spec.Template.Spec, container)
		lines = append(lines, record.Line{Command: c.Command, Args: c.Args})
		if copied, _ := record.Parse(set.Annotations[record.Annotation]); copied != nil {
			lines = append(lines, copied.Base)
		}
	}
	return lines, nil
}

// Pods returns the pods that d's selector picks.
func (r Reader) Pods(ctx context.Context, d *appsv1.Deployment) ([]corev1.Pod, error) {
	var list corev1.PodList
	err := r.listSelected(ctx, d, &list)
	return list.Items, err
}

func (r Reader) listSelected(ctx context.Context, d *appsv1.Deployment, list client.ObjectList) error {
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return err
	}
	return r.API.List(ctx, list, client.InNamespace(d.Namespace), client.MatchingLabelsSelector{Selector: selector}, client.Limit(4*maxObjectsPerRead))
}
