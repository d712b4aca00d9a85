package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/test/e2e/node"
	"github.com/capiflags/capiflags/test/framework"
)

// earlyCore has neither --machineset-preflight-checks nor --skip-crd-migration-phases in the catalog.
const earlyCore = "v1.9.0"

// coreInGit returns core's Deployment as a repository would hold it.
func coreInGit(t *testing.T, version string) string {
	t.Helper()
	d := coreDeployment(t)
	d.APIVersion, d.Kind = "apps/v1", "Deployment"
	d.ObjectMeta = metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name, Labels: d.Labels}
	d.Status.Reset()
	d.Spec.Template.Spec.Containers[0].Image = coreRepository + ":" + version
	d.Spec.Template.Spec.Containers[0].Args = []string{"--leader-elect"}
	manifest, err := yaml.Marshal(d)
	must(t, err)
	return "---\n" + string(manifest) + "---"
}

// flagSetInGit says that a release of core has one more flag.
func flagSetInGit(version, flag string) string {
	return fmt.Sprintf(`---
apiVersion: capiflags.io/v1alpha1
kind: ProviderFlagSet
metadata: {name: core, namespace: capi-system}
spec: {provider: cluster-api, version: %[1]s, basedOn: %[1]s, flags: [{name: %[2]s, type: string}]}
`, version, flag)
}

func TestCommitsConvergeUnderFlux(t *testing.T) {
	coreByClusterctl(t, newCore)
	t.Cleanup(reinstallCoreNext)
	must(t, cluster.Tag(t.Context(), coreRepository+":"+newCore, coreRepository+":"+earlyCore))
	early, current := coreInGit(t, earlyCore), coreInGit(t, newCore)
	converge(t, early+coreTuning("verbosity: 2"), withTag(earlyCore), withArg("--v=2"))

	t.Log("A flag set and the tuning that needs it")
	tuning := coreTuning("flags: {skip-crd-migration-phases: CleanupManagedFields}")
	converge(t, early+tuning+flagSetInGit(earlyCore, "skip-crd-migration-phases"),
		withArg("--skip-crd-migration-phases=CleanupManagedFields"))

	t.Log("A new image and its new flag")
	last := current + coreTuning("flags: {machineset-preflight-checks: KubeadmVersionSkew}")
	converge(t, last, withTag(newCore), withArg("--machineset-preflight-checks=KubeadmVersionSkew"))

	t.Log("A typo is denied, and deletes nothing")
	var before, after v1alpha1.ProviderTuning
	key := client.ObjectKey{Namespace: coreKey.Namespace, Name: "core"}
	must(t, cluster.Client.Get(t.Context(), key, &before))
	created := watchCorePods(t)
	typo := coreTuning("flags: {machine-concurency: 5}")
	_, err := fluxApply(t, current+typo)
	expectTypoDenied(t, "Flux", err)
	_, err = node.Tool(t.Context(), "kubectl", typo,
		"apply", "--server-side", "--force-conflicts", "--dry-run=server", "--filename=-")
	expectTypoDenied(t, "kubectl's dry run", err)
	must(t, cluster.Client.Get(t.Context(), key, &after))
	if after.UID != before.UID || after.Generation != before.Generation {
		t.Errorf("the tuning was replaced or changed: %+v", after.ObjectMeta)
	}

	t.Log("Flux's clean-up of field managers keeps the record")
	kept := coreDeployment(t).Annotations[record.Annotation]
	kubectl(t, "", "annotate", "deployment", coreKey.Name, "--namespace", coreKey.Namespace, "by=hand")
	writes := watchCoreDeployment(t)
	converge(t, last)
	for _, d := range writes() {
		if got := d.Annotations[record.Annotation]; got != kept || got == "" {
			t.Errorf("a write left the record %q, want %q", got, kept)
		}
	}

	t.Log("In an outage, drift correction waits instead of reverting the tuning")
	tuned := awaitCore(t)
	restart := killManager(t)
	if _, err := fluxApply(t, last); err == nil || !strings.Contains(err.Error(), "tuned.deployments.capiflags.io") {
		t.Errorf("got %v, want a failed call of the webhook for tuned Deployments", err)
	}
	expectSamePod(t, tuned)
	restart()
	converge(t, last)
	if pods := created(); len(pods) > 0 {
		t.Errorf("the typo, the clean-up or the outage created %d pods", len(pods))
	}

	t.Log("Flux's health check fails for a tuning whose pod cannot start")
	useChart(t, setShortStall)
	changes, err := fluxApply(t, current+coreTuning("flags: {imagined: x}")+flagSetInGit(newCore, "imagined"))
	must(t, err)
	err = fluxWait(changes)
	if err == nil || !strings.Contains(err.Error(), "ProviderTuning/capi-system/core status: 'Failed'") {
		t.Errorf("got %v, want the tuning to have failed", err)
	}
}

