// Package site gives a cluster test its own namespace, with short words for
// what installers and users do there. Every failure ends the test.
package site

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/test/framework"
)

const (
	// Version is the vSphere release that tests install unless they say otherwise.
	Version = "v1.16.1"
	// TuningName is the tuning that [Site.Tune] writes.
	TuningName = "vsphere"
	// Installer is the field manager of [Site.Install].
	Installer = "installer"
)

// Spec is a tuning's spec. Its provider is vSphere unless it names one.
type Spec = v1alpha1.ProviderTuningSpec

// Workers asks for n workers for VSphereVMs.
func Workers(n int) Spec { return Spec{Concurrency: map[string]int32{"VSphereVM": int32(n)}} } //nolint:gosec // Tests use small numbers.

// WorkersFlag is what [Workers] becomes.
func WorkersFlag(n int) string { return "--vspherevm-concurrency=" + strconv.Itoa(n) }

// Flags asks for flags, given as names and values in turn.
func Flags(pairs ...string) Spec {
	spec := Spec{Flags: map[string]v1alpha1.FlagValue{}}
	for pair := range slices.Chunk(pairs, 2) {
		spec.Flags[pair[0]] = v1alpha1.NewFlagValue(pair[1])
	}
	return spec
}

// Args returns the stock arguments and then extra.
func Args(extra ...string) []string { return append(framework.VSphereArgs(), extra...) }

// ArgsOf returns the arguments of d's first container.
func ArgsOf(d *appsv1.Deployment) []string { return d.Spec.Template.Spec.Containers[0].Args }

// Site is one test's namespace.
type Site struct {
	T         *testing.T
	Cluster   *framework.Cluster
	Namespace string
}

// New creates a namespace.
func New(t *testing.T, cluster *framework.Cluster) *Site {
	t.Helper()
	return &Site{T: t, Cluster: cluster, Namespace: cluster.Namespace(t)}
}

// Context is the test's.
func (s *Site) Context() context.Context { return s.T.Context() }

// Must ends the test on an error.
func (s *Site) Must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// Eventually waits until check passes.
func (s *Site) Eventually(check func() error) {
	s.T.Helper()
	framework.Eventually(s.T, check)
}

// VSphere returns the provider's manifest, with extra after the stock arguments.
func (s *Site) VSphere(extra ...string) *appsv1.Deployment {
	return framework.VSphere(s.Namespace, Version, extra...)
}

// Install applies d on the server, with force, and returns what was stored.
func (s *Site) Install(d *appsv1.Deployment) *appsv1.Deployment {
	s.T.Helper()
	stored := d.DeepCopy()
	s.Must(s.Cluster.Apply(s.Context(), stored, Installer, client.ForceOwnership))
	return stored
}

// Deployment returns the stored vSphere Deployment.
func (s *Site) Deployment() *appsv1.Deployment {
	s.T.Helper()
	return s.Named(framework.VSphereDeployment)
}

// Named returns a stored Deployment.
func (s *Site) Named(name string) *appsv1.Deployment {
	s.T.Helper()
	d := &appsv1.Deployment{}
	s.Must(s.Cluster.Client.Get(s.Context(), client.ObjectKey{Namespace: s.Namespace, Name: name}, d))
	return d
}

// Edit changes the vSphere Deployment as `kubectl edit` does, and returns what was stored.
func (s *Site) Edit(change func(*appsv1.Deployment)) *appsv1.Deployment {
	s.T.Helper()
	d := s.Deployment()
	patch := client.StrategicMergeFrom(d.DeepCopy())
	change(d)
	s.Must(s.Cluster.Client.Patch(s.Context(), d, patch, client.FieldOwner("kubectl-edit")))
	return d
}

// Kubectl runs kubectl in the namespace.
func (s *Site) Kubectl(stdin string, args ...string) framework.Output {
	s.T.Helper()
	out, err := s.Cluster.Kubectl(s.Context(), stdin, append(args, "--namespace", s.Namespace)...)
	s.Must(err)
	return out
}

