package planner

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

// maxRemoveFlags is the CRD's limit on spec.removeFlags. A longer list is not checked.
const maxRemoveFlags = 256

// Replay answers questions about one render of one manager, such as the render that a record describes.
// Nothing is paired and no finding is reported.
type Replay struct {
	Registry *translate.Registry
	Options  translate.Options
	// Manager has the installer's arguments.
	Manager         translate.Manager
	FallbackVersion string
	Tuning          *v1alpha1.ProviderTuningSpec
	Defaults        *v1alpha1.DefaultSettings
	UserSetFlags    []string
}

func (r Replay) request() translate.Request {
	return translate.Request{
		Manager: r.Manager, Version: r.FallbackVersion, Options: r.Options,
		Tuning: r.Tuning, Defaults: r.Defaults, Explicit: r.UserSetFlags,
	}
}

// Output returns the rendered command line.
func (r Replay) Output() (command, args []string) {
	plan := r.Registry.Translate(r.request())
	return plan.Command, plan.Args
}

// Equivalent reports whether the command lines of two containers mean the same to the manager's release.
func (r Replay) Equivalent(a, b translate.Container) bool {
	r.Manager.Workload.Containers = slices.Clone(r.Manager.Workload.Containers)
	own := &r.Manager.Workload.Containers[r.Manager.Container]
	own.Command, own.Args = a.Command, a.Args
	return r.Registry.Equivalent(r.request(), b)
}

// Untuned returns the replay without its settings. It keeps the tuning's version, which selects the release.
func (r Replay) Untuned() Replay {
	bare := v1alpha1.ProviderTuningSpec{Provider: r.Manager.Provider}
	if r.Tuning != nil {
		bare.Version = r.Tuning.Version
	}
	r.Tuning, r.Defaults = &bare, nil
	return r
}

// MayTune reports whether the privilege rules let a tuning change all of these flags.
func (r Replay) MayTune(flags []string) bool {
	req := r.Untuned().request()
	for req.Tuning.RemoveFlags = range slices.Chunk(flags, maxRemoveFlags) {
		if slices.ContainsFunc(r.Registry.Translate(req).Findings, translate.Finding.Privileged) {
			return false
		}
	}
	return true
}
