package render

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// Deployment converts a stored Deployment to the planner's input, with the installer's arguments recovered from
// its record. It trusts the record, so use [Render] for what is to be stored.
func Deployment(object *appsv1.Deployment) planner.Deployment {
	return Stored(object.Namespace, workload.Of(object), object.Annotations[record.Annotation])
}

// Stored is [Deployment] for a Deployment that was read from a file. annotation may be empty.
func Stored(namespace string, stored translate.Workload, annotation string) planner.Deployment {
	d := planner.Deployment{Namespace: namespace, Workload: stored, Stored: &stored}
	rec, _ := record.Parse(annotation)
	if rec == nil {
		return d
	}
	i := containerIndex(stored, rec.Container)
	if i < 0 {
		return d
	}
	c := stored.Containers[i]
	base, _ := record.Recover(record.Line{Command: c.Command, Args: c.Args}, record.Evidence{}, rec)
	d.Workload, d.Recorded, d.Applied = withLine(stored, rec.Container, base), true, rec.Tuning
	d.AppliedDefaults, d.UserSetFlags = rec.Defaults, rec.Explicit
	d.ArgsMatchRecord = rec.Output.Equal(record.Line{Command: c.Command, Args: c.Args})
	if rec.Image == c.Image {
		d.FallbackVersion = rec.Version
	}
	return d
}

func containerIndex(w translate.Workload, name string) int {
	return slices.IndexFunc(w.Containers, func(c translate.Container) bool { return c.Name == name })
}

// withLine returns a copy of w in which a container, if it is there, has another command line.
func withLine(w translate.Workload, container string, line record.Line) translate.Workload {
	if i := containerIndex(w, container); i >= 0 {
		w.Containers = slices.Clone(w.Containers)
		w.Containers[i].Command, w.Containers[i].Args = line.Command, line.Args
	}
	return w
}

// LineOf returns a container's command line, which is empty if d has no such container.
func LineOf(d *appsv1.Deployment, container string) record.Line {
	c := workload.Container(&d.Spec.Template.Spec, container)
	return record.Line{Command: c.Command, Args: c.Args}
}

// HasRecord reports whether d has the annotation, even an empty or damaged one.
func HasRecord(d *appsv1.Deployment) bool {
	_, ok := d.Annotations[record.Annotation]
	return ok
}

// IsLabelled reports whether d has the provider label, without which the webhook is not called.
func IsLabelled(d *appsv1.Deployment) bool {
	_, ok := d.Labels[translate.ProviderLabel]
	return ok
}
