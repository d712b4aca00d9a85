package integration

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/test/framework"
)

// managerToken returns a client with the manager's token, whose writes are dry runs.
func managerToken(ns *framework.Namespace) client.Client {
	ns.T.Helper()
	c, err := cluster.ManagerClient(ns.Context())
	ns.Must(err)
	return client.NewDryRunClient(c)
}

func TestTokenSendsOnlyEmptyPatchesToProviders(t *testing.T) {
	ns := parallel(t)
	token := managerToken(ns)
	provider := ns.Install(ns.VSphere())
	patch := func(d *appsv1.Deployment, body string, opts ...client.PatchOption) error {
		return token.Patch(t.Context(), d.DeepCopy(), client.RawPatch(types.StrategicMergePatchType, []byte(body)),
			opts...)
	}
	ns.Must(patch(provider, "{}"))

	const (
		pod       = `{"spec": {"template": {"spec": {%s}}}}`
		container = `{"spec": {"template": {"spec": {"containers": [{"name": "manager", %s}]}}}}`
		withImage = `{"metadata": {"managedFields": [{}]},
			"spec": {"template": {"spec": {"containers": [{"name": "manager", "image": "example.com/other:v1"}]}}}}`
	)
	for name, body := range map[string]string{
		"the image":                            fmt.Sprintf(container, `"image": "example.com/other:v1"`),
		"the command":                          fmt.Sprintf(container, `"command": ["/other"]`),
		"the arguments":                        fmt.Sprintf(container, `"args": ["--v=9"]`),
		"the environment":                      fmt.Sprintf(container, `"env": [{"name": "A", "value": "b"}]`),
		"a removed probe":                      fmt.Sprintf(container, `"livenessProbe": null`),
		"the account":                          fmt.Sprintf(pod, `"serviceAccountName": "other"`),
		"a volume":                             fmt.Sprintf(pod, `"volumes": [{"name": "a", "emptyDir": {}}]`),
		"the replicas":                         `{"spec": {"replicas": 0}}`,
		"an annotation":                        `{"metadata": {"annotations": {"a": "b"}}}`,
		"the image, and cleared managedFields": withImage,
	} {
		t.Run(name, func(t *testing.T) { wantDeniedBy(t, "capiflags-deployments", patch(provider, body)) })
	}
	t.Run("the image, as the installer", func(t *testing.T) {
		body := fmt.Sprintf(container, `"image": "example.com/other:v1"`)
		wantDeniedBy(t, "capiflags-deployments",
			patch(provider, body, client.FieldOwner(provider.ManagedFields[0].Manager)))
	})
	t.Run("a Deployment that is not a provider", func(t *testing.T) {
		other := framework.Deployment(ns.Name, "other", "none", "example.com/other:v1")
		other.Labels = nil
		ns.Must(cluster.Client.Create(t.Context(), other))
		wantDeniedBy(t, "capiflags-deployments", patch(other, "{}"))
	})
}

func TestTokenCreatesOnlyAProbeWithoutPrivileges(t *testing.T) {
	ns := parallel(t)
	token := managerToken(ns)
	apply := func(change func(*corev1.Pod)) error {
		pod := plainProbe(ns.Name)
		change(pod)
		body, err := json.Marshal(pod)
		if err != nil {
			return err
		}
		return token.Patch(t.Context(), pod, client.RawPatch(types.ApplyPatchType, body))
	}
	ns.Must(apply(func(*corev1.Pod) {}))

	secret := corev1.LocalObjectReference{Name: "credentials"}
	for name, change := range map[string]func(*corev1.Pod){
		"a volume": func(p *corev1.Pod) {
			source := corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: secret.Name}}
			p.Spec.Volumes = []corev1.Volume{{Name: "a", VolumeSource: source}}
		},
		"a Secret in its environment": func(p *corev1.Pod) {
			source := &corev1.SecretEnvSource{LocalObjectReference: secret}
			p.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{SecretRef: source}}
		},
		"a token":           func(p *corev1.Pod) { p.Spec.AutomountServiceAccountToken = new(true) },
		"an account":        func(p *corev1.Pod) { p.Spec.ServiceAccountName = "manager" },
		"the host network":  func(p *corev1.Pod) { p.Spec.HostNetwork = true },
		"a label":           func(p *corev1.Pod) { p.Labels = map[string]string{"a": "b"} },
		"no deadline":       func(p *corev1.Pod) { p.Spec.ActiveDeadlineSeconds = nil },
		"root":              func(p *corev1.Pod) { p.Spec.SecurityContext.RunAsNonRoot = new(false) },
		"another container": func(p *corev1.Pod) { p.Spec.Containers[0].Name = "other" },
		"an init container": func(p *corev1.Pod) {
			p.Spec.InitContainers = []corev1.Container{{Name: "a", Image: "a"}}
		},
		"a container that may be root": func(p *corev1.Pod) {
			p.Spec.Containers[0].SecurityContext.RunAsNonRoot = new(false)
		},
		"privilege escalation": func(p *corev1.Pod) {
			p.Spec.Containers[0].SecurityContext.AllowPrivilegeEscalation = new(true)
		},
		"the default capabilities": func(p *corev1.Pod) {
			p.Spec.Containers[0].SecurityContext.Capabilities.Drop = []corev1.Capability{"NET_RAW"}
		},
		"a capability": func(p *corev1.Pod) {
			p.Spec.Containers[0].SecurityContext.Capabilities.Add = []corev1.Capability{"NET_ADMIN"}
		},
	} {
		t.Run(name, func(t *testing.T) { wantDeniedBy(t, "capiflags-probe", apply(change)) })
	}
}

