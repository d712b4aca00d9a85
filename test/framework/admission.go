package framework

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// InstallWithLongTimeout is [Cluster.Install] with the longest webhook timeout
// allowed, so that a busy machine does not look like an outage.
func (c *Cluster) InstallWithLongTimeout(ctx context.Context) error {
	if err := c.Install(ctx); err != nil {
		return err
	}
	return c.SetWebhookTimeout(ctx, 30)
}

// SetWebhookTimeout changes how many seconds the API server waits for each of our webhooks.
func (c *Cluster) SetWebhookTimeout(ctx context.Context, seconds int32) error {
	w, err := c.storedWebhooks(ctx)
	if err != nil {
		return err
	}
	for i := range w.mutating.Webhooks {
		w.mutating.Webhooks[i].TimeoutSeconds = &seconds
	}
	for i := range w.validating.Webhooks {
		w.validating.Webhooks[i].TimeoutSeconds = &seconds
	}
	return errors.Join(c.Client.Update(ctx, &w.mutating), c.Client.Update(ctx, &w.validating))
}

// AwaitWebhooks waits until the API server gets answers from the mutating and
// the validating webhook. It stores nothing.
func (c *Cluster) AwaitWebhooks(ctx context.Context) error {
	const generic = "--max-concurrent-reconciles=5"
	return Poll(ctx, Timeout, func() error {
		d := VSphere("default", VSphereVersion, generic)
		if err := c.Client.Create(ctx, d, client.DryRunAll); err != nil {
			return err
		}
		if slices.Contains(ArgsOf(d), generic) {
			return errors.New("the Deployment webhook does not answer")
		}
		err := c.Client.Create(ctx, Tuning("default", "probe", Flags("watch-filter", "$(NAME)")), client.DryRunAll)
		if !apierrors.IsForbidden(err) {
			return errors.Join(errors.New("the validating webhook does not refuse an unsafe value"), err)
		}
		return nil
	})
}

// Outage makes every webhook unreachable while the function during runs.
func (ns *Namespace) Outage(during func()) {
	ns.T.Helper()
	ns.Cluster.Webhooks.Cut()
	defer ns.Cluster.Webhooks.Restore()
	during()
	ns.Cluster.Webhooks.Restore()
	ns.Must(ns.Cluster.AwaitWebhooks(ns.Context()))
}

// FailOpen lets every write to a Deployment pass in an outage until the test ends,
// as deploymentFailurePolicy: Ignore does. The test must not run in parallel.
func (c *Cluster) FailOpen(t testing.TB) {
	t.Helper()
	set := func(policy string) {
		ctx := context.WithoutCancel(t.Context())
		_, err := c.Kubectl(ctx, "", "patch", "mutatingwebhookconfiguration", "capiflags",
			"--patch", `{"webhooks": [{"name": "tuned.deployments.capiflags.io", "failurePolicy": "`+policy+`"}]}`)
		if err := errors.Join(err, c.awaitMutatingConfigurations(ctx)); err != nil {
			t.Fatal(err)
		}
	}
	set("Ignore")
	t.Cleanup(func() { set("Fail") })
}

// AwaitSyncs waits until the manager has looked at count further Deployments
// and found nothing to do.
func (m *Manager) AwaitSyncs(t testing.TB, count int) {
	t.Helper()
	target := -1.0
	Eventually(t, func() error {
		now, err := m.Metric(t.Context(), "capiflags_skipped_writes_total", `reason="deployment_unchanged"`)
		if err != nil {
			return err
		}
		if target < 0 {
			target = now + float64(count)
		}
		if now < target {
			return fmt.Errorf("%v of %v syncs so far", now, target)
		}
		return nil
	})
}

// Events returns the manager's Events in the namespace.
func (ns *Namespace) Events() []eventsv1.Event {
	ns.T.Helper()
	var list eventsv1.EventList
	ns.Must(ns.Cluster.Client.List(ns.Context(), &list, client.InNamespace(ns.Name)))
	return slices.DeleteFunc(list.Items, func(e eventsv1.Event) bool { return e.ReportingController != "capiflags" })
}

// AwaitEvent waits for an Event with the reason, whose note contains text.
func (ns *Namespace) AwaitEvent(reason, text string) {
	ns.T.Helper()
	ns.skipUnlessReachable(reason)
	ns.Eventually(func() error {
		var seen []string
		for _, e := range ns.Events() {
			if e.Reason == reason && strings.Contains(e.Note, text) {
				return nil
			}
			seen = append(seen, e.Reason+": "+e.Note)
		}
		return fmt.Errorf("no %s Event says %q; have %q", reason, text, seen)
	})
}

type warnings struct {
	sync.Mutex
	texts []string
}

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	w.Lock()
	defer w.Unlock()
	w.texts = append(w.texts, text)
}

// Warnings returns the admission warnings that a request gets, one per line.
func (ns *Namespace) Warnings(request func(client.Client) error) string {
	ns.T.Helper()
	var seen warnings
	config := rest.CopyConfig(ns.Cluster.Config)
	config.WarningHandlerWithContext = &seen
	options := client.Options{Scheme: ns.Cluster.Client.Scheme(), Mapper: ns.Cluster.Client.RESTMapper()}
	c, err := client.New(config, options)
	ns.Must(err)
	ns.Must(request(c))
	return strings.Join(seen.texts, "\n")
}

// WantText requires text to contain all of parts.
func (ns *Namespace) WantText(text string, parts ...string) {
	ns.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			ns.T.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

// WantDenied requires err to be a rejection that contains all of parts.
func (ns *Namespace) WantDenied(err error, parts ...string) {
	ns.T.Helper()
	if !apierrors.IsForbidden(err) {
		ns.T.Fatalf("want a rejection that says %q, got %v", parts, err)
	}
	ns.WantText(err.Error(), parts...)
}
