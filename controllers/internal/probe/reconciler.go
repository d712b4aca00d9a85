// Package probe learns the flags of images that the catalog does not know. It
// runs each in a short-lived Pod without credentials, and stores what the
// program says as a ProviderFlagSet, which the other controllers then use.
package probe

import (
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
	"github.com/capiflags/capiflags/providerflags"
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

	mu sync.Mutex
	// memories holds only the namespaces that have something to remember.
	memories map[string]memory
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
	r.changed, r.memories = make(chan event.GenericEvent), map[string]memory{}
	toNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: object.GetNamespace()}}}
	})
	// A pod that restarts may have pulled a tag that has moved.
	podsChanged := func(old, next *appsv1.Deployment) bool {
		return old.Status.ReadyReplicas != next.Status.ReadyReplicas || old.Status.Replicas != next.Status.Replicas
	}
	return builder.ControllerManagedBy(mgr).Named("learn").WithOptions(opts).
		Watches(&appsv1.Deployment{}, toNamespace, lookup.OnUpdate(lookup.IdentityChanged, podsChanged, lookup.IsResync)).
		Watches(&v1alpha1.ProviderTuning{}, toNamespace, lookup.OnUpdate(lookup.SpecChanged[client.Object])).
		Watches(&v1alpha1.ProviderFlagSet{}, toNamespace).
		Complete(r)
}

// Changes is a source of the Deployments whose [Reconciler.Condition] has
// changed without a flag set changing. It must be watched.
func (r *Reconciler) Changes() source.Source {
	return source.Channel(r.changed, &handler.EnqueueRequestForObject{})
}

// Condition says whether a manager's image was learnt, given its namespace's
// flag sets. It is nil where there is nothing to say.
func (r *Reconciler) Condition(namespace string, m providerflags.Manager, sets []v1alpha1.ProviderFlagSet) *metav1.Condition {
	name := setName(m)
	if failed, ok := r.recall(namespace).failures[name]; ok {
		return &failed.condition
	}
	if i := slices.IndexFunc(sets, func(s v1alpha1.ProviderFlagSet) bool { return s.Name == name && s.IsLearnt() }); i >= 0 {
		return new(learnt(&sets[i]))
	}
	return nil
}

func learnt(set *v1alpha1.ProviderFlagSet) metav1.Condition {
	return metav1.Condition{Type: v1alpha1.ConditionLearnt, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonLearnt, Message: fmt.Sprintf(
		"learnt %d flags and %d feature gates from the image, and stored them in the ProviderFlagSet %s", len(set.Spec.Flags), len(set.Spec.FeatureGates), set.Name)}
}

// Reconcile learns the images of a namespace that need it, and deletes the
// learnt flag sets that have gone out of use.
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
		since, ok := before.unusedSince[set.Name]
		if !ok {
			since = time.Now()
		}
		if now.unusedSince[set.Name] = since; time.Since(since) < 2*r.Timeout {
			due = append(due, since.Add(2*r.Timeout))
		} else {
			// The precondition spares a flag set that a person has just adopted.
			err = errors.Join(err, client.IgnoreNotFound(r.Client.Delete(ctx, set, client.Preconditions{ResourceVersion: &set.ResourceVersion})))
		}
	}
	r.remember(namespace, now)
	for _, d := range changed {
		select {
		case r.changed <- event.GenericEvent{Object: d}:
		case <-ctx.Done():
		}
	}
	if due = slices.DeleteFunc(due, time.Time.IsZero); err != nil || len(due) == 0 {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: max(time.Until(slices.MinFunc(due, time.Time.Compare)), time.Millisecond)}, nil
}

// try brings a target's flag set up to date, and sends an Event if there is
// news. The result has no delay after a success.
func (r *Reconciler) try(ctx context.Context, t *target, last attempt) attempt {
	set, err := r.learn(ctx, t)
	if err == nil {
		if set != nil {
			log.FromContext(ctx).Info("Learnt an image's flags", "flagSet", client.ObjectKeyFromObject(set))
			r.Events.Eventf(t.deployments[0], nil, corev1.EventTypeNormal, v1alpha1.ReasonLearnt, "Learn", "%s", learnt(set).Message)
		}
		// A new pod gets its image ID without a change to its Deployment.
		if t.deployments[0].Status.UnavailableReplicas > 0 {
			return attempt{retryAt: time.Now().Add(r.Timeout / 4)}
		}
		return attempt{}
	}
	next := attempt{delay: min(max(2*last.delay, r.Timeout), maxRetryDelay), condition: notLearnt(err)}
	next.retryAt = time.Now().Add(next.delay)
	if next.condition.Reason != last.condition.Reason && ctx.Err() == nil {
		log.FromContext(ctx).Info("Cannot learn an image's flags", "deployment", client.ObjectKeyFromObject(t.deployments[0]), "message", next.condition.Message)
		r.Events.Eventf(t.deployments[0], nil, corev1.EventTypeWarning, next.condition.Reason, "Learn", "%s", next.condition.Message)
	}
	return next
}

func notLearnt(err error) metav1.Condition {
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
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.memories[namespace]
}

func (r *Reconciler) remember(namespace string, m memory) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.memories[namespace] = m; len(m.failures)+len(m.unusedSince) == 0 {
		delete(r.memories, namespace)
	}
}
