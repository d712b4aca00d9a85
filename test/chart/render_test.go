// Package chart tests the Helm chart with the real helm.
package chart

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/diff"
	"sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/test/framework"
)

const chart = "../../config/chart"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// helm runs a command that needs no cluster, without a kubeconfig.
func helm(t *testing.T, stdin string, args ...string) (string, error) {
	t.Helper()
	framework.NeedTools(t)
	path, err := framework.Tool("helm")
	must(t, err)
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + os.DevNull}
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%w: %s%s", err, out, &stderr)
	}
	return string(out), nil
}

func template(t *testing.T, namespace, values string) (string, error) {
	t.Helper()
	return helm(t, values, "template", "capiflags", chart, "--namespace", namespace, "--values", "-")
}

// objects are keyed by kind and name, as in Deployment/capiflags-manager.
type objects map[string]*unstructured.Unstructured

func index(list []*unstructured.Unstructured) objects {
	all := objects{}
	for _, object := range list {
		all[object.GetKind()+"/"+object.GetName()] = object
	}
	return all
}

func render(t *testing.T, values string) objects {
	t.Helper()
	manifests, err := template(t, framework.ManagerNamespace, values)
	must(t, err)
	list, err := framework.Decode(manifests)
	must(t, err)
	return index(list)
}

func text(t *testing.T, object *unstructured.Unstructured) string {
	t.Helper()
	out, err := yaml.Marshal(object)
	must(t, err)
	return string(out)
}

func TestDefaultsEqualTheKustomizeInstall(t *testing.T) {
	expectEqualInstalls(t, "config/default", "crds: {keep: false}")
}

func TestSelfSignedEqualsItsKustomizeOverlay(t *testing.T) {
	expectEqualInstalls(t, "config/self-signed", "{crds: {keep: false}, certificate: {selfSigned: true}}")
}

func expectEqualInstalls(t *testing.T, kustomization, values string) {
	t.Helper()
	list, err := framework.Kustomize(t.Context(), kustomization)
	must(t, err)
	want := index(list)
	delete(want, "Namespace/"+framework.ManagerNamespace)

	for name, got := range render(t, values) {
		for _, label := range []string{"app.kubernetes.io/instance", "app.kubernetes.io/managed-by", "helm.sh/chart"} {
			unstructured.RemoveNestedField(got.Object, "metadata", "labels", label)
		}
		if want[name] == nil {
			t.Errorf("only the chart has %s", name)
		} else if text(t, got) != text(t, want[name]) {
			t.Errorf("%s differs; run make generate, or edit the chart's template:\n%s",
				name, diff.Diff(want[name], got))
		}
		delete(want, name)
	}
	for name := range want {
		t.Errorf("the chart lacks %s", name)
	}
}

// mutatingWebhooks returns the entries of the MutatingWebhookConfiguration.
func mutatingWebhooks(t *testing.T, values string) []admissionv1.MutatingWebhook {
	t.Helper()
	var configuration admissionv1.MutatingWebhookConfiguration
	object := render(t, values)["MutatingWebhookConfiguration/capiflags"]
	must(t, yaml.UnmarshalStrict([]byte(text(t, object)), &configuration))
	return configuration.Webhooks
}

func TestExactlyOneDeploymentWebhookMatchesARequest(t *testing.T) {
	// --reuse-values leaves the value unset if the earlier chart did not have it.
	for _, values := range []string{"", "deploymentFailurePolicy: null"} {
		webhooks := mutatingWebhooks(t, values)
		open, closed := webhooks[0], webhooks[1]
		if *open.FailurePolicy != admissionv1.Ignore || *closed.FailurePolicy != admissionv1.Fail {
			t.Errorf("%q: the policies are %s and %s", values, *open.FailurePolicy, *closed.FailurePolicy)
		}
		want := closed.DeepCopy()
		want.Name, want.FailurePolicy = "deployments.capiflags.io", open.FailurePolicy
		want.MatchConditions = []admissionv1.MatchCondition{
			{Name: open.MatchConditions[0].Name, Expression: "!(" + closed.MatchConditions[0].Expression + ")"},
		}
		if len(closed.MatchConditions) != 1 || !reflect.DeepEqual(*want, open) {
			t.Errorf("%q: the entries are not complements:\n%s", values, diff.Diff(*want, open))
		}
	}
}

func TestIgnoreAndFailApplyToEveryDeploymentWrite(t *testing.T) {
	for _, policy := range []admissionv1.FailurePolicyType{admissionv1.Ignore, admissionv1.Fail} {
		want := slices.Delete(mutatingWebhooks(t, ""), 1, 2)
		want[0].FailurePolicy, want[0].MatchConditions = &policy, nil
		if got := mutatingWebhooks(t, "deploymentFailurePolicy: "+string(policy)); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n%s", policy, diff.Diff(want, got))
		}
	}
}

func TestLearningOffDropsItsRights(t *testing.T) {
	off := render(t, "learn: false")
	for name := range render(t, "") {
		if _, kept := off[name]; kept == strings.HasSuffix(name, "/capiflags-learn") {
			t.Errorf("%s: kept is %t", name, kept)
		}
	}
	if deployment := text(t, off["Deployment/capiflags-manager"]); !strings.Contains(deployment, "--learn=false") {
		t.Error(deployment)
	}
}

