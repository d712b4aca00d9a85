package integration

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

const vsphere = framework.VSphereProvider

// setDefaults gives the fleet a sync period, except for the excluded providers.
func (f *fleet) setDefaults(minutes int, excluded ...*appsv1.Deployment) {
	f.T.Helper()
	t := f.defaults(syncEvery(time.Duration(minutes) * time.Minute))
	for _, d := range excluded {
		t.Spec.Providers.Exclude = append(t.Spec.Providers.Exclude, d.Labels[translate.ProviderLabel])
	}
	f.Must(cluster.Apply(f.Context(), t, "kubectl"))
}

func (f *fleet) patch(d *appsv1.Deployment, patch string, opts ...client.PatchOption) error {
	return cluster.Client.Patch(f.Context(), d.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(patch)),
		opts...)
}

// awaitMessage waits until Ready has the reason, and a message with these parts.
func (f *fleet) awaitMessage(reason string, parts ...string) {
	f.T.Helper()
	f.Eventually(func() error {
		message := meta.FindStatusCondition(f.await(reason).Status.Conditions, v1alpha1.ConditionReady).Message
		lacks := func(part string) bool { return !strings.Contains(message, part) }
		return errorIf(slices.ContainsFunc(parts, lacks), fmt.Sprintf("want %q in %q", parts, message))
	})
}

func (f *fleet) awaitRestored(manifests ...*appsv1.Deployment) {
	f.T.Helper()
	for _, manifest := range manifests {
		f.Eventually(func() error {
			d := f.Named(manifest.Name)
			restored := !render.HasRecord(d) && slices.Equal(framework.ArgsOf(d), framework.ArgsOf(manifest))
			return errorIf(!restored, d.Name+" is not restored")
		})
	}
}

// refuse has an admission policy deny every update of d, until allow is called.
func (f *fleet) refuse(d *appsv1.Deployment) (allow func()) {
	f.T.Helper()
	name := metav1.ObjectMeta{Name: f.Name}
	policy := &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{
			ObjectSelector: &metav1.LabelSelector{MatchLabels: d.Labels},
			ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Update},
				Rule: admissionv1.Rule{
					APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"deployments"},
				},
			}}},
		},
		Validations: []admissionv1.Validation{{Expression: "false"}},
	}}
	binding := &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name}
	binding.Spec.PolicyName, binding.Spec.ValidationActions = f.Name, []admissionv1.ValidationAction{admissionv1.Deny}
	f.Must(cluster.Client.Create(f.Context(), policy))
	f.Must(cluster.Client.Create(f.Context(), binding))
	allow = func() {
		for _, object := range []client.Object{binding, policy} {
			f.Must(client.IgnoreNotFound(cluster.Client.Delete(context.WithoutCancel(f.Context()), object)))
		}
	}
	f.T.Cleanup(allow)
	f.Eventually(func() error { return errorIf(f.patch(d, "{}", client.DryRunAll) == nil, "no denial yet") })
	return allow
}

func TestExcludingAProviderWithNoPodUnblocksTheRest(t *testing.T) {
	for reason, breakPods := range map[string]func(*fleet, *appsv1.Deployment){
		v1alpha1.ReasonRolloutFailed: func(_ *fleet, d *appsv1.Deployment) {
			c := &d.Spec.Template.Spec.Containers[0]
			c.Image += "-broken"
			cluster.Kubelet.RegisterImage(c.Image, v1alpha1.ProviderFlagSetSpec{
				Flags: []v1alpha1.Flag{{Name: "v", Type: v1alpha1.TypeInt}},
			})
		},
		v1alpha1.ReasonRollingOut: func(f *fleet, _ *appsv1.Deployment) { f.T.Cleanup(cluster.Kubelet.Hold(f.Name)) },
	} {
		t.Run(reason, func(t *testing.T) {
			// The kubelet holds whole namespaces, so the broken provider gets its own namespace, which sorts first.
			first, rest := newFleet(t), newFleet(t)
			if first.Name > rest.Name {
				first, rest = rest, first
			}
			broken := first.newest(vsphere)
			broken.Labels[translate.ProviderLabel] = rest.Name + "-broken"
			breakPods(first, broken)
			first.resync()
			rest.Install(rest.newest(vsphere))
			first.wantRevisions("1")
			rest.wantRevisions("1")

			rest.setDefaults(20)
			rest.awaitMessage(reason, first.Name+"/"+broken.Name, "1 still to go")
			rest.wantRevisions("1")
			rest.setDefaults(20, broken)
			rest.await(v1alpha1.ReasonReady)
			rest.wantRevisions("2")
			first.awaitRestored(broken)
		})
	}
}

