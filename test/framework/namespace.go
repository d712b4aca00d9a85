package framework

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

const (
	// VSphereVersion is the vSphere release that tests install unless they say otherwise.
	VSphereVersion = "v1.16.1"
	// TuningName is the tuning that [Namespace.Tune] writes.
	TuningName = "vsphere"
	// Installer is the field manager of [Namespace.Install].
	Installer = "installer"
)

// Spec is a tuning's spec. Its provider is vSphere unless it names one.
type Spec = v1alpha1.ProviderTuningSpec

// Workers asks for n workers for VSphereVMs.
//
//nolint:gosec // Tests use small numbers.
func Workers(n int) Spec { return Spec{Concurrency: map[string]int32{"VSphereVM": int32(n)}} }

// WorkersFlag is what [Workers] becomes.
func WorkersFlag(n int) string { return "--vspherevm-concurrency=" + strconv.Itoa(n) }

// Flags asks for flags, given as alternating names and values.
func Flags(pairs ...string) Spec {
	spec := Spec{Flags: map[string]v1alpha1.FlagValue{}}
	for pair := range slices.Chunk(pairs, 2) {
		spec.Flags[pair[0]] = v1alpha1.NewFlagValue(pair[1])
	}
	return spec
}

// ArgsOf returns the arguments of d's first container.
func ArgsOf(d *appsv1.Deployment) []string { return d.Spec.Template.Spec.Containers[0].Args }

// Namespace is one test's namespace, with helpers for what installers and users
// do there. Any failure in a helper ends the test.
type Namespace struct {
	T       testing.TB
	Cluster *Cluster
	Name    string
}

// Namespace creates a namespace with a new name. It is never removed, as no
// namespace controller runs.
func (c *Cluster) Namespace(t testing.TB) *Namespace {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	if err := c.Client.Create(t.Context(), namespace); err != nil {
		t.Fatal(err)
	}
	return &Namespace{T: t, Cluster: c, Name: namespace.Name}
}

// Context returns the test's context.
func (ns *Namespace) Context() context.Context { return ns.T.Context() }

// Must ends the test on an error.
func (ns *Namespace) Must(err error) {
	ns.T.Helper()
	if err != nil {
		ns.T.Fatal(err)
	}
}

// Eventually waits until check passes.
func (ns *Namespace) Eventually(check func() error) {
	ns.T.Helper()
	Eventually(ns.T, check)
}

// VSphere returns the provider's manifest, with extra after the stock arguments.
func (ns *Namespace) VSphere(extra ...string) *appsv1.Deployment {
	return VSphere(ns.Name, VSphereVersion, extra...)
}

// Install applies d on the server, with force, and returns what was stored.
func (ns *Namespace) Install(d *appsv1.Deployment) *appsv1.Deployment {
	ns.T.Helper()
	stored := d.DeepCopy()
	ns.Must(ns.Cluster.Apply(ns.Context(), stored, Installer, client.ForceOwnership))
	return stored
}

// Deployment returns the stored vSphere Deployment.
func (ns *Namespace) Deployment() *appsv1.Deployment {
	ns.T.Helper()
	return ns.Named(VSphereDeployment)
}

// Named returns a stored Deployment.
func (ns *Namespace) Named(name string) *appsv1.Deployment {
	ns.T.Helper()
	d := &appsv1.Deployment{}
	ns.Must(ns.Cluster.Client.Get(ns.Context(), client.ObjectKey{Namespace: ns.Name, Name: name}, d))
	return d
}

// Edit changes the vSphere Deployment as `kubectl edit` does, and returns what was stored.
func (ns *Namespace) Edit(change func(*appsv1.Deployment)) *appsv1.Deployment {
	ns.T.Helper()
	d := ns.Deployment()
	patch := client.StrategicMergeFrom(d.DeepCopy())
	change(d)
	ns.Must(ns.Cluster.Client.Patch(ns.Context(), d, patch, client.FieldOwner("kubectl-edit")))
	return d
}

// Kubectl runs kubectl in the namespace.
func (ns *Namespace) Kubectl(stdin string, args ...string) Output {
	ns.T.Helper()
	out, err := ns.Cluster.Kubectl(ns.Context(), stdin, append(args, "--namespace", ns.Name)...)
	ns.Must(err)
	return out
}

