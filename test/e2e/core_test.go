package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/e2e/node"
	"github.com/capiflags/capiflags/test/framework"
)

// The pinned core manager is loaded under three tags that the catalog knows. It
// has their flags, and --tls-curve-preferences too.
const (
	coreRepository = "registry.k8s.io/cluster-api/cluster-api-controller"
	olderCore      = "v1.13.4"
	oldCore        = "v1.13.5"
	newCore        = "v1.14.0"
	// laterCore is a fourth tag, which the catalog lacks.
	laterCore = "v1.14.99"
)

var coreVersions = []string{olderCore, oldCore, newCore, laterCore}

var coreKey = client.ObjectKey{Namespace: "capi-system", Name: "capi-controller-manager"}

// releases is a local repository in clusterctl's layout.
const releases = "/run/releases/cluster-api"

// corePatch makes a rollout quick, and keeps a busy machine from failing the liveness probe.
const corePatch = `
- {op: replace, path: /spec/template/spec/containers/0/image, value: "` + coreRepository + `:CORE_VERSION"}
- {op: replace, path: /spec/template/spec/containers/0/imagePullPolicy, value: IfNotPresent}
- {op: add, path: /spec/template/spec/containers/0/readinessProbe/periodSeconds, value: 1}
- {op: add, path: /spec/template/spec/containers/0/livenessProbe/failureThreshold, value: 30}
`

func loadCore(ctx context.Context) error {
	program, err1 := framework.CoreManager.Build(ctx)
	source, err2 := framework.CoreManager.Source(ctx)
	metadata, err3 := os.ReadFile(filepath.Join(source, "metadata.yaml"))
	components, err4 := upstreamManifests(ctx, framework.CoreManager, "core/config/default", corePatch)
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	for _, version := range coreVersions {
		dir := filepath.Join(releases, version)
		err := errors.Join(
			os.MkdirAll(dir, 0o750),
			os.WriteFile(filepath.Join(dir, "metadata.yaml"), metadata, 0o600),
			os.WriteFile(filepath.Join(dir, "components.yaml"),
				[]byte(strings.ReplaceAll(components, "CORE_VERSION", version)), 0o600),
		)
		if err != nil {
			return err
		}
	}
	return errors.Join(
		cluster.LoadProgram(ctx, program, coreRepository+":"+newCore),
		cluster.Tag(ctx, coreRepository+":"+newCore, coreRepository+":"+oldCore),
		cluster.Tag(ctx, coreRepository+":"+newCore, coreRepository+":"+olderCore),
		cluster.Tag(ctx, coreRepository+":"+newCore, coreRepository+":"+laterCore),
	)
}

// uninstallCore removes core with the current installer. It is nil while core is not installed.
var uninstallCore func(testing.TB)

// installedBy names that installer.
var installedBy string

// reinstallCoreNext is the cleanup of a test that changes core without its installer.
func reinstallCoreNext() { installedBy = "" }

// resetManager restores our chart, and removes our resources.
func resetManager(t testing.TB, helmArgs ...string) {
	t.Helper()
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(cluster.Overview(context.Background()))
		}
	})
	useChart(t, helmArgs...)
	kinds := strings.Fields(kubectl(t, "", "api-resources", "--api-group=capiflags.io", "--output=name"))
	kubectl(t, "", "delete", strings.Join(kinds, ","), "--all", "--all-namespaces")
}

// startWith resets the manager. If core has another installer or version, it removes core, as no installer can
// downgrade. It reports whether the caller has to install core.
func startWith(t testing.TB, installer, version string, uninstall func(testing.TB), helmArgs []string) bool {
	t.Helper()
	resetManager(t, helmArgs...)
	var d appsv1.Deployment
	if installedBy == installer && cluster.Client.Get(t.Context(), coreKey, &d) == nil &&
		withTag(version)(d.Spec.Template.Spec.Containers[0]) == nil {
		return false
	}
	if uninstallCore != nil {
		uninstallCore(t)
	}
	installedBy, uninstallCore = installer, uninstall
	return true
}

// coreTuning returns a ProviderTuning for core. The settings are in flow style, as in "verbosity: 2".
func coreTuning(settings string) string {
	return fmt.Sprintf(`
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata: {name: core, namespace: capi-system}
spec: {provider: cluster-api, %s}
`, settings)
}

func coreDeployment(t testing.TB) *appsv1.Deployment {
	t.Helper()
	d := &appsv1.Deployment{}
	must(t, cluster.Client.Get(t.Context(), coreKey, d))
	return d
}

func awaitCore(t testing.TB, checks ...podCheck) *corev1.Pod {
	t.Helper()
	return awaitPod(t, coreKey, checks...)
}

// awaitPod returns a Deployment's one pod once it is ready and passes the checks.
func awaitPod(t testing.TB, key client.ObjectKey, checks ...podCheck) (pod *corev1.Pod) {
	t.Helper()
	eventually(t, func() error {
		pods, err := rolledOut(t.Context(), key)
		if err != nil || len(pods) != 1 {
			return errors.Join(err, fmt.Errorf("%s has %d ready pods", key, len(pods)))
		}
		pod = &pods[0]
		for _, check := range checks {
			err = errors.Join(err, check(pod.Spec.Containers[0]))
		}
		return err
	})
	return pod
}

type podCheck func(corev1.Container) error

func withArg(arg string) podCheck {
	return func(c corev1.Container) error {
		if !slices.Contains(c.Args, arg) {
			return fmt.Errorf("%q lacks %s", c.Args, arg)
		}
		return nil
	}
}

func withTag(version string) podCheck {
	return func(c corev1.Container) error {
		if c.Image != coreRepository+":"+version {
			return fmt.Errorf("the image is %s, want core %s", c.Image, version)
		}
		return nil
	}
}

// withStockArgs checks for exactly the four arguments that core ships.
func withStockArgs(c corev1.Container) error {
	if len(c.Args) != 4 {
		return fmt.Errorf("the arguments are not the shipped ones: %q", c.Args)
	}
	return nil
}

// lead waits until the pod of core holds the Lease, and so runs its controllers.
// It frees the Lease of an earlier pod, which would take 15 s to expire.
func lead(t testing.TB, pod *corev1.Pod) {
	t.Helper()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{
		Namespace: coreKey.Namespace, Name: "controller-leader-election-capi",
	}}
	eventually(t, func() error {
		if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(lease), lease); err != nil {
			return err
		}
		if holder := lease.Spec.HolderIdentity; holder == nil || !strings.HasPrefix(*holder, pod.Name+"_") {
			unchanged := client.Preconditions{ResourceVersion: &lease.ResourceVersion}
			return errors.Join(errors.New("another pod leads"), cluster.Client.Delete(t.Context(), lease, unchanged))
		}
		return nil
	})
}

// awaitMetric waits until the pod's metrics hold the line.
func awaitMetric(t testing.TB, pod *corev1.Pod, line string) {
	t.Helper()
	must(t, framework.Poll(t.Context(), node.Patience, func() error {
		metrics, err := scrape(t.Context(), pod)
		if err == nil && !strings.Contains(metrics, "\n"+line+"\n") {
			err = fmt.Errorf("the metrics of %s lack %s", pod.Name, line)
		}
		return err
	}))
}
