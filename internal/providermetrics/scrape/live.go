package scrape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/capiflags/capiflags/internal/kube"
	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// Live reads providers' pods through port-forwards.
type Live struct {
	config   *rest.Config
	client   dynamic.Interface
	account  string
	interval time.Duration
}

// NewLive connects to a cluster. A secure endpoint gets a short-lived token of
// account, which is NAME or NAMESPACE/NAME and may be empty. An endpoint never
// gets the credential of config, because the pod sees what it is sent.
func NewLive(config *rest.Config, account string, interval time.Duration) (*Live, error) {
	if parts := strings.Split(account, "/"); len(parts) > 2 || account != "" && slices.Contains(parts, "") {
		return nil, fmt.Errorf("--service-account %s: write NAME or NAMESPACE/NAME", text.Quote(account))
	}
	client, err := dynamic.NewForConfig(config)
	return &Live{config: config, client: client, account: account, interval: interval}, err
}

// Window scrapes the provider's leader twice, an interval apart. It sets
// p.Running and p.CPULimit from that pod.
func (l *Live) Window(ctx context.Context, p *providermetrics.Provider) (w providermetrics.Window, err error) {
	pods, err := l.runningPods(ctx, p.Deployment)
	if len(pods) == 0 {
		return w, cmp.Or(err, errors.New("no pod is running; `capiflags status` says why"))
	}
	var failure error
	for i := range pods {
		pod := &pods[i]
		c := workload.Container(&pod.Spec, p.Target.Container)
		p.Running = &translate.Container{Name: c.Name, Image: c.Image, Command: c.Command, Args: c.Args}
		p.CPULimit = c.Resources.Limits.Cpu().AsApproximateFloat64()
		address, secure := p.MetricsEndpoint()
		port, err := metricsPort(address, c.Ports)
		if err != nil {
			return w, err
		}
		target := podEndpoint{pod, port, secure}
		first, start, err := l.read(ctx, target)
		if err == nil && first.Leads() {
			return l.finish(ctx, p.Deployment, target, first, start)
		}
		// A failing standby must not hide the leader, and a terminating pod need not answer.
		if pod.DeletionTimestamp == nil && failure == nil {
			failure = err
		}
	}
	return noLeader, failure
}

// podEndpoint says where and how a pod serves its metrics.
type podEndpoint struct {
	pod    *corev1.Pod
	port   int
	secure bool
}

// finish waits for the end of the interval and takes the second sample.
func (l *Live) finish(
	ctx context.Context, d *appsv1.Deployment, target podEndpoint, first providermetrics.Sample, start time.Time,
) (providermetrics.Window, error) {
	pod := target.pod
	w := providermetrics.Window{Source: "pod " + pod.Name, Before: first}
	select {
	case <-ctx.Done():
		return w, ctx.Err()
	case <-time.After(time.Until(start.Add(l.interval))):
	}
	second, end, err := l.read(ctx, target)
	if err == nil {
		w.After, w.Interval = second, end.Sub(start)
		return w, nil
	}
	sameProcess := func(now corev1.Pod) bool {
		return now.UID == pod.UID && now.DeletionTimestamp == nil && exits(&now) == exits(pod)
	}
	if pods, listErr := l.runningPods(ctx, d); listErr == nil && !slices.ContainsFunc(pods, sameProcess) {
		w.Unusable = "the pod restarted or was replaced between the samples; measure again"
		return w, nil
	}
	return w, err
}

// exits counts how often a pod's containers have ended.
func exits(pod *corev1.Pod) (count int32) {
	for _, status := range pod.Status.ContainerStatuses {
		if count += status.RestartCount; status.State.Running == nil {
			count++
		}
	}
	return count
}

func (l *Live) runningPods(ctx context.Context, d *appsv1.Deployment) ([]corev1.Pod, error) {
	pods, err := kube.PodsOf(ctx, l.client, d)
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		// Another Deployment's pods may match the selector too.
		owner := metav1.GetControllerOf(&pod)
		replicaSet := d.Name + "-" + pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		return pod.Status.Phase != corev1.PodRunning || owner != nil && owner.Name != replicaSet
	}), err
}

// read takes one sample through a port-forward that lasts only as long as the scrape.
func (l *Live) read(ctx context.Context, target podEndpoint) (sample providermetrics.Sample, at time.Time, err error) {
	ctx, cancel := context.WithTimeout(ctx, scrapeTimeout)
	defer cancel()
	e := endpoint{secure: target.secure, account: l.account}
	if e.secure && e.account != "" {
		if e.token, err = l.token(ctx, target.pod.Namespace); err != nil {
			return sample, at, err
		}
	}
	if e.address, err = forward(ctx, l.config, target.pod, target.port); err != nil {
		err = fmt.Errorf("no port-forward: %w; you need the right to create pods/portforward, "+
			"and the node must be up", err)
	} else {
		sample, at, err = e.read(ctx)
	}
	if err != nil {
		err = fmt.Errorf("pod %s, port %d: %w", target.pod.Name, target.port, err)
	}
	return sample, at, err
}

// token requests a token of the ServiceAccount, with the shortest lifetime that the API server grants.
func (l *Live) token(ctx context.Context, namespace string) (string, error) {
	name := l.account
	if before, after, found := strings.Cut(name, "/"); found {
		namespace, name = before, after
	}
	request := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest",
		"metadata": map[string]any{"name": name}, "spec": map[string]any{"expirationSeconds": 600},
	}}
	accounts := l.client.Resource(corev1.SchemeGroupVersion.WithResource("serviceaccounts")).Namespace(namespace)
	reply, err := accounts.Create(ctx, request, metav1.CreateOptions{}, "token")
	switch {
	case apierrors.IsNotFound(err):
		return "", fmt.Errorf("there is no ServiceAccount %s/%s; create it, or give --service-account NAMESPACE/NAME",
			namespace, name)
	case err != nil:
		return "", fmt.Errorf("getting a token for %s/%s: %w", namespace, name, err)
	}
	token, _, err := unstructured.NestedString(reply.Object, "status", "token")
	return token, err
}

// metricsPort returns the port of the address or, if it has none, the container port named metrics.
func metricsPort(address string, ports []corev1.ContainerPort) (int, error) {
	if address == "0" {
		return 0, errors.New("its metrics are turned off; give the metrics address a port, as in :8443")
	}
	_, port, _ := net.SplitHostPort(address)
	if number, err := strconv.Atoi(port); err == nil {
		return number, nil
	}
	if i := slices.IndexFunc(ports, func(p corev1.ContainerPort) bool { return p.Name == "metrics" }); i >= 0 {
		return int(ports[i].ContainerPort), nil
	}
	return 0, errors.New("neither its arguments nor a port named metrics say where its metrics are; " +
		"use --prometheus, or --before and --after")
}