// Tune creates the tuning or replaces its spec.
func (ns *Namespace) Tune(spec Spec) {
	ns.T.Helper()
	ns.Must(ns.TryTuning(TuningName, spec))
}

// TryTuning creates a tuning or replaces its spec, and returns the API server's answer.
func (ns *Namespace) TryTuning(name string, spec Spec) error {
	wanted := Tuning(ns.Name, name, spec)
	backoff := retry.DefaultRetry
	backoff.Steps = 100
	return retry.RetryOnConflict(backoff, func() error {
		stored := &v1alpha1.ProviderTuning{}
		err := ns.Cluster.Client.Get(ns.Context(), client.ObjectKeyFromObject(wanted), stored)
		if client.IgnoreNotFound(err) != nil {
			return err
		} else if err != nil {
			return ns.Cluster.Client.Create(ns.Context(), wanted)
		}
		stored.Spec = wanted.Spec
		return ns.Cluster.Client.Update(ns.Context(), stored)
	})
}

// Untune deletes the tuning, if it is there.
func (ns *Namespace) Untune() {
	ns.T.Helper()
	ns.Must(client.IgnoreNotFound(ns.Cluster.Client.Delete(ns.Context(), Tuning(ns.Name, TuningName, Spec{}))))
}

// WantArgs requires d to have exactly these arguments.
func (ns *Namespace) WantArgs(d *appsv1.Deployment, want []string) {
	ns.T.Helper()
	ns.Must(sameArgs(d, want))
}

// AwaitArgs waits until the vSphere Deployment has exactly these arguments.
func (ns *Namespace) AwaitArgs(want []string) (d *appsv1.Deployment) {
	ns.T.Helper()
	ns.Eventually(func() error {
		d = ns.Deployment()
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

// AwaitReady waits until the tuning's current spec runs in the pods.
func (ns *Namespace) AwaitReady() *v1alpha1.ProviderTuning {
	ns.T.Helper()
	return ns.Await(TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonReady)
}

// Await waits until a tuning's condition has the reason, for its current spec.
func (ns *Namespace) Await(name, condition, reason string) (t *v1alpha1.ProviderTuning) {
	ns.T.Helper()
	ns.skipUnlessReachable(reason)
	ns.Eventually(func() error {
		t = &v1alpha1.ProviderTuning{}
		if err := ns.Cluster.Client.Get(ns.Context(), client.ObjectKey{Namespace: ns.Name, Name: name}, t); err != nil {
			return err
		}
		if c := Condition(t, condition); c.Reason != reason || c.ObservedGeneration != t.Generation {
			return fmt.Errorf("%s at generation %d: want %s with reason %s, have %+v",
				name, t.Generation, condition, reason, t.Status.Conditions)
		}
		return nil
	})
	return t
}

// skipUnlessReachable skips a test that waits for pods in a cluster that creates no pods.
func (ns *Namespace) skipUnlessReachable(reason string) {
	ns.T.Helper()
	needPods := []string{
		v1alpha1.ReasonReady, v1alpha1.ReasonRollingOut, v1alpha1.ReasonRolloutFailed, v1alpha1.ReasonScaledToZero,
	}
	if slices.Contains(needPods, reason) {
		ns.Cluster.NeedRollouts(ns.T)
	}
}

// Condition returns the zero condition when t has none of that type.
func Condition(t *v1alpha1.ProviderTuning, kind string) metav1.Condition {
	if c := meta.FindStatusCondition(t.Status.Conditions, kind); c != nil {
		return *c
	}
	return metav1.Condition{}
}

// Rollouts waits until the vSphere Deployment's pods are up to date, and
// returns how many rollouts it has had, including the first.
func (ns *Namespace) Rollouts() int {
	ns.T.Helper()
	ns.Eventually(func() error { return ns.Cluster.RolledOut(ns.Context(), ns.VSphere()) })
	revision, err := strconv.Atoi(ns.Deployment().Annotations["deployment.kubernetes.io/revision"])
	ns.Must(err)
	return revision
}

// Writes returns the manager's writes in the namespace.
func (ns *Namespace) Writes(since time.Time) Requests {
	ns.T.Helper()
	return ns.Requests(since).Writes()
}

// Requests returns the manager's requests in the namespace.
func (ns *Namespace) Requests(since time.Time) Requests {
	ns.T.Helper()
	requests, err := ns.Cluster.Requests(since)
	ns.Must(err)
	return requests.By(ManagerUser).In(ns.Name)
}