// Many clusters harden every container in admission, and the policy sees the Pod after that.
func TestProbeMayBeHardenedByAnotherWebhook(t *testing.T) {
	ns := parallel(t)
	ctx, token := t.Context(), managerToken(ns)
	harden := admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return admission.Patched("", webhook.JSONPatchOp{
			Operation: "add", Path: "/spec/containers/0/securityContext/runAsNonRoot", Value: true,
		})
	})
	config, err := cluster.ServeWebhook(&admission.Webhook{Handler: harden})
	ns.Must(err)
	ns.Must(cluster.Client.Create(ctx, &admissionv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: ns.Name},
		Webhooks: []admissionv1.MutatingWebhook{{
			Name: "harden.example.com", ClientConfig: config, AdmissionReviewVersions: []string{"v1"},
			TimeoutSeconds:    new(int32(30)),
			SideEffects:       new(admissionv1.SideEffectClassNone),
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: ns.Name}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule: admissionv1.Rule{
					APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"},
				},
			}},
		}},
	}))
	body, err := json.Marshal(plainProbe(ns.Name))
	ns.Must(err)
	ns.Eventually(func() error {
		pod := plainProbe(ns.Name)
		ns.Must(token.Patch(ctx, pod, client.RawPatch(types.ApplyPatchType, body)))
		if pod.Spec.Containers[0].SecurityContext.RunAsNonRoot == nil {
			return errors.New("the other webhook is not called yet")
		}
		return nil
	})
}

// plainProbe returns the smallest Pod that the policy admits.
func plainProbe(namespace string) *corev1.Pod {
	return &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: probePod},
		Spec: corev1.PodSpec{
			AutomountServiceAccountToken: new(false), EnableServiceLinks: new(false),
			RestartPolicy: corev1.RestartPolicyNever, ActiveDeadlineSeconds: new(int64(60)),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot:   new(true),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Containers: []corev1.Container{{Name: "run-0", Image: acmeImage, SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
				Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			}}},
		},
	}
}

func TestTokenWritesOnlyLearnedFlagSets(t *testing.T) {
	ns := parallel(t)
	ctx, token := t.Context(), managerToken(ns)
	set := &v1alpha1.ProviderFlagSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: ns.Name, Name: "mine"},
		Spec: v1alpha1.ProviderFlagSetSpec{
			Provider: acmeProvider, Version: "v1.0.0", Flags: []v1alpha1.Flag{{Name: "a"}},
		},
	}
	wantDeniedBy(t, "capiflags-flagsets", token.Create(ctx, set.DeepCopy()))
	ns.Must(cluster.Client.Create(ctx, set))
	wantDeniedBy(t, "capiflags-flagsets", token.Delete(ctx, set))
	set.Labels = map[string]string{v1alpha1.LearntLabel: "true"}
	wantDeniedBy(t, "capiflags-flagsets", token.Update(ctx, set))
}

func TestTokenChangesOnlyTheCABundleOfItsWebhooks(t *testing.T) {
	ns := cluster.Namespace(t)
	token := managerToken(ns)
	const rights = "../../config/self-signed/rbac.yaml"
	_, err := cluster.Kubectl(t.Context(), "", "create", "--filename", rights)
	ns.Must(err)
	defer func() {
		_, err := cluster.Kubectl(t.Context(), "", "delete", "--filename", rights)
		ns.Must(err)
	}()
	type hook = admissionv1.MutatingWebhook
	update := func(change func(*hook)) error {
		stored := &admissionv1.MutatingWebhookConfiguration{}
		if err := cluster.Client.Get(t.Context(), client.ObjectKey{Name: "capiflags"}, stored); err != nil {
			return err
		}
		change(&stored.Webhooks[0])
		return token.Update(t.Context(), stored)
	}
	ns.Eventually(func() error { return update(func(w *hook) { w.ClientConfig.CABundle = cluster.Config.CAData }) })

	for name, change := range map[string]func(*hook){
		"the address":  func(w *hook) { *w.ClientConfig.URL += "/other" },
		"the rules":    func(w *hook) { w.Rules[0].Resources = []string{"daemonsets"} },
		"the selector": func(w *hook) { w.ObjectSelector = nil },
		"the name":     func(w *hook) { w.Name = "other.capiflags.io" },
	} {
		t.Run(name, func(t *testing.T) { wantDeniedBy(t, "capiflags-certificate", update(change)) })
	}
}

// wantDeniedBy tells a policy's denial from a denial by RBAC, which is also Forbidden.
func wantDeniedBy(t *testing.T, policy string, err error) {
	t.Helper()
	(&framework.Namespace{T: t}).WantDenied(err, "ValidatingAdmissionPolicy '"+policy+"'")
}

func TestClearedManagedFieldsAreReportedWithTheFix(t *testing.T) {
	ns := parallel(t)
	cleared := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"managedFields": [{}]}}`))
	ns.Must(cluster.Client.Patch(t.Context(), ns.Install(ns.VSphere()), cleared))

	ns.Tune(framework.Workers(20))
	tuning := ns.Await(framework.TuningName, v1alpha1.ConditionApplied, v1alpha1.ReasonWriteFailed)
	ns.WantText(framework.Condition(tuning, v1alpha1.ConditionApplied).Message, "managedFields", "--server-side")

	// This is the command of docs/threat-model.md. The second edit needs the manager's own patch.
	ns.Kubectl("{apiVersion: apps/v1, kind: Deployment, metadata: {name: "+framework.VSphereDeployment+"}}",
		"apply", "--server-side", "--filename=-")
	ns.AwaitArgs(framework.VSphereArgs(framework.WorkersFlag(20)))
	ns.Tune(framework.Workers(30))
	ns.AwaitArgs(framework.VSphereArgs(framework.WorkersFlag(30)))
}
