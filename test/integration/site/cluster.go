package site

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/framework"
)

// Install applies the shipped manifests, with the longest webhook timeout that
// there is, so that a busy machine does not look like an outage.
func Install(ctx context.Context, c *framework.Cluster) error {
	if err := c.Install(ctx); err != nil {
		return err
	}
	return SetWebhookTimeout(ctx, c, 30)
}

// SetWebhookTimeout changes how many seconds the API server waits for each of our webhooks.
func SetWebhookTimeout(ctx context.Context, c *framework.Cluster, seconds int32) error {
	var mutating admissionregistrationv1.MutatingWebhookConfiguration
	var validating admissionregistrationv1.ValidatingWebhookConfiguration
	key := types.NamespacedName{Name: "capiflags"}
	if err := errors.Join(c.Client.Get(ctx, key, &mutating), c.Client.Get(ctx, key, &validating)); err != nil {
		return err
	}
	for i := range mutating.Webhooks {
		mutating.Webhooks[i].TimeoutSeconds = &seconds
	}
	for i := range validating.Webhooks {
		validating.Webhooks[i].TimeoutSeconds = &seconds
	}
	return errors.Join(c.Client.Update(ctx, &mutating), c.Client.Update(ctx, &validating))
}

// AwaitWebhooks waits until the API server gets answers from the mutating and
// the validating webhook. It stores nothing.
func AwaitWebhooks(ctx context.Context, c *framework.Cluster) error {
	const generic = "--max-concurrent-reconciles=5"
	return framework.Poll(ctx, framework.Patience, func() error {
		d := framework.VSphere("default", Version, generic)
		if err := c.Client.Create(ctx, d, client.DryRunAll); err != nil {
			return err
		}
		if slices.Contains(ArgsOf(d), generic) {
			return errors.New("the Deployment webhook does not answer")
		}
		err := c.Client.Create(ctx, framework.Tuning("default", "probe", Flags("watch-filter", "$(NAME)")), client.DryRunAll)
		if !apierrors.IsForbidden(err) {
			return errors.Join(errors.New("the validating webhook does not refuse an unsafe value"), err)
		}
		return nil
	})
}

// Outage keeps the API server from every webhook while during runs.
func (s *Site) Outage(during func()) {
	s.T.Helper()
	s.Cluster.Webhooks.Cut()
	defer s.Cluster.Webhooks.Restore()
	during()
	s.Cluster.Webhooks.Restore()
	s.Must(AwaitWebhooks(s.Context(), s.Cluster))
}

// AwaitSyncs waits until the manager has looked at count further Deployments
// and found nothing to do.
func AwaitSyncs(t *testing.T, m *framework.Manager, count int) {
	t.Helper()
	target := -1.0
	framework.Eventually(t, func() error {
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
func (s *Site) Events() []eventsv1.Event {
	s.T.Helper()
	var list eventsv1.EventList
	s.Must(s.Cluster.Client.List(s.Context(), &list, client.InNamespace(s.Namespace)))
	return slices.DeleteFunc(list.Items, func(e eventsv1.Event) bool { return e.ReportingController != "capiflags" })
}

// AwaitEvent waits for an Event with the reason, whose note holds text.
func (s *Site) AwaitEvent(reason, text string) {
	s.T.Helper()
	s.Eventually(func() error {
		var seen []string
		for _, e := range s.Events() {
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

// Warnings returns the admission warnings that a request earns, one a line.
func (s *Site) Warnings(request func(client.Client) error) string {
	s.T.Helper()
	var seen warnings
	config := rest.CopyConfig(s.Cluster.Config)
	config.WarningHandlerWithContext = &seen
	c, err := client.New(config, client.Options{Scheme: s.Cluster.Client.Scheme(), Mapper: s.Cluster.Client.RESTMapper()})
	s.Must(err)
	s.Must(request(c))
	return strings.Join(seen.texts, "\n")
}

// WantText requires text to hold every one of parts.
func (s *Site) WantText(text string, parts ...string) {
	s.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.T.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

// WantDenied requires err to be a rejection that says every one of parts.
func (s *Site) WantDenied(err error, parts ...string) {
	s.T.Helper()
	if !apierrors.IsForbidden(err) {
		s.T.Fatalf("want a rejection that says %q, got %v", parts, err)
	}
	s.WantText(err.Error(), parts...)
}
