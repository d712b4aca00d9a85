// Package probe learns the flags of images that the catalog does not know. It
// runs each in a short-lived Pod without credentials, and stores what the
// program says as a ProviderFlagSet, which the other controllers then use.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

const (
	// maxRetryDelay ends the doubling of the wait after a failure.
	maxRetryDelay = 6 * time.Hour
	maxMessage    = 600
)

// Reconciler works on a whole namespace at a time, since each has room for one probe Pod.
type Reconciler struct {
	Reader lookup.Reader
	// Client reads from the API server, and writes flag sets.
	Client client.Client
	Pods   corev1client.PodsGetter
	Events events.EventRecorder
	// Timeout is how long a probe Pod may take. The first retry waits as long,
	// and an unused flag set is kept for twice that, which outlasts the gap in
	// which the operator deletes a Deployment and creates it again.
	Timeout time.Duration

	// changed carries the Deployments whose [Reconciler.Condition] is new.
	changed chan event.GenericEvent

	// memories maps a namespace to its memory, if that is not empty. A stored memory is never changed.
	memories sync.Map
}

// memory is what is known of a namespace beyond its objects, by the names of
// flag sets. After a restart, losing it costs one early retry or one more wait.
type memory struct {
	failures    map[string]attempt
	unusedSince map[string]time.Time
}

// attempt is the last of some failed attempts to learn an image.
type attempt struct {
	condition metav1.Condition
	delay     time.Duration
	retryAt   time.Time
}

// SetupWithManager starts the watches.
func (r *Reconciler) SetupWithManager(mgr manager.Manager, opts controller.Options) error {
	r.changed = make(chan event.GenericEvent)
	toNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: o.GetNamespace()}}}
	})
	// A pod that restarts may have pulled a tag that has moved.
	podsChanged := func(old, next *appsv1.Deployment) bool {
		return old.Status.ReadyReplicas != next.Status.ReadyReplicas || old.Status.Replicas != next.Status.Replicas
	}
	onDeployment := lookup.OnUpdate(lookup.IdentityChanged, podsChanged, lookup.IsResync)
	return builder.ControllerManagedBy(mgr).Named("learn").WithOptions(opts).
		Watches(&appsv1.Deployment{}, toNamespace, onDeployment).
		Watches(&v1alpha1.ProviderTuning{}, toNamespace, lookup.OnUpdate(lookup.SpecChanged[client.Object])).
		Watches(&v1alpha1.ProviderFlagSet{}, toNamespace).
		Complete(r)
}

// Changes is a source of the Deployments whose [Reconciler.Condition] has
// changed without a flag set changing. It must be watched.
func (r *Reconciler) Changes() source.Source {
	return source.Channel(r.changed, &handler.EnqueueRequestForObject{})
}

// Condition says whether a manager's image was learned, given its namespace's
// flag sets. It is nil where there is nothing to say.
func (r *Reconciler) Condition(
	namespace string, m translate.Manager, sets []v1alpha1.ProviderFlagSet,
) *metav1.Condition {
	name := setName(m)
	if failed, ok := r.recall(namespace).failures[name]; ok {
		return &failed.condition
	}
	for i := range sets {
		if sets[i].Name == name && sets[i].IsLearnt() {
			return learned(&sets[i])
		}
	}
	return nil
}

func learned(set *v1alpha1.ProviderFlagSet) *metav1.Condition {
	const format = "learned %d flags and %d feature gates from the image, and stored them in the ProviderFlagSet %s"
	return &metav1.Condition{
		Type: v1alpha1.ConditionLearnt, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonLearnt,
		Message: fmt.Sprintf(format, len(set.Spec.Flags), len(set.Spec.FeatureGates), set.Name),
	}
}

