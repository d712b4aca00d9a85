package integration

import (
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/test/framework"
)

// fanOut returns the arguments that --max-concurrent-reconciles=n becomes.
func fanOut(version, n string) []string {
	stems := []string{
		"providerserviceaccount", "servicediscovery", "vspherecluster", "vsphereclusteridentity",
		"vspheredeploymentzone", "vspheremachine", "vspherevm",
	}
	if version == "v1.16.1" {
		stems = append(stems, "virtualmachinegroup", "vspheremachinetemplate")
	}
	var flags []string
	for _, stem := range stems {
		flags = append(flags, "--"+stem+"-concurrency="+n)
	}
	slices.Sort(flags)
	return framework.VSphereArgs(flags...)
}

// operatorEdit writes as the operator does when its resource changes: a patch, and then a forced apply.
func operatorEdit(ns *framework.Namespace, d *appsv1.Deployment) (patched, applied *appsv1.Deployment) {
	ns.T.Helper()
	patched, applied = d.DeepCopy(), d.DeepCopy()
	ns.Must(cluster.Client.Patch(ns.Context(), patched, client.Merge))
	ns.Must(cluster.Apply(ns.Context(), applied, framework.OperatorFieldManager, client.ForceOwnership))
	return patched, applied
}

func scaleToZero(ns *framework.Namespace) (d *appsv1.Deployment) {
	ns.T.Helper()
	ns.Eventually(func() error {
		d = ns.Deployment()
		d.Spec.Replicas = new(int32(0))
		return cluster.Client.Update(ns.Context(), d)
	})
	return d
}

func TestOperatorsWritesAreStoredWithTheFlagsOfTheirVersion(t *testing.T) {
	ns := parallel(t)
	d := framework.VSphere(ns.Name, "v1.11.0", "--max-concurrent-reconciles=5")
	ns.Must(cluster.Client.Create(ns.Context(), d))
	ns.WantArgs(d, fanOut("v1.11.0", "5"))
	ns.Rollouts()

	edited := framework.VSphere(ns.Name, "v1.11.0", "--max-concurrent-reconciles=8")
	patched, applied := operatorEdit(ns, edited)
	ns.WantArgs(patched, fanOut("v1.11.0", "8"))
	ns.WantArgs(applied, fanOut("v1.11.0", "8"))
	wantRollouts(ns, 2)

	ns.WantArgs(scaleToZero(ns), fanOut("v1.11.0", "8"))
	ns.Must(cluster.Client.Delete(ns.Context(), d))
	upgraded := ns.VSphere("--max-concurrent-reconciles=8")
	ns.Must(cluster.Client.Create(ns.Context(), upgraded))
	ns.WantArgs(upgraded, fanOut("v1.16.1", "8"))
	ns.Rollouts()

	_, applied = operatorEdit(ns, ns.VSphere())
	ns.WantArgs(applied, framework.VSphereArgs())
	if text, ok := applied.Annotations[record.Annotation]; ok {
		t.Errorf("with nothing to translate, the record stays: %s", text)
	}
}

func TestResyncStoresNothing(t *testing.T) {
	ns := parallel(t)
	d := ns.VSphere("--max-concurrent-reconciles=5")
	ns.Install(d)
	ns.Rollouts()
	// The times in managedFields have a resolution of one second, so the test applies for at least that long.
	installed := time.Now()
	ns.Eventually(func() error {
		before := ns.Deployment()
		after := ns.Install(d)
		changed := after.ResourceVersion != before.ResourceVersion
		return errorIf(time.Since(installed) < time.Second || changed, "the apply stored something")
	})
	after := ns.Deployment()
	if entry := after.ManagedFields[0]; entry.Manager != framework.Installer || entry.Time.After(installed) {
		t.Errorf("a resync rewrote the managed fields: %s at %v", entry.Manager, entry.Time)
	}
	for _, c := range after.Status.Conditions {
		if c.Type != appsv1.DeploymentAvailable && c.Type != appsv1.DeploymentProgressing {
			t.Errorf("the condition %s was stored", c.Type)
		}
	}
}

func TestUntaggedImageKeepsItsOwnersVersionThroughAnUpgrade(t *testing.T) {
	ns := parallel(t)
	owner := framework.OperatorResource("InfrastructureProvider", ns.Name, "vsphere",
		map[string]any{"version": "v1.11.0"})
	ns.Must(cluster.Client.Create(ns.Context(), owner))
	manifest := func() *appsv1.Deployment {
		return framework.OwnedBy(framework.VSphere(ns.Name, "main", "--max-concurrent-reconciles=5"), owner)
	}
	d := manifest()
	ns.Must(cluster.Client.Create(ns.Context(), d))
	ns.WantArgs(d, fanOut("v1.11.0", "5"))

	ns.Must(mergePatch(ns, owner, `{"spec":{"version":"v1.16.1"}}`))
	ns.WantArgs(scaleToZero(ns), fanOut("v1.11.0", "5"))
	ns.Must(cluster.Client.Delete(ns.Context(), d))
	d = manifest()
	ns.Must(cluster.Client.Create(ns.Context(), d))
	ns.WantArgs(d, fanOut("v1.16.1", "5"))
}

func TestDeploymentThatNeedsNoChangeIsLeftAlone(t *testing.T) {
	ns := parallel(t)
	start := time.Now()
	ns.Install(ns.VSphere())
	ns.Tune(framework.Spec{Verbosity: new(int32(4))})
	ns.AwaitReady()
	if text, ok := ns.Deployment().Annotations[record.Annotation]; ok {
		t.Errorf("the Deployment has a record: %s", text)
	}
	if writes := ns.Writes(start).On("deployments"); len(writes) > 0 {
		t.Errorf("the Deployment was written:\n%s", writes)
	}
}

func TestUserWithNoTuningGetsWarningsAndEvents(t *testing.T) {
	ns := parallel(t)
	d := ns.VSphere("--max-concurrent-reconciles=5", "--webhook-host=internal.example")
	warnings := ns.Warnings(func(c client.Client) error { return c.Create(ns.Context(), d) })
	ns.WantText(warnings, "webhook-host")
	if !slices.Contains(framework.ArgsOf(d), "--webhook-host=internal.example") {
		t.Errorf("an unknown flag of the installer's was dropped: %q", framework.ArgsOf(d))
	}
	ns.AwaitEvent("ArgumentFindings", "webhook-host")
	ns.AwaitEvent(v1alpha1.ReasonRolloutFailed, "unknown flag: --webhook-host")
}