// Tune creates the tuning or replaces its spec.
func (s *Site) Tune(spec Spec) {
	s.T.Helper()
	s.Must(s.TryTuning(TuningName, spec))
}

// TryTuning creates a tuning or replaces its spec, and returns the API server's answer.
func (s *Site) TryTuning(name string, spec Spec) error {
	wanted := framework.Tuning(s.Namespace, name, spec)
	backoff := retry.DefaultRetry
	backoff.Steps = 100
	return retry.RetryOnConflict(backoff, func() error {
		stored := &v1alpha1.ProviderTuning{}
		if err := s.Cluster.Client.Get(s.Context(), client.ObjectKeyFromObject(wanted), stored); client.IgnoreNotFound(err) != nil {
			return err
		} else if err != nil {
			return s.Cluster.Client.Create(s.Context(), wanted)
		}
		stored.Spec = wanted.Spec
		return s.Cluster.Client.Update(s.Context(), stored)
	})
}

// Untune deletes the tuning, if it is there.
func (s *Site) Untune() {
	s.T.Helper()
	s.Must(client.IgnoreNotFound(s.Cluster.Client.Delete(s.Context(), framework.Tuning(s.Namespace, TuningName, Spec{}))))
}

// WantArgs requires d to have exactly these arguments.
func (s *Site) WantArgs(d *appsv1.Deployment, want []string) {
	s.T.Helper()
	s.Must(sameArgs(d, want))
}

// AwaitArgs waits until the vSphere Deployment has exactly these arguments.
func (s *Site) AwaitArgs(want []string) (d *appsv1.Deployment) {
	s.T.Helper()
	s.Eventually(func() error {
		d = s.Deployment()
		return sameArgs(d, want)
	})
	return d
}

func sameArgs(d *appsv1.Deployment, want []string) error {
	if got := ArgsOf(d); !slices.Equal(got, want) {
		return fmt.Errorf("%s has the arguments\n%q\nwant\n%q", d.Name, got, want)
	}
	return nil
}

// AwaitReady waits until the tuning's present spec runs in the pods.
func (s *Site) AwaitReady() *v1alpha1.ProviderTuning {
	s.T.Helper()
	return s.Await(TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonReady)
}

// Await waits until a tuning's condition has the reason, for its present spec.
func (s *Site) Await(name, condition, reason string) (t *v1alpha1.ProviderTuning) {
	s.T.Helper()
	s.Eventually(func() error {
		t = &v1alpha1.ProviderTuning{}
		if err := s.Cluster.Client.Get(s.Context(), client.ObjectKey{Namespace: s.Namespace, Name: name}, t); err != nil {
			return err
		}
		if c := Condition(t, condition); c.Reason != reason || c.ObservedGeneration != t.Generation {
			return fmt.Errorf("%s at generation %d: want %s with reason %s, have %+v", name, t.Generation, condition, reason, t.Status.Conditions)
		}
		return nil
	})
	return t
}

// Condition returns the zero condition when t has none of that type.
func Condition(t *v1alpha1.ProviderTuning, kind string) metav1.Condition {
	if c := meta.FindStatusCondition(t.Status.Conditions, kind); c != nil {
		return *c
	}
	return metav1.Condition{}
}

// Rollouts waits until the vSphere Deployment's pods are up to date, and
// returns how many rollouts it has had, its first included.
func (s *Site) Rollouts() int {
	s.T.Helper()
	s.Eventually(func() error { return s.Cluster.RolledOut(s.Context(), s.VSphere()) })
	revision, err := strconv.Atoi(s.Deployment().Annotations["deployment.kubernetes.io/revision"])
	s.Must(err)
	return revision
}

// Writes returns the manager's writes in the namespace.
func (s *Site) Writes(since time.Time) framework.Requests {
	s.T.Helper()
	return s.Requests(since).Writes()
}

// Requests returns the manager's requests in the namespace.
func (s *Site) Requests(since time.Time) framework.Requests {
	s.T.Helper()
	requests, err := s.Cluster.Requests(since)
	s.Must(err)
	return requests.By(framework.ManagerUser).In(s.Namespace)
}
