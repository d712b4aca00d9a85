package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

// The cluster benchmarks each run one scenario once, whatever b.N is, and
// report figures of their own instead of ns/op.

// fleet is a cluster of tuned providers. In place of
// kube-controller-manager, whose work would swamp the manager's, it marks every
// rollout complete at once.
type fleet struct {
	*framework.Cluster
	size     int
	provider func(int) *appsv1.Deployment

	mu sync.Mutex
	// seen holds each provider's Deployment, and when its spec last changed.
	seen map[client.ObjectKey]observation
}

type observation struct {
	deployment *appsv1.Deployment
	changed    time.Time
}

func succeed(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func fleetNamespace(i int) string { return "provider-" + strconv.Itoa(i) }

func vSphere(i int) *appsv1.Deployment { return framework.VSphere(fleetNamespace(i), "v1.16.1") }

const sharedNamespace = "providers"

func crowdedVSphere(i int) *appsv1.Deployment {
	d := framework.VSphere(sharedNamespace, "v1.16.1")
	d.Name += "-" + strconv.Itoa(i)
	return d
}

// newFleet creates the providers with a tuning each, and installs the manager without starting it.
func newFleet(b *testing.B, size int, provider func(int) *appsv1.Deployment) *fleet {
	ctx := b.Context()
	f := &fleet{
		Cluster: framework.New(b, framework.Options{}), size: size, provider: provider,
		seen: map[client.ObjectKey]observation{},
	}
	succeed(b, f.InstallCRDs(ctx))
	f.follow(b)
	inParallel(b, size, func(i int) error {
		d := provider(i)
		spec := v1alpha1.ProviderTuningSpec{
			Provider: d.Labels[translate.ProviderLabel], MaxConcurrentReconciles: new(int32(firstWorkers)),
		}
		if d.Namespace == sharedNamespace {
			spec.Target = &v1alpha1.Target{Deployment: d.Name}
		}
		return errors.Join(
			client.IgnoreAlreadyExists(f.Client.Create(ctx,
				&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: d.Namespace}})),
			f.Apply(ctx, d, framework.OperatorFieldManager),
			f.Client.Create(ctx, framework.Tuning(d.Namespace, d.Name, spec)),
		)
	})
	succeed(b, f.Install(ctx))
	return f
}

// firstWorkers is above every release's defaults, so that no tuning causes a warning.
const firstWorkers = 200

// key names a provider's Deployment, and its tuning.
func (f *fleet) key(i int) client.ObjectKey { return client.ObjectKeyFromObject(f.provider(i)) }

func inParallel(b *testing.B, count int, do func(int) error) {
	b.Helper()
	var group errgroup.Group
	group.SetLimit(8)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	succeed(b, group.Wait())
}

func (f *fleet) follow(b *testing.B) {
	ctx := b.Context()
	clientset, err := kubernetes.NewForConfig(f.Config)
	succeed(b, err)
	see := func(object any) {
		d := object.(*appsv1.Deployment)
		f.mu.Lock()
		defer f.mu.Unlock()
		last := f.seen[client.ObjectKeyFromObject(d)]
		if last.deployment == nil || last.deployment.Generation != d.Generation {
			last.changed = time.Now()
			go f.complete(ctx, d)
		}
		f.seen[client.ObjectKeyFromObject(d)] = observation{d, last.changed}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(
			clientset.AppsV1().RESTClient(), "deployments", metav1.NamespaceAll,
			func(opts *metav1.ListOptions) { opts.LabelSelector = translate.ProviderLabel }),
		ObjectType: &appsv1.Deployment{},
		Handler:    cache.ResourceEventHandlerFuncs{AddFunc: see, UpdateFunc: func(_, object any) { see(object) }},
	})
	go informer.RunWithContext(ctx)
}

// complete marks a rollout as complete. The patch fails on purpose if the spec has changed again.
func (f *fleet) complete(ctx context.Context, d *appsv1.Deployment) {
	patch := fmt.Appendf(nil, `[
		{"op": "test", "path": "/metadata/generation", "value": %[1]d},
		{"op": "add", "path": "/status", "value":
			{"observedGeneration": %[1]d, "replicas": 1, "updatedReplicas": 1,
				"readyReplicas": 1, "availableReplicas": 1}}]`, d.Generation)
	_ = f.Client.Status().Patch(ctx, d.DeepCopy(), client.RawPatch(types.JSONPatchType, patch))
}