func TestRefusedProviderDoesNotBlockTheRest(t *testing.T) {
	f := newFleet(t, vsphere, vsphere, vsphere)
	f.setDefaults(20)
	f.wantRevisions("222")
	f.await(v1alpha1.ReasonReady)
	refused := f.manifests[0]
	allow := f.refuse(refused)

	f.setDefaults(30)
	f.awaitMessage(v1alpha1.ReasonWriteFailed, refused.Name, "no other provider waits")
	f.wantRevisions("233")
	f.setDefaults(40, refused)
	f.awaitMessage(v1alpha1.ReasonWriteFailed, refused.Name, "no other provider waits")
	f.wantRevisions("244")

	f.Must(cluster.Client.DeleteAllOf(t.Context(), &v1alpha1.DefaultTuning{}))
	f.awaitRestored(f.manifests[1:]...)
	f.AwaitEvent(v1alpha1.ReasonWriteFailed, refused.Name)
	allow()
	f.awaitRestored(refused)
}

func TestProviderThatStartsNoPodsDoesNotBlockTheRest(t *testing.T) {
	f := newFleet(t, vsphere, vsphere, vsphere, vsphere, vsphere)
	terminating, deleted, paused, scaled := f.manifests[0], f.manifests[1], f.manifests[2], f.manifests[3]
	f.Must(f.patch(terminating, `{"metadata": {"finalizers": ["example.com/keep"]}}`))
	release := cluster.Kubelet.Hold(f.Name)
	defer release()
	turnOf := func(d *appsv1.Deployment) {
		f.awaitMessage(v1alpha1.ReasonRollingOut, "pods of Deployment "+f.Name+"/"+d.Name)
	}

	f.setDefaults(20)
	turnOf(terminating)
	f.Must(cluster.Client.Delete(t.Context(), terminating))
	turnOf(deleted)
	f.Must(cluster.Client.Delete(t.Context(), deleted))
	turnOf(paused)
	f.Must(f.patch(paused, `{"spec": {"paused": true}}`))
	turnOf(scaled)
	f.Must(f.patch(scaled, `{"spec": {"replicas": 0}}`))
	turnOf(f.manifests[4])
	release()
	f.awaitMessage(v1alpha1.ReasonReady, paused.Name+" is paused")
	f.Must(f.patch(terminating, `{"metadata": {"finalizers": null}}`))
}

func TestNewManagerRestoresOneProviderAtATime(t *testing.T) {
	f := newFleet(t, vsphere, vsphere, vsphere)
	f.setDefaults(20)
	f.wantRevisions("222")
	f.await(v1alpha1.ReasonReady)
	// Going back to the first ReplicaSet needs a new pod, which stays Pending.
	release := cluster.Kubelet.Hold(f.Name)
	defer release()
	f.Must(cluster.Client.DeleteAllOf(t.Context(), &v1alpha1.DefaultTuning{}))
	f.wantRevisions("322")
	f.AwaitEvent(v1alpha1.ReasonRollingOut, f.manifests[0].Name)

	restartManager(t)
	// Each leader sends the Event once, after it has decided whose turn it is.
	f.Eventually(func() error { return errorIf(len(f.Events()) < 2, "the new manager has not said why it waits") })
	if args := framework.ArgsOf(f.Named(f.manifests[1].Name)); slices.Equal(args, framework.ArgsOf(f.manifests[1])) {
		t.Error("the second provider was restored during the rollout of the first")
	}
	f.wantRevisions("322")
	release()
	f.awaitRestored(f.manifests...)
	f.wantRevisions("333")
}
