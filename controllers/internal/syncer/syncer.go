// Package syncer holds the controllers that keep providers' Deployments rendered and report on them.
//
// Only the webhook writes arguments. A controller renders a Deployment from the cache, and if the result differs from
// what is stored, it sends an empty patch so that the API server calls the webhook. There are three controllers:
//
//   - "sync" (deployments.go) applies ProviderTunings and writes their status.
//   - "tuning" (tunings.go) writes the status of ProviderTunings that govern no Deployment.
//   - "defaults" (defaults.go) rolls DefaultTunings out to one provider at a time and writes their status.
//
// They share one patch loop (patch.go), one status writer (status.go) and one wait for Stalled (stall.go).
package syncer

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/controllers/internal/probe"
	"github.com/capiflags/capiflags/internal/render"
)

// Syncer holds what the controllers share.
type Syncer struct {
	Reader lookup.Reader
	Client client.Client
	Events events.EventRecorder
	// Probes is nil if the manager does not learn flags from images.
	Probes *probe.Reconciler

	// These have the same meaning as in controllers.Options.
	WriteInterval, StatusInterval, StallAfter, RetryBaseDelay, RetryMaxDelay time.Duration
}

// SetupWithManager adds the controllers to a manager. It calls newOptions for each controller, because the options
// include a rate limiter that must not be shared.
func (s *Syncer) SetupWithManager(mgr manager.Manager, newOptions func() controller.Options) error {
	return errors.Join(
		registerCollector(s.Reader.Index),
		(&deploymentReconciler{Syncer: s}).setup(mgr, newOptions()),
		(&tuningReconciler{Syncer: s}).setup(mgr, newOptions()),
		(&defaultsReconciler{Syncer: s}).setup(mgr, newOptions()),
	)
}

// nextRetryDelay doubles the previous delay, within the configured range.
func (s *Syncer) nextRetryDelay(previous time.Duration) time.Duration {
	return min(max(2*previous, s.RetryBaseDelay), s.RetryMaxDelay)
}

// soonest returns the shorter of two waits, ignoring a wait that is not positive.
func soonest(a, b time.Duration) time.Duration {
	if a > 0 && b > 0 {
		return min(a, b)
	}
	return max(a, b, 0)
}

// observation compares a stored Deployment with its render. Status and Events are pure functions of it.
type observation struct {
	render.Outcome

	deployment *appsv1.Deployment
	// ownerErr is set if the Deployment's owner could not be read, which leaves its release unknown.
	ownerErr error
	// obstacle explains why the controller's patches keep failing, if they do.
	obstacle *metav1.Condition
	rollout  v1alpha1.Rollout
	// learned is the result of probing the image, if any.
	learned *metav1.Condition
}

// observe renders d as the webhook would for an empty patch. It reads the owner only if it needs the owner's version.
func (s *Syncer) observe(ctx context.Context, d *appsv1.Deployment, in render.Input) observation {
	w := render.NoOp(d)
	err := s.Reader.AddRelatives(ctx, &in, d, render.Needs{OwnerVersion: render.NeedsOf(w, in).OwnerVersion})
	return observation{Outcome: render.Render(w, in), deployment: d, ownerErr: err}
}

// upToDate reports whether the Deployment needs no patch.
func (o *observation) upToDate() bool { return !o.Changes(o.deployment) && !o.Outdated }
