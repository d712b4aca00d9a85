package lookup

import (
	"context"
	"errors"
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

// The operator and a Deployment's owner, ReplicaSets and pods are seldom needed, so they are not cached.

// AddRelatives reads what a render of d needs into the input. A field that cannot be read stays empty.
func (r Reader) AddRelatives(ctx context.Context, in *render.Input, d *appsv1.Deployment, needs render.Needs) error {
	var linesErr error
	if needs.PastLinesOf != "" {
		in.PastLines, linesErr = r.pastLines(ctx, d, needs.PastLinesOf)
	}
	if !needs.Owner && !needs.OwnerVersion {
		return linesErr
	}
	owner, err := r.Owner(ctx, d)
	if err == nil {
		in.OwnerVersion = owner.PinnedVersion()
	}
	if err == nil && needs.Owner {
		in.Owner = owner
	}
	return errors.Join(err, linesErr)
}

// Owner returns the installer's resource that owns d, or an empty resource if there is none.
func (r Reader) Owner(ctx context.Context, d *appsv1.Deployment) (*operator.Resource, error) {
	kind, name := operator.OwnerOf(d)
	if name == "" {
		return &operator.Resource{}, nil
	}
	var owner unstructured.Unstructured
	owner.SetGroupVersionKind(kind)
	key := client.ObjectKey{Namespace: d.Namespace, Name: name}
	if err := r.API.Get(ctx, key, &owner); apierrors.IsNotFound(err) {
		return &operator.Resource{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the Deployment's %s: %w", kind.Kind, err)
	}
	object, _ := owner.MarshalJSON() // It was decoded from JSON.
	return operator.Decode(object)
}

// pastLines returns the command lines that d's ReplicaSets hold for a
// container: their own, and the base of the record that was copied to them.
func (r Reader) pastLines(ctx context.Context, d *appsv1.Deployment, container string) ([]record.Line, error) {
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

// Pods returns the pods that d's selector matches.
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
	opts := &client.ListOptions{Namespace: d.Namespace, LabelSelector: selector, Limit: 4 * maxObjectsPerRead}
	return r.API.List(ctx, list, opts)
}

// searchPageSize is the size of a page in the search for the operator.
const searchPageSize = 100

// OperatorVersion returns the version of the operator that the cluster runs, or
// "" if that is unknown. The operator's Deployment has no provider label,
// so it is not cached. It is searched for once, and then read by its name.
func (r Reader) OperatorVersion(ctx context.Context) (operator.Version, error) {
	if key := r.operatorKey.Load(); key != nil {
		var d appsv1.Deployment
		if err := r.API.Get(ctx, *key, &d); client.IgnoreNotFound(err) != nil {
			return "", fmt.Errorf("reading the operator's Deployment: %w", err)
		}
		if version, ok := operator.VersionIn(&d); ok {
			return version, nil
		}
	}
	for next := ""; ; {
		var page appsv1.DeploymentList
		if err := r.API.List(ctx, &page, client.Limit(searchPageSize), client.Continue(next)); err != nil {
			return "", fmt.Errorf("searching for the operator's Deployment: %w", err)
		}
		for i := range page.Items {
			if version, ok := operator.VersionIn(&page.Items[i]); ok {
				r.operatorKey.Store(new(client.ObjectKeyFromObject(&page.Items[i])))
				return version, nil
			}
		}
		if next = page.Continue; next == "" {
			return "", nil
		}
	}
}
