package integration

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/test/framework"
)

// fluxHelm is the field manager of a HelmRelease. Helm stores a chart's objects before it deletes the old ones.
const fluxHelm = "helm-controller"

func awaitReconciling(ns *framework.Namespace, name, reason string) {
	ns.T.Helper()
	tuning := ns.Await(name, v1alpha1.ConditionReconciling, reason)
	if stalled := framework.Condition(tuning, v1alpha1.ConditionStalled); stalled.Type != "" {
		ns.T.Errorf("a tuning that is reconciling has %+v", stalled)
	}
}

func TestCommitIsReconcilingUntilItsLastPartArrives(t *testing.T) {
	restartManager(t, "--stall-after=1h")
	t.Run("a renamed tuning", func(t *testing.T) {
		ns := tunedProvider(cluster.Namespace(t))
		ns.Must(syncCommit(ns, fluxHelm, framework.Tuning(ns.Name, "with-a-new-name", framework.Workers(20))))
		awaitReconciling(ns, "with-a-new-name", v1alpha1.ReasonConflict)
		ns.Untune()
		ready := ns.Await("with-a-new-name", v1alpha1.ConditionReady, v1alpha1.ReasonReady)
		if c := framework.Condition(ready, v1alpha1.ConditionReconciling); c.Type != "" {
			t.Errorf("a ready tuning has %+v", c)
		}
		wantRollouts(ns, 1)
	})
	t.Run("a flag set after its tuning", func(t *testing.T) {
		ns := cluster.Namespace(t)
		ns.Install(ns.VSphere())
		tuning := tuningOf(ns, framework.Flags(forkFlag, "1h"))
		tuning.Annotations = map[string]string{v1alpha1.ValidationAnnotation: v1alpha1.ValidationWarn}
		ns.Must(syncCommit(ns, fluxHelm, tuning))
		awaitReconciling(ns, framework.TuningName, v1alpha1.ReasonInvalidSettings)
		set := forkFlagSet(ns.Name)
		set.Spec.Version = framework.VSphereVersion
		ns.Must(syncCommit(ns, fluxHelm, set))
		ns.Await(framework.TuningName, v1alpha1.ConditionValid, v1alpha1.ReasonValid)
	})
	t.Run("a flag set after its DefaultTuning", func(t *testing.T) {
		f := newFleet(t, "infrastructure-vsphere")
		f.Must(syncCommit(f.Namespace, fluxHelm,
			f.defaults(v1alpha1.DefaultSettings{FeatureGates: map[string]bool{"OnlyInTheFork": true}})))
		conditions := f.await(v1alpha1.ReasonInvalidSettings).Status.Conditions
		if !meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReconciling) ||
			meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionStalled) {
			t.Errorf("want Reconciling and not Stalled, got %+v", conditions)
		}
		set := forkFlagSet(f.Name)
		set.Spec.FeatureGates = []v1alpha1.FeatureGate{{Name: "OnlyInTheFork"}}
		f.Must(syncCommit(f.Namespace, fluxHelm, set))
		f.await(v1alpha1.ReasonReady)
	})
}

// The first tuning governs the Deployment and the second does not, so different controllers write their status.
// The wait is an hour, so a manager that began the wait again would not finish it within the test.
func TestWaitForStalledSurvivesARestart(t *testing.T) {
	restartManager(t, "--stall-after=1h")
	ns := cluster.Namespace(t)
	ns.Install(framework.VSphere(ns.Name, oldVersion))
	ns.Rollouts()
	ns.Must(syncCommit(ns, flux, tuningOf(ns, framework.Flags(newFlag, "20")), vsphereResource(ns, map[string]any{})))
	ns.Must(syncCommit(ns, flux, framework.Tuning(ns.Name, "younger", framework.Workers(20))))
	reasons := map[string]string{
		framework.TuningName: v1alpha1.ReasonInvalidSettings, "younger": v1alpha1.ReasonConflict,
	}
	for name, reason := range reasons {
		awaitReconciling(ns, name, reason)
	}

	ns.Must(manager.Stop())
	end := time.Now().Add(5 * time.Second).Truncate(time.Second)
	for name := range reasons {
		backdateReconciling(ns, name, end.Add(-time.Hour))
	}
	ns.Must(manager.Start(ns.Context()))
	for name, reason := range reasons {
		stalled := framework.Condition(ns.Await(name, v1alpha1.ConditionStalled, reason), v1alpha1.ConditionStalled)
		if stalled.LastTransitionTime.Time.Before(end) {
			t.Errorf("%s is stalled since %s, but its wait ends at %s", name, stalled.LastTransitionTime, end)
		}
	}
}

// backdateReconciling stands in for time that passes while the manager is stopped.
func backdateReconciling(ns *framework.Namespace, name string, since time.Time) {
	ns.T.Helper()
	// A write that the manager sent as it stopped may still arrive, and cause a conflict.
	ns.Must(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		key, tuning := client.ObjectKey{Namespace: ns.Name, Name: name}, &v1alpha1.ProviderTuning{}
		if err := cluster.Client.Get(ns.Context(), key, tuning); err != nil {
			return err
		}
		reconciling := meta.FindStatusCondition(tuning.Status.Conditions, v1alpha1.ConditionReconciling)
		if reconciling == nil {
			return fmt.Errorf("%s is not reconciling: %+v", name, tuning.Status.Conditions)
		}
		reconciling.LastTransitionTime = metav1.NewTime(since)
		return cluster.Client.Status().Update(ns.Context(), tuning)
	}))
}
