package e2e

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/e2e/node"
	"github.com/capiflags/capiflags/test/framework"
)

const (
	operatorVersion = "v0.28.0"
	operatorImage   = "node.invalid/cluster-api-operator:" + operatorVersion
)

var operatorKey = client.ObjectKey{Namespace: "capi-operator-system", Name: "capi-operator-controller-manager"}

// operatorPatch lifts the CPU limit of 100m, which would slow every test and
// skew the benchmark. With no Lease to renew, the operator survives a busy machine.
const operatorPatch = `
- {op: replace, path: /spec/template/spec/containers/0/image, value: "` + operatorImage + `"}
- {op: remove, path: /spec/template/spec/containers/0/resources/limits}
- {op: remove, path: /spec/template/spec/containers/0/args}
`

// coreProvider returns the operator's resource for core. The settings are in
// flow style, as in "manager: {verbosity: 2}".
func coreProvider(version, settings string) string {
	return fmt.Sprintf(`
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: CoreProvider
metadata: {name: cluster-api, namespace: capi-system}
spec: {version: %[1]s, fetchConfig: {selector: {matchLabels: {core: %[1]s}}}, %[2]s}
`, version, settings)
}

// coreByOperator has the operator run a stock core at the given version, and returns its pod.
// The extra arguments are for [useChart].
func coreByOperator(t testing.TB, version string, helmArgs ...string) *corev1.Pod {
	t.Helper()
	uninstall := func(t testing.TB) {
		kubectl(t, "", "delete", "coreproviders", "--all", "--all-namespaces")
	}
	if startWith(t, "operator", version, uninstall, helmArgs) {
		installOperator(t)
		offerCore(t, version)
	}
	// The operator has no readiness probe, so its webhook may still be starting.
	eventually(t, func() error { return tryApply(t.Context(), coreProvider(version, "")) })
	awaitOperator(t)
	return awaitCore(t, withTag(version), withStockArgs)
}

func installOperator(t testing.TB) {
	t.Helper()
	ctx := t.Context()
	if _, err := rolledOut(ctx, operatorKey); err != nil {
		program, err := framework.OperatorManager.Build(ctx)
		must(t, err)
		must(t, cluster.LoadProgram(ctx, program, operatorImage))
		manifests, err := upstreamManifests(ctx, framework.OperatorManager, "config/default", operatorPatch)
		must(t, err)
		apply(t, manifests)
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: coreKey.Namespace}}
	must(t, client.IgnoreAlreadyExists(cluster.Client.Create(ctx, namespace)))
	for _, version := range coreVersions {
		offerCore(t, version)
	}
	must(t, awaitRollout(ctx, operatorKey))
}

// offerCore makes the pinned core available to the kubelet and the operator as the given release.
func offerCore(t testing.TB, version string) {
	t.Helper()
	pinned, image := coreRepository+":"+newCore, coreRepository+":"+version
	if image != pinned {
		must(t, cluster.Tag(t.Context(), pinned, image))
	}
	metadata, err1 := os.ReadFile(filepath.Join(releases, newCore, "metadata.yaml"))
	components, err2 := os.ReadFile(filepath.Join(releases, newCore, "components.yaml"))
	must(t, errors.Join(err1, err2))
	offerRelease(t, coreKey.Namespace, "core", version, string(metadata),
		strings.ReplaceAll(string(components), pinned, image))
}

// offerRelease stores a release for the operator, in a ConfigMap whose label has the version as its value.
func offerRelease(t testing.TB, namespace, label, version, metadata, components string) {
	t.Helper()
	var compressed bytes.Buffer
	writer := gzip.NewWriter(&compressed)
	_, err := writer.Write([]byte(components))
	must(t, errors.Join(err, writer.Close()))
	must(t, client.IgnoreAlreadyExists(cluster.Client.Create(t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: version,
			Labels:      map[string]string{label: version},
			Annotations: map[string]string{"provider.cluster.x-k8s.io/compressed": "true"},
		},
		Data:       map[string]string{"metadata": metadata},
		BinaryData: map[string][]byte{"components": compressed.Bytes()},
	})))
}

// stored returns the cluster's copy of the object that the manifest names.
func stored(t testing.TB, manifest string) *unstructured.Unstructured {
	t.Helper()
	objects, err := framework.Decode(manifest)
	must(t, err)
	must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(objects[0]), objects[0]))
	return objects[0]
}

// awaitOperator waits until the operator has applied the CoreProvider's current spec.
func awaitOperator(t testing.TB) {
	t.Helper()
	awaitInstalled(t, coreProvider(newCore, ""))
}

// awaitInstalled waits until the operator has applied the current spec of the resource that the manifest names.
func awaitInstalled(t testing.TB, manifest string) {
	t.Helper()
	eventually(t, func() error {
		resource := stored(t, manifest)
		observed, _, _ := unstructured.NestedInt64(resource.Object, "status", "observedGeneration")
		installed, _, _ := unstructured.NestedString(resource.Object, "status", "installedVersion")
		wanted, _, _ := unstructured.NestedString(resource.Object, "spec", "version")
		if observed != resource.GetGeneration() || installed != wanted {
			return fmt.Errorf("the operator is not done with generation %d: %v",
				resource.GetGeneration(), resource.Object["status"])
		}
		return nil
	})
}

// coreByClusterctl has clusterctl install a stock core at the given version, and returns its pod.
func coreByClusterctl(t testing.TB, version string) *corev1.Pod {
	t.Helper()
	uninstall := func(t testing.TB) { clusterctl(t, "delete", "--core=cluster-api", "--include-crd") }
	if startWith(t, "clusterctl", version, uninstall, nil) {
		initCore(t, version)
	}
	return awaitCore(t, withTag(version), withStockArgs)
}

func initCore(t testing.TB, version string) {
	t.Helper()
	// clusterctl would download cert-manager if these kinds were missing.
	for _, kind := range []string{"Certificate", "Issuer"} {
		apply(t, schemalessCRD("cert-manager.io", "v1", kind))
	}
	clusterctl(t, "init", "--core=cluster-api:"+version, "--bootstrap=-", "--control-plane=-")
}

// clusterctl runs the real command on the local repository, and returns its standard output.
func clusterctl(t testing.TB, args ...string) string {
	t.Helper()
	program, err := framework.Clusterctl.Build(t.Context())
	must(t, err)
	config := filepath.Join(t.TempDir(), "clusterctl.yaml")
	const providers = "providers: [{name: cluster-api, type: CoreProvider, url: %s/%s/components.yaml}]"
	must(t, os.WriteFile(config, fmt.Appendf(nil, providers, releases, newCore), 0o600))
	cmd := node.Command(t.Context(), program, append(args, "--config", config)...)
	cmd.Env = append(cmd.Env, "CLUSTERCTL_DISABLE_VERSIONCHECK=true", "GOPROXY=off")
	out, err := node.Output(cmd, "")
	must(t, err)
	return out.Stdout
}
