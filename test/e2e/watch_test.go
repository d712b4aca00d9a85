package e2e

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// watchCorePods returns a function that gives the pods created in core's namespace since now.
func watchCorePods(t testing.TB) func() []*corev1.Pod {
	t.Helper()
	return collect[*corev1.Pod](t, coreKey.Namespace, &corev1.PodList{}, watch.Added)
}

// watchCoreDeployment returns a function that gives each state stored since now.
func watchCoreDeployment(t testing.TB) func() []*appsv1.Deployment {
	t.Helper()
	return collect[*appsv1.Deployment](t, coreKey.Namespace, &appsv1.DeploymentList{}, watch.Modified)
}

// watchFromNow watches a kind in a namespace until the test ends.
func watchFromNow(t testing.TB, namespace string, list client.ObjectList) watch.Interface {
	t.Helper()
	must(t, cluster.Client.List(t.Context(), list, client.InNamespace(namespace)))
	watcher, err := cluster.Client.Watch(t.Context(), list, &client.ListOptions{
		Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()},
	})
	must(t, err)
	return watcher
}

// collect gathers the objects of one type of event, until its result is called.
func collect[T client.Object](t testing.TB, namespace string, list client.ObjectList, kind watch.EventType) func() []T {
	t.Helper()
	watcher := watchFromNow(t, namespace, list)
	var objects []T
	done := make(chan struct{})
	go func() {
		defer close(done)
		for event := range watcher.ResultChan() {
			if object, ok := event.Object.(T); ok && event.Type == kind {
				objects = append(objects, object)
			}
		}
	}()
	return func() []T {
		select {
		case <-done:
			t.Fatal("the watch ended early, so it may have missed events")
		default:
		}
		watcher.Stop()
		<-done
		return objects
	}
}
