package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/learn/image"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// learn probes a target's image, unless its flag set is up to date. It returns
// the flag set if it has stored one.
func (r *Reconciler) learn(ctx context.Context, t *target) (*v1alpha1.ProviderFlagSet, error) {
	if t.set != nil && strings.Contains(t.container.Image, "@") {
		return nil, nil //nolint:nilnil // A digest cannot move, so there is nothing to store.
	}
	pods, err := r.Reader.Pods(ctx, t.deployments[0])
	if err != nil {
		return nil, fmt.Errorf("listing the provider's pods: %w", err)
	}
	newest, runningID := newestPod(pods, t.container)
	if upToDate(t.set, runningID) {
		return nil, nil //nolint:nilnil // There is nothing to store.
	}
	// The cache may not show yet what the last reconcile stored.
	set := &v1alpha1.ProviderFlagSet{}
	set.Namespace, set.Name = t.deployments[0].Namespace, t.name
	err = client.IgnoreNotFound(r.Client.Get(ctx, client.ObjectKeyFromObject(set), set))
	if err != nil || upToDate(set, runningID) {
		return nil, err
	}

	run, err := r.newRunner(ctx, t, newest)
	if err != nil {
		return nil, err
	}
	// For a tag that has moved, another node may still have the old image. Noting
	// the pod's ID keeps the tag from being probed again whatever the probe ran.
	var movedTo string
	if set.UID != "" {
		run.nodeName, movedTo = newest.Spec.NodeName, runningID
	}
	set.Spec, err = image.Learn(ctx, t.request, run.run)
	if _, ok := errors.AsType[*image.OutputError](err); ok {
		return nil, &failure{v1alpha1.ReasonProgramNotUnderstood, err.Error()}
	} else if err != nil {
		return nil, err
	}

	// The flag set has no owner, or it would be deleted whenever the operator re-creates the Deployment.
	set.Spec.Image = t.container.Image
	metav1.SetMetaDataLabel(&set.ObjectMeta, v1alpha1.LearntLabel, "true")
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, v1alpha1.ImageIDAnnotation, cmp.Or(movedTo, run.imageID))
	if set.UID == "" {
		err = r.Client.Create(ctx, set)
	} else {
		err = r.Client.Update(ctx, set)
	}
	if err != nil {
		return nil, fmt.Errorf("storing the ProviderFlagSet: %w", err)
	}
	return set, nil
}

// upToDate reports whether a stored flag set describes the image that runs. A person's flag set is never replaced.
func upToDate(set *v1alpha1.ProviderFlagSet, runningID string) bool {
	return set != nil && set.UID != "" &&
		(!set.IsLearnt() || runningID == "" || runningID == set.Annotations[v1alpha1.ImageIDAnnotation])
}

// newestPod returns the newest pod that has pulled the container's image, if any, and the ID of that image.
func newestPod(pods []corev1.Pod, c translate.Container) (newest *corev1.Pod, imageID string) {
	for _, pod := range pods {
		id := containerStatus(&pod, c.Name).ImageID
		if id != "" && workload.Container(&pod.Spec, c.Name).Image == c.Image &&
			(newest == nil || pod.CreationTimestamp.After(newest.CreationTimestamp.Time)) {
			newest, imageID = &pod, id
		}
	}
	return newest, imageID
}

// newRunner models the probe Pod on one of the provider's pods, to which admission
// has added its ServiceAccount's pull secrets. If pod is nil, it uses the pod template.
func (r *Reconciler) newRunner(ctx context.Context, t *target, pod *corev1.Pod) (*runner, error) {
	key := client.ObjectKeyFromObject(t.deployments[0])
	empty := v1alpha1.ProviderFlagSetSpec{Provider: t.request.Provider, Version: t.request.Version, Partial: true}
	if wrong := t.request.Catalog.CheckFlagSet(empty); wrong.Rejected() {
		return nil, fmt.Errorf("no flag set can describe this Deployment: %s", wrong[0])
	}
	// Without its subcommand the program would list other flags, and with it, it might start.
	if args := t.container.Args; len(args) > 0 && !strings.HasPrefix(args[0], "-") {
		const message = "the container's args start with a word, which a probe never passes"
		return nil, &failure{v1alpha1.ReasonProgramNotUnderstood, message}
	}
	if pod == nil {
		var whole appsv1.Deployment // The cache keeps too little of it.
		if err := r.Client.Get(ctx, key, &whole); err != nil {
			return nil, fmt.Errorf("reading the Deployment: %w", err)
		}
		pod = &corev1.Pod{Spec: whole.Spec.Template.Spec}
	}
	return &runner{model: &pod.Spec, container: t.container, pods: r.Pods.Pods(key.Namespace), timeout: r.Timeout}, nil
}
