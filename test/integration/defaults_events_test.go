package integration

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

// addLastWebhook has another mutating webhook answer the updates of a resource in the namespace, after ours.
func addLastWebhook(ns *framework.Namespace, resource string, handle admission.HandlerFunc) (remove func()) {
	ns.T.Helper()
	server, err := cluster.ServeWebhook(&admission.Webhook{Handler: handle})
	ns.Must(err)
	configuration := &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "z-" + ns.Name},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "last.example.com", ClientConfig: server, AdmissionReviewVersions: []string{"v1"},
			TimeoutSeconds:     new(int32(30)),
			SideEffects:        new(admissionv1.SideEffectClassNone),
			ReinvocationPolicy: new(admissionv1.IfNeededReinvocationPolicy),
			NamespaceSelector: &metav1.LabelSelector{
				MatchLabels: map[string]string{corev1.LabelMetadataName: ns.Name},
			},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Update},
				Rule: admissionv1.Rule{
					APIGroups: []string{"*"}, APIVersions: []string{"*"}, Resources: []string{resource},
				},
			}},
		}},
	}
	ns.Must(cluster.Client.Create(ns.Context(), configuration))
	remove = func() {
		ns.Must(client.IgnoreNotFound(cluster.Client.Delete(context.WithoutCancel(ns.Context()), configuration)))
	}
	ns.T.Cleanup(remove)
	return remove
}

// The wait is an hour, so a manager that began the wait again would not finish it within the test.
func TestOverruledRenderStallsAcrossARestart(t *testing.T) {
	restartManager(t, "--stall-after=1h")
	f := newFleet(t, vsphere)
	undo := func(_ context.Context, r admission.Request) admission.Response {
		if r.UserInfo.Username != framework.ManagerUser {
			return admission.Allowed("").WithWarnings("the other webhook is called")
		}
		return admission.PatchResponseFromRaw(r.Object.Raw, r.OldObject.Raw)
	}
	remove := addLastWebhook(f.Namespace, "deployments", undo)
	f.Eventually(func() error {
		said := f.Warnings(func(c client.Client) error {
			return c.Patch(f.Context(), f.manifests[0].DeepCopy(), client.MergeFrom(f.manifests[0]), client.DryRunAll)
		})
		return errorIf(!strings.Contains(said, "the other webhook"), "the other webhook is not called yet")
	})
	const overruled = v1alpha1.ReasonRenderOverruled
	f.setDefaults(20)
	f.Tune(framework.Workers(20))
	f.await(overruled)
	awaitReconciling(f.Namespace, framework.TuningName, overruled)

	f.Must(manager.Stop())
	began := time.Now().Add(-time.Hour)
	backdateReconciling(f.Namespace, framework.TuningName, began)
	f.Must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		defaults := f.await(overruled)
		reconciling := meta.FindStatusCondition(defaults.Status.Conditions, v1alpha1.ConditionReconciling)
		reconciling.LastTransitionTime = metav1.NewTime(began)
		return cluster.Client.Status().Update(f.Context(), defaults)
	}))
	// A new pod leads before its Service sends it the webhook's calls.
	f.Outage(func() {
		f.Must(manager.Start(f.Context()))
		f.AwaitEvent(v1alpha1.ReasonWebhookUnreachable, f.manifests[0].Name)
	})
	f.Await(framework.TuningName, v1alpha1.ConditionStalled, overruled)
	f.Eventually(func() error {
		stalled := meta.IsStatusConditionTrue(f.await(overruled).Status.Conditions, v1alpha1.ConditionStalled)
		return errorIf(!stalled, "the DefaultTuning is not stalled")
	})

	remove()
	f.await(v1alpha1.ReasonReady)
	f.AwaitReady()
}

func TestEventRendersOnlyTheProvidersThatItAffects(t *testing.T) {
	// The image of this provider has no version, so each of its renders reads its owner.
	bystander, other := newFleet(t), newFleet(t, vsphere)
	owner := vsphereResource(bystander.Namespace, map[string]any{})
	other.Must(cluster.Client.Create(t.Context(), owner))
	d := framework.OwnedBy(bystander.VSphere(), owner)
	d.Spec.Template.Spec.Containers[0].Image = framework.VSphereImage + "@sha256:" + strings.Repeat("ab", 32)
	bystander.Install(d)
	bystander.Eventually(func() error { return cluster.RolledOut(t.Context(), d) })
	awaitSyncPeriod := func(want bool) {
		other.Eventually(func() error {
			providers := other.await(v1alpha1.ReasonReady).Status.Providers
			return errorIf(len(providers) != 1 || (len(providers[0].Applied) > 0) != want,
				fmt.Sprintf("%+v", providers))
		})
	}
	other.setDefaults(20)
	awaitSyncPeriod(true)

	const events = 20
	start := time.Now()
	for i := range events {
		name := fmt.Sprint("unused-", i)
		other.Must(other.TryTuning(name, framework.Spec{Provider: "infrastructure-aws"}))
		other.Await(name, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	}
	// A few renders may still follow from the provider's own rollout.
	if reads := len(bystander.Requests(start).Verb("get").On("infrastructureproviders")); reads >= events/2 {
		t.Errorf("%d tunings in another namespace caused %d renders", events, reads)
	}

	// This tuning takes over the setting, and leaves the arguments as they are.
	other.Tune(framework.Spec{SyncPeriod: &metav1.Duration{Duration: 20 * time.Minute}})
	awaitSyncPeriod(false)
	other.Untune()
	awaitSyncPeriod(true)
}

func TestTuningUpdatesTheGateWarningOfTheDefaults(t *testing.T) {
	f := newFleet(t, "cluster-api", "control-plane-kubeadm")
	awaitMismatch := func(want bool) {
		f.Eventually(func() error {
			findings := f.await(v1alpha1.ReasonReady).Status.Findings
			isMismatch := func(f v1alpha1.Finding) bool { return f.Code == string(translate.CodeGateMismatch) }
			return errorIf(slices.ContainsFunc(findings, isMismatch) != want, fmt.Sprintf("%+v", findings))
		})
	}
	f.Must(f.tryDefaults(v1alpha1.DefaultSettings{FeatureGates: map[string]bool{"ClusterTopology": true}}))
	awaitMismatch(false)
	f.Tune(framework.Spec{Provider: "control-plane-kubeadm", FeatureGates: map[string]bool{"ClusterTopology": false}})
	awaitMismatch(true)
	f.Untune()
	awaitMismatch(false)
}
