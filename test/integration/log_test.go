package integration

import (
	"context"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/test/framework"
)

func TestLogHoldsNoObjectThatARefusalQuotes(t *testing.T) {
	t.Parallel()
	const planted = "quoted-by-a-refusal"
	const url = "https://me:" + planted + "@example.com/components.yaml"
	for resource, test := range map[string]struct {
		object func(ns *framework.Namespace, level int32) client.Object
		logs   string
	}{
		"infrastructureproviders": {func(ns *framework.Namespace, level int32) client.Object {
			return framework.OperatorResource("InfrastructureProvider", ns.Name, "vsphere", map[string]any{
				"version": framework.VSphereVersion, "fetchConfig": map[string]any{"url": url},
				"manager": map[string]any{"verbosity": int64(level)},
			})
		}, "trying the update as a dry run: the API server answered with code 403"},
		"providertunings/status": {func(ns *framework.Namespace, level int32) client.Object {
			tuning := framework.Tuning(ns.Name, "quoted", framework.Spec{Verbosity: &level})
			tuning.Annotations = map[string]string{"example.com/source": url}
			return tuning
		}, "writing the status of quoted: the API server answered with code 403"},
	} {
		t.Run(resource, func(t *testing.T) {
			ns := parallel(t)
			addLastWebhook(ns, resource, func(_ context.Context, r admission.Request) admission.Response {
				if r.UserInfo.Username != framework.ManagerUser {
					return admission.Allowed("")
				}
				return admission.Denied(string(r.Object.Raw))
			})
			// The API server takes a moment to notice the other webhook.
			var level int32
			ns.Eventually(func() error {
				level = (level + 1) % 5
				ns.Must(cluster.Apply(ns.Context(), test.object(ns, level), flux, client.ForceOwnership))
				logged := strings.Contains(manager.Logs(), test.logs)
				return errorIf(!logged, "the refusal is not logged")
			})
			if strings.Contains(manager.Logs(), planted) {
				t.Error("the log shows the password")
			}
		})
	}
}