// Reconcile learns the images of a namespace that need it, and deletes the
// learned flag sets that have gone out of use.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	namespace := req.Name
	if namespace == r.Reader.Policy.OwnNamespace {
		return reconcile.Result{}, nil
	}
	found, err := r.gather(ctx, namespace)
	if err != nil {
		return reconcile.Result{}, err
	}
	before, now := r.recall(namespace), memory{map[string]attempt{}, map[string]time.Time{}}
	var due []time.Time
	var changed []*appsv1.Deployment
	for _, t := range found.targets {
		last, hasFailed := before.failures[t.name]
		next := last
		if !hasFailed || !time.Now().Before(last.retryAt) {
			next = r.try(ctx, t, last)
		}
		if next.delay > 0 {
			now.failures[t.name] = next
		}
		if next.condition != last.condition {
			changed = append(changed, t.deployments...)
		}
		due = append(due, next.retryAt)
	}
	for _, set := range found.unused {
		since := cmp.Or(before.unusedSince[set.Name], time.Now())
		if now.unusedSince[set.Name] = since; time.Since(since) < 2*r.Timeout {
			due = append(due, since.Add(2*r.Timeout))
		} else {
			// The precondition spares a flag set that a person has just adopted.
			unchanged := client.Preconditions{ResourceVersion: &set.ResourceVersion}
			err = errors.Join(err, client.IgnoreNotFound(r.Client.Delete(ctx, set, unchanged)))
		}
	}
	if r.memories.Store(namespace, now); len(now.failures)+len(now.unusedSince) == 0 {
		r.memories.Delete(namespace)
	}
	for _, d := range changed {
		select {
		case r.changed <- event.GenericEvent{Object: d}:
		case <-ctx.Done():
		}
	}
	if due = slices.DeleteFunc(due, time.Time.IsZero); err != nil || len(due) == 0 {
		return reconcile.Result{}, err
	}
	wait := time.Until(slices.MinFunc(due, time.Time.Compare))
	return reconcile.Result{RequeueAfter: max(wait, time.Millisecond)}, nil
}

// try brings a target's flag set up to date, and sends an Event if there is
// news. The result has no delay after a success.
func (r *Reconciler) try(ctx context.Context, t *target, last attempt) attempt {
	d, logger := t.deployments[0], log.FromContext(ctx, "deployment", client.ObjectKeyFromObject(t.deployments[0]))
	set, err := r.learn(ctx, t)
	if err == nil {
		if set != nil {
			logger.Info("Learned an image's flags", "flagSet", client.ObjectKeyFromObject(set))
			r.Events.Eventf(d, nil, corev1.EventTypeNormal, v1alpha1.ReasonLearnt, v1alpha1.ActionLearn,
				"%s", learned(set).Message)
		}
		// A new pod gets its image ID without a change to its Deployment.
		if d.Status.UnavailableReplicas > 0 {
			return attempt{retryAt: time.Now().Add(r.Timeout / 4)}
		}
		return attempt{}
	}
	next := attempt{delay: min(max(2*last.delay, r.Timeout), maxRetryDelay), condition: notLearned(err)}
	next.retryAt = time.Now().Add(next.delay)
	if next.condition.Reason != last.condition.Reason && ctx.Err() == nil {
		logger.Info("Cannot learn an image's flags", "message", next.condition.Message)
		r.Events.Eventf(d, nil, corev1.EventTypeWarning, next.condition.Reason, v1alpha1.ActionLearn,
			"%s", next.condition.Message)
	}
	return next
}

func notLearned(err error) metav1.Condition {
	reason := v1alpha1.ReasonProbeFailed
	if known, ok := errors.AsType[*failure](err); ok {
		reason = known.reason
	}
	return metav1.Condition{
		Type: v1alpha1.ConditionLearnt, Status: metav1.ConditionFalse, Reason: reason,
		Message: text.Clip(err.Error(), maxMessage) + "; it is tried again later, or add a ProviderFlagSet",
	}
}

func (r *Reconciler) recall(namespace string) memory {
	if m, ok := r.memories.Load(namespace); ok {
		return m.(memory)
	}
	return memory{}
}
