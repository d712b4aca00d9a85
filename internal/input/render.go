package input

import (
	"slices"

	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Render edits the files: Deployments get their planned arguments, and objects
// of our own kinds are dropped. The files are only fit to be written if no
// finding is an error.
func Render(registry *providerflags.Registry, files []*yamledit.File, policy planner.Policy) *Result {
	policy.Purpose = planner.Render
	s := Gather(registry, files, policy)
	plan := planner.Plan(s.Input)
	for i, planned := range plan.Workloads {
		if d := s.sources[providerflags.SubjectDeployment][i]; len(d.problems) == 0 {
			if node := workload.WithContainers(d.Node, planned.Containers); node != d.Node {
				d.written.Replace(node)
			}
		}
	}
	for _, consumed := range slices.Concat(s.sources[providerflags.SubjectTuning], s.sources[providerflags.SubjectFlagSet], s.sources[providerflags.SubjectDefaults]) {
		consumed.written.Drop()
	}
	return s.Place(plan)
}
