package integration

import (
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/record"
	"github.com/capiflags/capiflags/test/framework"
	"github.com/capiflags/capiflags/test/integration/site"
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
	return site.Args(flags...)
}

// operatorEdit writes as the operator does when its resource changes: a patch, and then a forced apply.
func operatorEdit(s *site.Site, d *appsv1.Deployment) (patched, applied *appsv1.Deployment) {
	s.T.Helper()
	patched, applied = d.DeepCopy(), d.DeepCopy()
	s.Must(cluster.Client.Patch(s.Context(), patched, client.Merge))
	s.Must(cluster.Apply(s.Context(), applied, framework.OperatorFieldManager, client.ForceOwnership))
	return patched, applied
}

func scaleToZero(s *site.Site) (d *appsv1.Deployment) {
	s.T.Helper()
	s.Eventually(func() error {
		d = s.Deployment()
		d.Spec.Replicas = new(int32(0))
		return cluster.Client.Update(s.Context(), d)
	})
	return d
}

func TestOperatorsWritesAreStoredWithTheFlagsOfTheirVersion(t *testing.T) {
	s := parallel(t)
	d := framework.VSphere(s.Namespace, "v1.11.0", "--max-concurrent-reconciles=5")
	s.Must(cluster.Client.Create(s.Context(), d))
	s.WantArgs(d, fanOut("v1.11.0", "5"))
	s.Rollouts()

	edited := framework.VSphere(s.Namespace, "v1.11.0", "--max-concurrent-reconciles=8")
	patched, applied := operatorEdit(s, edited)
	s.WantArgs(patched, fanOut("v1.11.0", "8"))
	s.WantArgs(applied, fanOut("v1.11.0", "8"))
	if n := s.Rollouts(); n != 2 {
		t.Errorf("the install and one edit took %d rollouts, want 2", n)
	}

	s.WantArgs(scaleToZero(s), fanOut("v1.11.0", "8"))
	s.Must(cluster.Client.Delete(s.Context(), d))
	upgraded := s.VSphere("--max-concurrent-reconciles=8")
	s.Must(cluster.Client.Create(s.Context(), upgraded))
	s.WantArgs(upgraded, fanOut("v1.16.1", "8"))
	s.Rollouts()

	_, applied = operatorEdit(s, s.VSphere())
	s.WantArgs(applied, site.Args())
	if text, ok := applied.Annotations[record.Annotation]; ok {
		t.Errorf("with nothing to translate, the record stays: %s", text)
	}
}

func TestResyncStoresNothing(t *testing.T) {
	s := parallel(t)
	d := s.VSphere("--max-concurrent-reconciles=5")
	s.Install(d)
	s.Rollouts()
	// Managed fields count in seconds, and an apply must not even move their times.
	installed := time.Now()
	s.Eventually(func() error {
		before := s.Deployment()
		after := s.Install(d)
		return errorIf(time.Since(installed) < time.Second || after.ResourceVersion != before.ResourceVersion, "the apply stored something")
	})
	after := s.Deployment()
	if entry := after.ManagedFields[0]; entry.Manager != site.Installer || entry.Time.After(installed) {
		t.Errorf("a resync rewrote the managed fields: %s at %v", entry.Manager, entry.Time)
	}
	for _, c := range after.Status.Conditions {
		if c.Type != appsv1.DeploymentAvailable && c.Type != appsv1.DeploymentProgressing {
			t.Errorf("the condition %s was stored", c.Type)
		}
	}
}

func TestUntaggedImageKeepsItsOwnersVersionThroughAnUpgrade(t *testing.T) {
	s := parallel(t)
	owner := framework.OperatorResource("InfrastructureProvider", s.Namespace, "vsphere", map[string]any{"version": "v1.11.0"})
	s.Must(cluster.Client.Create(s.Context(), owner))
	manifest := func() *appsv1.Deployment {
		return framework.OwnedBy(framework.VSphere(s.Namespace, "main", "--max-concurrent-reconciles=5"), owner)
	}
	d := manifest()
	s.Must(cluster.Client.Create(s.Context(), d))
	s.WantArgs(d, fanOut("v1.11.0", "5"))

	s.Must(cluster.Client.Patch(s.Context(), owner, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"version":"v1.16.1"}}`))))
	s.WantArgs(scaleToZero(s), fanOut("v1.11.0", "5"))
	s.Must(cluster.Client.Delete(s.Context(), d))
	d = manifest()
	s.Must(cluster.Client.Create(s.Context(), d))
	s.WantArgs(d, fanOut("v1.16.1", "5"))
}

func TestDeploymentThatNeedsNoChangeIsLeftAlone(t *testing.T) {
	s := parallel(t)
	start := time.Now()
	s.Install(s.VSphere())
	s.Tune(site.Spec{Verbosity: new(int32(4))})
	s.AwaitReady()
	if text, ok := s.Deployment().Annotations[record.Annotation]; ok {
		t.Errorf("the Deployment has a record: %s", text)
	}
	if writes := s.Writes(start).On("deployments"); len(writes) > 0 {
		t.Errorf("the Deployment was written:\n%s", writes)
	}
}

func TestUserWithNoTuningGetsWarningsAndEvents(t *testing.T) {
	s := parallel(t)
	d := s.VSphere("--max-concurrent-reconciles=5", "--webhook-host=internal.example")
	warnings := s.Warnings(func(c client.Client) error { return c.Create(s.Context(), d) })
	s.WantText(warnings, "webhook-host")
	if !slices.Contains(site.ArgsOf(d), "--webhook-host=internal.example") {
		t.Errorf("an unknown flag of the installer's was dropped: %q", site.ArgsOf(d))
	}
	s.AwaitEvent("ArgumentFindings", "webhook-host")
	s.AwaitEvent(v1alpha1.ReasonRolloutFailed, "unknown flag: --webhook-host")
}
