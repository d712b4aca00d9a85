// Package kube reads typed objects through client-go's dynamic client. The typed
// clients would register every built-in kind whenever the command starts.
package kube

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/pager"
)

// Pods is the resource that [PodsOf] lists.
var Pods = corev1.SchemeGroupVersion.WithResource("pods")

// List returns the objects that match a label selector, reading them page by
// page. An empty namespace means all namespaces.
func List[T any](
	ctx context.Context, client dynamic.Interface, resource schema.GroupVersionResource, namespace, selector string,
) ([]T, error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		return client.Resource(resource).Namespace(namespace).List(ctx, options)
	})
	var items []T
	err := pages.EachListItem(ctx, metav1.ListOptions{LabelSelector: selector}, func(object runtime.Object) error {
		items = append(items, *new(T))
		content := object.(runtime.Unstructured).UnstructuredContent()
		return runtime.DefaultUnstructuredConverter.FromUnstructured(content, &items[len(items)-1])
	})
	if err != nil {
		return nil, fmt.Errorf("listing %s: %w", resource.GroupResource(), err)
	}
	return items, nil
}

// PodsOf returns the pods that match a Deployment's selector.
func PodsOf(ctx context.Context, client dynamic.Interface, d *appsv1.Deployment) ([]corev1.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("reading the selector of %s/%s: %w", d.Namespace, d.Name, err)
	}
	return List[corev1.Pod](ctx, client, Pods, d.Namespace, selector.String())
}
