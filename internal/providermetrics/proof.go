package providermetrics

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

// Effect says whether a worker count took effect.
type Effect string

// The effects.
const (
	InEffect    Effect = "in-effect"
	NotInEffect Effect = "not-in-effect"
	// NoController is a flag whose controllers do not run in this mode, as when their gate is off.
	NoController Effect = "no-controller"
	// Unproven is a flag whose value or controller is not known.
	Unproven Effect = "unproven"
)

// WorkerCount compares the value of a worker flag with the number of workers that run.
type WorkerCount struct {
	Flag string `json:"flag"`
	// Asked is the planned value. Given says that the value is set explicitly and is not just the default.
	Asked string `json:"asked"`
	Given bool   `json:"given"`
	// Running is the worker gauge of the flag's controllers, or of the first that differs from Asked.
	Running     int      `json:"running,omitempty"`
	Controllers []string `json:"controllers,omitempty"`
	Effect      Effect   `json:"effect"`
}

// assignFlags names the flag that drives each controller.
func assignFlags(release *translate.Release, running flags, controllers []Controller) {
	for i := range controllers {
		controllers[i].Flag = release.WorkerFlag(controllers[i].Name)
	}
	// A release with a single worker flag, such as a fork's --workers, needs no
	// catalog: the flag drives the controllers that have its count.
	reconcilers := slices.DeleteFunc(slices.Clone(running), func(s translate.Setting) bool {
		return s.Role != v1alpha1.RoleReconciler
	})
	assigned := func(c Controller) bool { return c.Flag == reconcilers[0].Flag }
	if len(reconcilers) != 1 || slices.ContainsFunc(controllers, assigned) {
		return
	}
	for i, c := range controllers {
		if count, known := workers(reconcilers[0]); known && c.Flag == "" && c.Workers == count {
			controllers[i].Flag = reconcilers[0].Flag
		}
	}
}

// prove compares each planned worker count with the gauges.
func prove(planned flags, controllers []Controller, confidence translate.Confidence) []WorkerCount {
	counts := []WorkerCount{}
	for _, s := range planned {
		if s.Role != v1alpha1.RoleReconciler && s.Role != v1alpha1.RoleClusterCache {
			continue
		}
		asked, known := workers(s)
		count := WorkerCount{Flag: s.Flag, Asked: s.Value, Given: s.Source != "", Effect: InEffect}
		for _, c := range controllers {
			if c.Flag != s.Flag {
				continue
			}
			count.Controllers = append(count.Controllers, c.Name)
			if count.Effect == InEffect {
				count.Running = c.Workers
			}
			if c.Workers != asked {
				count.Effect = NotInEffect
			}
		}
		slices.Sort(count.Controllers)
		mayDrive := func(c Controller) bool { return c.Flag == "" && c.Workers == asked }
		// An assumed release may have a different default from the real release.
		guessed := !count.Given && confidence != translate.Verified && count.Effect == NotInEffect
		switch {
		case count.Controllers == nil && !slices.ContainsFunc(controllers, mayDrive):
			count.Effect = NoController
		case count.Controllers == nil || !known || guessed:
			count.Effect = Unproven
		}
		counts = append(counts, count)
	}
	return counts
}
