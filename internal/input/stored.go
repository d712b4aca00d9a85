package input

import (
	"slices"

	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/record"
	"github.com/capiflags/capiflags/providerflags"
)

// Stored returns the planner's view of a Deployment as a cluster holds it, with
// the installer's arguments recovered from its record. annotation may be empty.
func Stored(namespace string, stored providerflags.Workload, annotation string) planner.Deployment {
	d := planner.Deployment{Namespace: namespace, Workload: stored, Stored: &stored}
	rec, _ := record.Parse(annotation)
	if rec == nil {
		return d
	}
	i := slices.IndexFunc(stored.Containers, func(c providerflags.Container) bool { return c.Name == rec.Container })
	if i < 0 {
		return d
	}
	d.Workload.Containers = slices.Clone(stored.Containers)
	c := &d.Workload.Containers[i]
	base, _ := record.Recover(record.Line{Command: c.Command, Args: c.Args}, record.Evidence{}, rec)
	c.Command, c.Args = base.Command, base.Args
	d.Recorded, d.Applied = true, (*planner.Settings)(rec.Tuning)
	if rec.Image == c.Image {
		d.FallbackVersion = rec.Version
	}
	return d
}
