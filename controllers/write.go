package controllers

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capiflags/capiflags/internal/record"
)

// write is one request to store a Deployment.
type write struct {
	// stored is nil on a create.
	incoming, stored *appsv1.Deployment
	// applier is the field manager of a server-side apply.
	applier string
	// stated is the pod in a client-side apply's manifest, if there is one.
	stated *corev1.PodSpec
	// byHand says that a tool for editing the live object changes a command line.
	byHand bool
	// reinvoked says that incoming has been through the webhook already, which
	// took the image for firstVersion.
	reinvoked    bool
	firstVersion string
}

// touchOf is the write that changes nothing.
func touchOf(d *appsv1.Deployment) write { return write{incoming: d, stored: d} }

// untouched reports whether nobody writes a command line.
func (w write) untouched() bool {
	return w.stored != nil && slices.EqualFunc(podOf(w.incoming).Containers, podOf(w.stored).Containers, func(a, b corev1.Container) bool {
		return slices.Equal(a.Command, b.Command) && slices.Equal(a.Args, b.Args) && w.applied(a.Name) == record.Applied{}
	})
}

// dismisses reports whether the write removes the record and nothing else,
// which is how a user accepts a loss or a downgrade.
func (w write) dismisses() bool {
	return w.stored != nil && hasRecord(w.stored) && !hasRecord(w.incoming) && w.untouched()
}

func hasRecord(d *appsv1.Deployment) bool {
	_, ok := d.Annotations[record.Annotation]
	return ok
}
