package e2e

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

func TestFailedRolloutNamesThePodAndTheCause(t *testing.T) {
	coreByClusterctl(t, newCore)
	t.Cleanup(reinstallCoreNext)

	t.Log("The program cannot listen, as the address is not the pod's")
	apply(t, coreTuning("flags: {health-addr: '192.0.2.1:9440'}"))
	awaitFailure(t, "cannot assign requested address")

	t.Log("It listens elsewhere than its liveness probe asks")
	apply(t, coreTuning("flags: {health-addr: ':9441'}"))
	kubectl(t, "", "patch", "deployment", coreKey.Name, "--namespace", coreKey.Namespace, "--patch",
		`{"spec": {"template": {"spec": {"containers": [
			{"name": "manager", "livenessProbe": {"periodSeconds": 1, "failureThreshold": 3}}]}}}}`)
	awaitFailure(t, "liveness or startup probe")
}

// awaitFailure waits until the tuning and `capiflags status` both give a pod that has restarted, and the cause.
func awaitFailure(t *testing.T, cause string) {
	t.Helper()
	eventually(t, func() error {
		var tuning v1alpha1.ProviderTuning
		must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: coreKey.Namespace, Name: "core"}, &tuning))
		r := tuning.Status.Rollout
		if r == nil || r.State != v1alpha1.RolloutFailed || !strings.HasPrefix(r.Pod, coreKey.Name) ||
			r.Restarts == 0 || !strings.Contains(r.Message, cause) {
			return fmt.Errorf("the rollout is %+v", r)
		}
		out, code := capiflags(t, "", "status")
		if code != 1 || !strings.Contains(out.Stdout, r.Pod) || !strings.Contains(out.Stdout, cause) {
			return fmt.Errorf("status exits %d:\n%s", code, out.Stdout)
		}
		return nil
	})
}
