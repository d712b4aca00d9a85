package e2e

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/e2e/node"
)

// The second provider is a sleeping program under the name of vSphere's image, so it installs in seconds.
const (
	vsphereRepository = "registry.k8s.io/cluster-api-vsphere/cluster-api-vsphere-controller"
	oldVSphere        = "v1.14.0"
	newVSphere        = "v1.16.1"
	// newVSphereFlag is a flag of newVSphere that oldVSphere lacks.
	newVSphereFlag = "virtualmachinegroup-concurrency"
)

var vsphereKey = client.ObjectKey{Namespace: "capv-system", Name: "capv-controller-manager"}

const vsphereMetadata = `
apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Metadata
releaseSeries:
- {major: 1, minor: 13, contract: v1beta1}
- {major: 1, minor: 14, contract: v1beta1}
- {major: 1, minor: 15, contract: v1beta1}
- {major: 1, minor: 16, contract: v1beta2}
`

func vsphereDeployment(version string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata:
  name: capv-controller-manager
  namespace: capv-system
  labels: {cluster.x-k8s.io/provider: infrastructure-vsphere}
spec:
  replicas: 1
  selector: {matchLabels: {app: capv}}
  template:
    metadata: {labels: {app: capv}}
    spec:
      terminationGracePeriodSeconds: 1
      containers: [{name: manager, image: "%s:%s", args: [--leader-elect]}]
`, vsphereRepository, version)
}

func vsphereProvider(version string) string {
	return fmt.Sprintf(`
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: InfrastructureProvider
metadata: {name: vsphere, namespace: capv-system}
spec: {version: %[1]s, fetchConfig: {selector: {matchLabels: {vsphere: %[1]s}}}}
`, version)
}

// vsphereTuning returns a ProviderTuning. The settings are in flow style, as in "verbosity: 2".
func vsphereTuning(name, settings string) string {
	return fmt.Sprintf(`
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata: {name: %s, namespace: capv-system}
spec: {provider: infrastructure-vsphere, %s}
`, name, settings)
}

// offerVSphere makes releases available to the kubelet and the operator. The end of the test uninstalls vSphere.
func offerVSphere(t *testing.T, versions ...string) {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: vsphereKey.Namespace}}
	must(t, client.IgnoreAlreadyExists(cluster.Client.Create(t.Context(), namespace)))
	for _, version := range versions {
		must(t, cluster.Tag(t.Context(), node.PauseImage, vsphereRepository+":"+version))
		offerRelease(t, vsphereKey.Namespace, "vsphere", version, vsphereMetadata, vsphereDeployment(version))
	}
	t.Cleanup(func() {
		ctx, kinds := context.Background(), "deployments,providertunings"
		if _, err := rolledOut(ctx, operatorKey); err == nil {
			kinds = "infrastructureproviders," + kinds
		}
		_, err := node.Tool(ctx, "kubectl", "", "delete", kinds, "--all", "--namespace", vsphereKey.Namespace)
		must(t, err)
	})
}

func awaitVSphere(t *testing.T, checks ...podCheck) *corev1.Pod {
	t.Helper()
	return awaitPod(t, vsphereKey, checks...)
}