func (f *fleet) lastSeen(i int) observation {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.seen[f.key(i)]
}

// awaitWorkers returns the time at which a provider's Deployment got that worker count.
func (f *fleet) awaitWorkers(b *testing.B, i, workers int) time.Time {
	var s observation
	framework.Eventually(b, func() error {
		sets := func(arg string) bool { return strings.HasSuffix(arg, "="+strconv.Itoa(workers)) }
		s = f.lastSeen(i)
		if s.deployment == nil || !slices.ContainsFunc(s.deployment.Spec.Template.Spec.Containers[0].Args, sets) {
			return fmt.Errorf("%s does not have %d workers", f.key(i), workers)
		}
		return nil
	})
	return s.changed
}

// converge waits until every tuning is Ready, and returns the time at which the last Deployment was tuned.
func (f *fleet) converge(b *testing.B) (last time.Time) {
	for i := range f.size {
		if at := f.awaitWorkers(b, i, firstWorkers); at.After(last) {
			last = at
		}
	}
	for i := range f.size {
		f.awaitReady(b, i)
	}
	return last
}

func (f *fleet) awaitReady(b *testing.B, i int) {
	framework.Eventually(b, func() error {
		var tuning v1alpha1.ProviderTuning
		succeed(b, f.Client.Get(b.Context(), f.key(i), &tuning))
		ready := meta.IsStatusConditionTrue(tuning.Status.Conditions, "Ready")
		if tuning.Status.ObservedGeneration != tuning.Generation || !ready {
			return fmt.Errorf("%s is not ready: %+v", f.key(i), tuning.Status.Conditions)
		}
		return nil
	})
}

func (f *fleet) setWorkers(b *testing.B, i, workers int) {
	patch := fmt.Appendf(nil, `{"spec": {"maxConcurrentReconciles": %d}}`, workers)
	tuning := framework.Tuning(f.key(i).Namespace, f.key(i).Name, v1alpha1.ProviderTuningSpec{})
	succeed(b, f.Client.Patch(b.Context(), tuning, client.RawPatch(types.MergePatchType, patch)))
}

// start runs a manager until the benchmark, or sub-benchmark, ends.
func (f *fleet) start(b *testing.B, flags ...string) *framework.Manager {
	m, err := f.StartManager(b.Context(), flags...)
	succeed(b, err)
	b.Cleanup(m.Kill)
	return m
}

// settle has a manager tune the fleet, and stops it.
func (f *fleet) settle(b *testing.B) {
	m := f.start(b, unthrottled...)
	f.converge(b)
	succeed(b, m.Stop())
}

func (f *fleet) requests(b *testing.B, since time.Time) framework.Requests {
	requests, err := f.Requests(since)
	succeed(b, err)
	return requests.By(framework.ManagerUser)
}

func (f *fleet) traffic() int64 {
	sent, received := f.ManagerLink.Bytes()
	return sent + received
}

func residentMiB(b *testing.B, m *framework.Manager) float64 {
	rss, err := m.RSS(b.Context())
	succeed(b, err)
	return float64(rss) / (1 << 20)
}

func managerMetric(b *testing.B, m *framework.Manager, name string) float64 {
	value, err := m.Metric(b.Context(), name)
	succeed(b, err)
	return value
}

func percentileMs(samples []time.Duration, percent int) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[(len(sorted)*percent+99)/100-1].Seconds() * 1000
}

// reportFigures reports figures by unit, with the machine's load average if available.
func reportFigures(b *testing.B, figures map[string]float64) {
	b.ReportMetric(0, "ns/op")
	for unit, value := range figures {
		b.ReportMetric(value, unit)
	}
	var load float64
	if text, err := os.ReadFile("/proc/loadavg"); err == nil {
		if _, err := fmt.Sscan(string(text), &load); err == nil {
			b.ReportMetric(load, "loadavg")
		}
	}
}
