package planner_test

import (
	"testing"

	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestKeepsAgreesWithThePairing(t *testing.T) {
	const usual, copied = "capv-controller-manager", "a-copy"
	var workloads []translate.Workload
	for _, name := range []string{usual, copied} {
		w := vsphere("v1.16.1").Workload
		w.Name = name
		workloads = append(workloads, w)
	}
	for _, current := range []string{"", usual, copied} {
		list := tunings{tuning("t", "verbosity: 3")}
		list[0].Status.Deployment = current
		managers := planner.Assign(translate.Builtin(), workloads, list).Managers
		for i, w := range workloads {
			tuned := managers[i].Tuning == 0
			keeps := planner.Identify(translate.Builtin(), w).Keeps(translate.Builtin(), list)
			if want := tuned && current == w.Name; keeps != want {
				t.Errorf("%s, with %q in the status: got %t, want %t", w.Name, current, keeps, want)
			}
		}
	}
}