func TestChartPassesLint(t *testing.T) {
	_, err := helm(t, "", "lint", "--strict", chart)
	must(t, err)
}

func TestEverythingMovesToTheReleaseNamespace(t *testing.T) {
	manifests, err := template(t, "123", "metrics: {serviceMonitor: {enabled: true}}")
	must(t, err)
	if strings.Contains(manifests, framework.ManagerNamespace) || strings.Contains(manifests, "namespace: 123") {
		t.Errorf("a namespace is the default or a number:\n%s", manifests)
	}
}

func TestValuesShapeTheObjects(t *testing.T) {
	const deployment = "Deployment/capiflags-manager"
	for name, c := range map[string]struct {
		values string
		holds  map[string][]string
		absent []string
	}{
		"controller tuning": {
			values: "controller: {syncPeriod: 1h, kubeAPIQPS: 2.5, kubeAPIBurst: 1000000, writeInterval: 0s}",
			holds: map[string][]string{deployment: {
				"--sync-period=1h\n", "--kube-api-qps=2.5\n", "--kube-api-burst=1000000\n", "--write-interval=0s\n",
			}},
		},
		"pod settings": {
			values: "{image: {repository: example.com/m, tag: v1}, priorityClassName: high, " +
				"nodeSelector: {a: b}, podLabels: {c: d}}",
			holds: map[string][]string{
				deployment: {"image: example.com/m:v1", "priorityClassName: high", "a: b", "c: d"},
			},
		},
		"an existing certificate": {
			values: "certificate: {existingSecret: mine, caBundle: '-----BEGIN CERTIFICATE-----'}",
			holds: map[string][]string{
				deployment:                                 {"secretName: mine"},
				"MutatingWebhookConfiguration/capiflags":   {"caBundle: LS0tLS1CRUdJTi"},
				"ValidatingWebhookConfiguration/capiflags": {"caBundle: LS0tLS1CRUdJTi"},
			},
			absent: []string{
				"Certificate/capiflags-webhook", "Certificate/capiflags-ca", "Issuer/capiflags-selfsigned",
			},
		},
		"an existing issuer": {
			values: "certificate: {issuerRef: {kind: ClusterIssuer, name: ours}}",
			holds:  map[string][]string{"Certificate/capiflags-webhook": {"kind: ClusterIssuer", "name: ours"}},
			absent: []string{"Certificate/capiflags-ca", "Issuer/capiflags-ca", "Issuer/capiflags-selfsigned"},
		},
		"monitoring": {
			values: "metrics: {readers: [{kind: Group, name: scrapers}], " +
				"serviceMonitor: {enabled: true, interval: 1m, labels: {team: a}}}",
			holds: map[string][]string{
				"ServiceMonitor/capiflags":                    {"interval: 1m", "team: a", "key: token"},
				"Secret/capiflags-metrics-reader":             {"service-account.name: capiflags-metrics-reader"},
				"ServiceAccount/capiflags-metrics-reader":     {"kind: ServiceAccount"},
				"ClusterRoleBinding/capiflags-metrics-reader": {"name: scrapers", "kind: ServiceAccount"},
			},
		},
		"alerts": {
			values: "metrics: {prometheusRule: {enabled: true, labels: {team: a}}}",
			holds: map[string][]string{
				"PrometheusRule/capiflags": {"alert: CapiflagsManagerAbsent", "{{ $labels.", "team: a"},
			},
		},
		"no CRDs": {
			values: "crds: {install: false}",
			absent: []string{"CustomResourceDefinition/providertunings.capiflags.io"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			all := render(t, c.values)
			for object, parts := range c.holds {
				got := text(t, all[object])
				if slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(got, part) }) {
					t.Errorf("%s lacks one of %q:\n%s", object, parts, got)
				}
			}
			for _, object := range c.absent {
				if all[object] != nil {
					t.Errorf("%s is there", object)
				}
			}
		})
	}
}

func TestBadValuesAreRefusedByName(t *testing.T) {
	for values, want := range map[string]string{ //nolint:gosec // A Secret's name is not a credential.
		"controller: {syncperiod: 5m}":                             "syncperiod",
		"controller: {syncPeriod: 1d}":                             "syncPeriod",
		"controller: {maxConcurrentReconciles: 0}":                 "maxConcurrentReconciles",
		"controller: {syncPeriod: 500ms}":                          "syncPeriod",
		"controller: {statusUpdateFrequency: 0s}":                  "statusUpdateFrequency",
		"controller: {syncPeriod: 0.5s}":                           "syncPeriod",
		"validation: relaxed":                                      "validation",
		"deploymentFailurePolicy: closed":                          "deploymentFailurePolicy",
		"certificate: {selfSigned: true, issuerRef: {name: ours}}": "set one of them",
		"replica: 3":                          "replica",
		"certificate: {existingSecret: mine}": "--set-file certificate.caBundle",
	} {
		if _, err := template(t, "default", values); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error that names %s", values, err, want)
		}
	}
}