// Flux stores the tuning first, while the old release runs and no known release has the flag.
func TestUpgradeToAReleaseThatTheCatalogLacksConvergesUnderFlux(t *testing.T) {
	coreByOperator(t, newCore)
	_, err := fluxApply(t, coreProvider(newCore, "")+"---"+coreTuning("flags: {machine-concurency: 5}"))
	expectTypoDenied(t, "Flux", err)

	created := watchCorePods(t)
	converge(t, coreProvider(laterCore, "")+"---"+coreTuning("flags: {tls-curve-preferences: '29'}"),
		withTag(laterCore), withArg("--tls-curve-preferences=29"))
	awaitLearning(t, coreKey.Namespace, v1alpha1.ReasonLearnt)
	pods := slices.DeleteFunc(created(), func(pod *corev1.Pod) bool { return pod.Name == probePod })
	if len(pods) != 1 {
		t.Errorf("the upgrade created %d pods, want 1", len(pods))
	}
}

// converge fails unless the commit passes check, becomes healthy in one pass of Flux, and shows no drift in a second.
func converge(t *testing.T, commit string, checks ...podCheck) {
	t.Helper()
	want := 0
	if strings.Contains(commit, laterCore) {
		want = 3 // The check of a release that the catalog lacks is incomplete.
	}
	if out, code := capiflags(t, commit, "check", "--stock-operator=false", "-"); code != want {
		t.Fatalf("check exits %d: %s%s", code, out.Stdout, out.Stderr)
	}
	changes, err := fluxApply(t, commit)
	must(t, err)
	awaitCore(t, checks...)
	must(t, fluxWait(changes))

	changes, err = fluxApply(t, commit)
	must(t, err)
	for _, change := range changes.Entries {
		if change.Action != ssa.UnchangedAction {
			t.Errorf("the second pass finds drift: %s", change)
		}
	}
}

func flux() *ssa.ResourceManager {
	poller := polling.NewStatusPoller(cluster.Client, cluster.Client.RESTMapper(), polling.Options{})
	owner := ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"}
	return ssa.NewResourceManager(cluster.Client, poller, owner)
}

// fluxApply applies as a Kustomization with force enabled does.
func fluxApply(t *testing.T, commit string) (*ssa.ChangeSet, error) {
	t.Helper()
	objects, err := framework.Decode(commit)
	must(t, err)
	options := ssa.DefaultApplyOptions()
	options.Force = true
	options.Cleanup.FieldManagers = []ssa.FieldManager{
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
		{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
	}
	return flux().ApplyAllStaged(t.Context(), objects, options)
}

func fluxWait(changes *ssa.ChangeSet) error {
	options := ssa.WaitOptions{Interval: 250 * time.Millisecond, Timeout: node.Patience, FailFast: true}
	return flux().WaitForSet(changes.ToObjMetadataSet(), options)
}

func expectTypoDenied(t *testing.T, by string, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), "machine-concurrency") {
		t.Errorf("%s: got %v, want a denial that names the right spelling", by, err)
	}
}
