package integration

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/framework"
)

func TestStatusCommandBesideTheOperator(t *testing.T) {
	ns := parallel(t)
	owner := vsphereResource(ns, map[string]any{"maxConcurrentReconciles": int64(5)})
	ns.Must(cluster.Client.Create(ns.Context(), owner))
	ns.Install(framework.OwnedBy(ns.VSphere("--max-concurrent-reconciles=5"), owner))
	got := status(t, admin(), "-n", ns.Name)
	got.expect(t, 0, "spec.manager.maxConcurrentReconciles")
	for code, want := range map[string]int{"[translated]": 1, "[below-default]": 1, "[ignored-field]": 0} {
		if count := strings.Count(got.Stdout, code); count != want {
			t.Errorf("%s is shown %d times, want %d:\n%s", code, count, want, got.Stdout)
		}
	}

	const stuck = `{"status": {"conditions": [{"type": "ProviderInstalled", "status": "False", "message": "no",
		"reason": "ComponentsFetchError", "lastTransitionTime": "2026-01-01T00:00:00Z"}]}}`
	ns.Must(cluster.Client.Status().Patch(ns.Context(), owner, client.RawPatch(types.MergePatchType, []byte(stuck))))
	status(t, admin(), "-n", ns.Name).expect(t, 1, "ComponentsFetchError", "[operator-behind]")
}

func TestStatusCommandBesideArgoCD(t *testing.T) {
	ns := parallel(t)
	d := ns.VSphere(generic)
	d.Annotations = map[string]string{
		"argocd.argoproj.io/tracking-id": ns.Name + ":apps/Deployment:" + ns.Name + "/" + d.Name,
	}
	ns.Install(d)
	status(t, admin(), "-n", ns.Name, "--strict").expect(t, 0)

	ns.Must(cluster.InstallSchemalessCRDs(ns.Context(), "argoproj.io", "v1alpha1", "Application"))
	app := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
		"metadata": map[string]any{"namespace": ns.Name, "name": ns.Name},
	}}
	ns.Eventually(func() error { return cluster.Client.Create(ns.Context(), app) })
	status(t, admin(), "-n", ns.Name, "--strict").expect(t, 1, "ServerSideDiff=true", "[client-side-diff]")

	ns.Must(mergePatch(ns, app,
		`{"metadata": {"annotations": {"argocd.argoproj.io/compare-options": "ServerSideDiff=true"}}}`))
	status(t, admin(), "-n", ns.Name, "--strict").expect(t, 0)
}
