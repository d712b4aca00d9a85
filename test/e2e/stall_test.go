package e2e

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

var rounds = flag.Int("rounds", 1, "how often to try the commits whose objects race")

// shortStall takes the place of the manager's three minutes, in tests that wait for Stalled.
const (
	shortStall    = 5 * time.Second
	setShortStall = "--set=controller.stallAfter=5s"
)

func TestCorrectCommitsPassFluxsWaitAtTheFirstTry(t *testing.T) {
	coreByOperator(t, newCore)
	const settings = "flags: {" + newVSphereFlag + ": 30}"
	tuned := withArg("--" + newVSphereFlag + "=30")

	for round := range *rounds {
		t.Run(fmt.Sprint("round ", round+1), func(t *testing.T) {
			offerVSphere(t, oldVSphere, newVSphere)
			states := collect[*v1alpha1.ProviderTuning](t, vsphereKey.Namespace, &v1alpha1.ProviderTuningList{},
				watch.Modified)
			release(t, vsphereProvider(oldVSphere)+"---"+vsphereTuning("first", "verbosity: 2"))

			t.Log("A version bump with a new flag")
			release(t, vsphereProvider(newVSphere)+"---"+vsphereTuning("first", settings))
			awaitVSphere(t, tuned)

			t.Log("A renamed tuning. Helm creates the new object, deletes the old object, and then waits")
			created := collect[*corev1.Pod](t, vsphereKey.Namespace, &corev1.PodList{}, watch.Added)
			changes, err := fluxApply(t, vsphereProvider(newVSphere)+"---"+vsphereTuning("second", settings))
			must(t, err)
			kubectl(t, "", "wait", "providertuning/second", "--namespace", vsphereKey.Namespace, "--timeout=5m",
				`--for=jsonpath={.status.conditions[?(@.type=="Ready")].reason}=`+v1alpha1.ReasonConflict)
			kubectl(t, "", "delete", "providertuning/first", "--namespace", vsphereKey.Namespace)
			must(t, fluxWait(changes))
			awaitVSphere(t, tuned)
			if pods := created(); len(pods) > 0 {
				t.Errorf("the rename created %d pods", len(pods))
			}

			// Flux polls, so its wait alone could miss a short stall.
			for _, tuning := range states() {
				if meta.IsStatusConditionTrue(tuning.Status.Conditions, v1alpha1.ConditionStalled) {
					t.Errorf("%s was Stalled: %+v", tuning.Name, tuning.Status.Conditions)
				}
			}
		})
	}
}

func TestTuningWhoseFlagNeverArrivesStalls(t *testing.T) {
	coreByOperator(t, newCore, setShortStall)
	offerVSphere(t, oldVSphere)
	apply(t, vsphereProvider(oldVSphere))
	awaitVSphere(t)
	states := collect[*v1alpha1.ProviderTuning](t, vsphereKey.Namespace, &v1alpha1.ProviderTuningList{}, watch.Modified)

	changes, err := fluxApply(t, vsphereTuning("early", "flags: {"+newVSphereFlag+": 30}"))
	must(t, err)
	err = fluxWait(changes)
	if err == nil || !strings.Contains(err.Error(), "failed early due to stalled resources") {
		t.Fatalf("got %v, want Flux to fail early", err)
	}

	// The watch may not have delivered the last state yet.
	last := &v1alpha1.ProviderTuning{}
	must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: vsphereKey.Namespace, Name: "early"}, last))
	var began, ended time.Time
	for _, tuning := range append(states(), last) {
		if c := meta.FindStatusCondition(tuning.Status.Conditions, v1alpha1.ConditionReconciling); c != nil {
			began = c.LastTransitionTime.Time
		}
		if c := meta.FindStatusCondition(tuning.Status.Conditions, v1alpha1.ConditionStalled); c != nil {
			ended = c.LastTransitionTime.Time
		}
	}
	// The upper bound allows for a busy machine, and still tells the chart's value from the default.
	waited := ended.Sub(began)
	t.Logf("The tuning stalled after %s", waited)
	if waited < shortStall || waited > shortStall+time.Minute {
		t.Errorf("want a wait of %s", shortStall)
	}
}

// release applies a commit and waits for it once, as Flux's controllers do.
func release(t *testing.T, commit string) {
	t.Helper()
	changes, err := fluxApply(t, commit)
	must(t, err)
	must(t, fluxWait(changes))
}
