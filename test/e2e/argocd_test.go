package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/test/e2e/node"
)

// This test checks the section "Argo CD, with the manager" of docs/gitops.md.
func TestCommitsConvergeUnderArgoCD(t *testing.T) {
	resetManager(t)
	offerVSphere(t, oldVSphere, newVSphere)
	const converged = "Synced Healthy; conditions: []"
	commit := func(version, settings string) string {
		return vsphereDeployment(version) + "---" + vsphereTuning("vsphere", settings)
	}
	argo := startArgoCD(t, commit(oldVSphere, "maxConcurrentReconciles: 20"))
	argo.await(converged)
	awaitVSphere(t, withArg("--vspherevm-concurrency=20"))

	t.Log("A new image and its new flag")
	good := commit(newVSphere, "flags: {"+newVSphereFlag+": 30}")
	argo.commit(good)
	argo.await(converged)
	tuned := awaitVSphere(t, withArg("--"+newVSphereFlag+"=30"))
	kubectl(t, "", "wait", "providertuning/vsphere", "--namespace", vsphereKey.Namespace,
		"--for=condition=Ready", "--timeout=5m")
	before := argo.await(converged)

	// No later step may write the Deployment or the tuning, or create a pod.
	created := collect[*corev1.Pod](t, vsphereKey.Namespace, &corev1.PodList{}, watch.Added)
	deployments := collect[*appsv1.Deployment](t, vsphereKey.Namespace, &appsv1.DeploymentList{}, watch.Modified)
	tunings := collect[*v1alpha1.ProviderTuning](t, vsphereKey.Namespace, &v1alpha1.ProviderTuningList{},
		watch.Modified)

	t.Log("At rest, nothing is synced")
	for range 3 {
		if after := argo.await(converged); after.OperationState != before.OperationState {
			t.Errorf("Argo CD synced again: %s", after)
		}
	}

	t.Log("A typo fails the sync, and a value that the CRD refuses fails the comparison")
	argo.commit(commit(newVSphere, "flags: {vspherevm-concurency: 5}"))
	argo.await("OutOfSync Healthy", "last sync Failed", "vspherevm-concurrency")
	argo.commit(commit(newVSphere, "syncPeriod: 5min"))
	argo.await("Unknown Healthy", "ComparisonError", "syncPeriod")
	argo.commit(good)
	argo.await(converged)

	t.Log("In an outage, the comparison fails instead of reverting the tuning")
	restart := killManager(t)
	argo.await("Unknown Healthy", "ComparisonError", "failed calling webhook")
	restart()
	argo.await(converged, "last sync Failed")
	if writes := len(deployments()) + len(tunings()); writes > 0 {
		t.Errorf("the Deployment and the tuning were written %d times", writes)
	}

	t.Log("Without server-side diff, self-heal syncs in vain, but restarts nothing")
	argo.annotate("argocd.argoproj.io/compare-options-")
	argo.await("OutOfSync Healthy", "last sync Succeeded")
	if out, _ := capiflags(t, "", "status"); !strings.Contains(out.Stdout, "[client-side-diff]") {
		t.Errorf("status does not warn of Argo CD's diff:\n%s%s", out.Stdout, out.Stderr)
	}
	if pods := created(); len(pods) > 0 || awaitVSphere(t).UID != tuned.UID {
		t.Errorf("%d pods were created in place of %s", len(pods), tuned.Name)
	}
}

func TestArgoCDHealthCheck(t *testing.T) {
	program, dir := installed(t, "argocd", "argocd"), t.TempDir()
	patch, err := os.ReadFile(healthChecks)
	must(t, err)
	config, object := filepath.Join(dir, "argocd-cm.yaml"), filepath.Join(dir, "tuning.yaml")
	must(t, os.WriteFile(config, append(patch, "metadata: {name: argocd-cm}\n"...), 0o600))

	condition := func(kind, status, reason string) string {
		return fmt.Sprintf(`{type: %q, status: %q, reason: %q, message: because},`, kind, status, reason)
	}
	current := func(conditions string) string { return "{observedGeneration: 2, conditions: [" + conditions + "]}" }
	ready := condition(v1alpha1.ConditionReady, "True", v1alpha1.ReasonReady)
	notReady := func(reason string) string { return condition(v1alpha1.ConditionReady, "False", reason) }
	failed := notReady(v1alpha1.ReasonRolloutFailed) +
		condition(v1alpha1.ConditionStalled, "True", v1alpha1.ReasonRolloutFailed)
	const unseen = "Waiting for capiflags to see this generation"

	for name, c := range map[string]struct{ status, health, message string }{
		"no status":            {"null", "Progressing", unseen},
		"the default status":   {"{observedGeneration: -1}", "Progressing", unseen},
		"ready before an edit": {"{observedGeneration: 1, conditions: [" + ready + "]}", "Progressing", unseen},
		"ready":                {current(ready), "Healthy", "because"},
		"scaled to zero":       {current(notReady(v1alpha1.ReasonScaledToZero)), "Healthy", "because"},
		"rolling out":          {current(notReady(v1alpha1.ReasonRollingOut)), "Progressing", "because"},
		"paused":               {current(notReady(v1alpha1.ReasonPaused)), "Suspended", "because"},
		"failed":               {current(failed), "Degraded", "because"},
	} {
		for _, kind := range []string{v1alpha1.ProviderTuningKind, v1alpha1.DefaultTuningKind} {
			const manifest = "{apiVersion: capiflags.io/v1alpha1, kind: %s, metadata: {generation: 2}, status: %s}"
			must(t, os.WriteFile(object, fmt.Appendf(nil, manifest, kind, c.status), 0o600))
			out, err := node.Output(node.Command(t.Context(), program,
				"admin", "settings", "resource-overrides", "health", object, "--argocd-cm-path", config), "")
			must(t, err)
			if want := "STATUS: " + c.health + "\nMESSAGE: " + c.message + "\n"; !strings.Contains(out.Stdout, want) {
				t.Errorf("%s, %s: got %q, want %q", kind, name, out.Stdout, want)
			}
		}
	}
}
