package faults

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/test/framework"
)

// addNeighbour runs another mutating webhook in the trial's namespace. The API
// server calls configurations in the order of their names, and ours is capiflags.
func (tr *trial) addNeighbour(prefix string, change func(*corev1.Container)) (remove func()) {
	tr.T.Helper()
	const stamp = "example.com/seen"
	handle := func(_ context.Context, req admission.Request) admission.Response {
		var d appsv1.Deployment
		if err := json.Unmarshal(req.Object.Raw, &d); err != nil {
			return admission.Denied(err.Error())
		}
		change(&d.Spec.Template.Spec.Containers[0])
		metav1.SetMetaDataLabel(&d.ObjectMeta, stamp, "yes")
		changed, _ := json.Marshal(d)
		return admission.PatchResponseFromRaw(req.Object.Raw, changed)
	}
	server, err := cluster.ServeWebhook(&admission.Webhook{Handler: admission.HandlerFunc(handle)})
	tr.Must(err)
	configuration := &admissionregistrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: prefix + tr.Name},
		Webhooks: []admissionregistrationv1.MutatingWebhook{{
			Name: "neighbour.example.com", ClientConfig: server, AdmissionReviewVersions: []string{"v1"},
			TimeoutSeconds:     new(int32(30)),
			SideEffects:        new(admissionregistrationv1.SideEffectClassNone),
			ReinvocationPolicy: new(admissionregistrationv1.IfNeededReinvocationPolicy),
			NamespaceSelector: &metav1.LabelSelector{
				MatchLabels: map[string]string{corev1.LabelMetadataName: tr.Name},
			},
			Rules: []admissionregistrationv1.RuleWithOperations{{
				Operations: []admissionregistrationv1.OperationType{
					admissionregistrationv1.Create, admissionregistrationv1.Update,
				},
				Rule: admissionregistrationv1.Rule{
					APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"deployments"},
				},
			}},
		}},
	}
	tr.Must(cluster.Client.Create(tr.Context(), configuration))
	tr.Eventually(func() error {
		probe := framework.Deployment(tr.Name, "probe", "probe", "probe:v1.0.0")
		err := cluster.Client.Create(tr.Context(), probe, client.DryRunAll)
		if err != nil || probe.Labels[stamp] == "" {
			return errors.Join(errors.New("the other webhook is not called yet"), err)
		}
		return nil
	})
	return func() { tr.Must(cluster.Client.Delete(tr.Context(), configuration)) }
}

func toMirror(c *corev1.Container) {
	c.Image = strings.Replace(c.Image, "registry.k8s.io/", "mirror.example.com/", 1)
}

func toDigest(c *corev1.Container) {
	c.Image = framework.VSphereImage + "@sha256:" + strings.Repeat("ab", 32)
}

func TestAnotherWebhookRewritesImages(t *testing.T) {
	m := startManager(t)
	for name, test := range map[string]struct {
		prefix  string
		rewrite func(*corev1.Container)
	}{
		"to a mirror, before ours": {"a-", toMirror},
		"to a mirror, after ours":  {"z-", toMirror},
		"to a digest, after ours":  {"z-", toDigest},
	} {
		t.Run(name, func(t *testing.T) {
			tr := &trial{Namespace: newNamespace(t), leader: m}
			tr.addNeighbour(test.prefix, test.rewrite)
			tr.Tune(framework.Workers(20))
			tr.install()
			tr.AwaitReady()
			tr.Rollouts()
			before := tr.Deployment().Generation
			tr.install()
			d := tr.Deployment()
			image := d.Spec.Template.Spec.Containers[0].Image
			if d.Generation != before || strings.HasSuffix(image, framework.VSphereImage+":"+framework.VSphereVersion) {
				t.Errorf("applying again went from generation %d to %d, with the image %s", before, d.Generation, image)
			}
			tr.Tune(framework.Workers(30))
			tr.AwaitReady()
			tr.install()
			tr.wantRecovered(30, 2)
		})
	}
}

func TestAnotherWebhookUndoesTheRender(t *testing.T) {
	tr := newTrial(t, startManager(t))
	remove := tr.addNeighbour("z-", func(c *corev1.Container) {
		if i := slices.Index(c.Args, framework.WorkersFlag(30)); i >= 0 {
			c.Args[i] = framework.WorkersFlag(20)
		}
	})
	tr.Tune(framework.Workers(30))
	tr.awaitCause(v1alpha1.ReasonRenderOverruled)
	remove()
	tr.AwaitReady()
	// The other webhook's value looks like a manual edit, which the installer's next apply reverts.
	tr.install()
	tr.wantRecovered(30, 3)
}
