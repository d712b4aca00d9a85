package scrape

import (
	"cmp"
	"context"
	"encoding/json"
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
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

var noLeader = providermetrics.Window{Unusable: "no pod is the leader; measure again once one has taken the Lease"}

// Live reads providers' pods through port-forwards.
type Live struct {
	config  *rest.Config
	client  *rest.RESTClient
	account string
}

// NewLive connects to a cluster. A secure endpoint gets a short-lived token of
// account, which is NAME or NAMESPACE/NAME and may be empty. It never gets the
// credential of config, since the pod sees what it is sent.
func NewLive(config *rest.Config, account string) (*Live, error) {
	if parts := strings.Split(account, "/"); len(parts) > 2 || account != "" && slices.Contains(parts, "") {
		return nil, fmt.Errorf("--service-account %s: write NAME or NAMESPACE/NAME", text.Quote(account))
	}
	// The typed clients would register every built-in kind at the start of every command.
	untyped := dynamic.ConfigFor(config)
	untyped.QPS, untyped.AcceptContentTypes = -1, "application/json"
	client, err := rest.UnversionedRESTClientFor(untyped)
	return &Live{config: config, client: client, account: account}, err
}

// Window scrapes a Deployment's leader twice, an interval apart. It fills in
// what p runs with from that pod.
func (l *Live) Window(ctx context.Context, p *providermetrics.Provider, d *appsv1.Deployment, interval time.Duration) (providermetrics.Window, error) {
	pods, err := l.runningPods(ctx, d)
	if err != nil {
		return providermetrics.Window{}, err
	}
	if len(pods) == 0 {
		return providermetrics.Window{}, errors.New("no pod is running; `capiflags status` says why")
	}
	var failure error
	for i := range pods {
		pod := &pods[i]
		container := workload.Container(&pod.Spec, p.Target.Container)
		p.Running = &providerflags.Container{Name: container.Name, Image: container.Image, Command: container.Command, Args: container.Args}
		p.CPULimit = container.Resources.Limits.Cpu().AsApproximateFloat64()
		port, err := metricsPort(p.MetricsAddresses(), container.Ports)
		if err != nil {
			return providermetrics.Window{}, err
		}
		first, start, err := l.read(ctx, pod, port)
		if err == nil && first.Leads() {
			return l.finish(ctx, d, pod, port, providermetrics.Window{Source: "pod " + pod.Name, Before: first}, start, interval)
		}
		// A standby that fails must not hide the leader, and a pod that is ending need not answer.
		if pod.DeletionTimestamp == nil {
			failure = cmp.Or(failure, err)
		}
	}
	return noLeader, failure
}

// finish waits, and takes the second sample.
func (l *Live) finish(ctx context.Context, d *appsv1.Deployment, pod *corev1.Pod, port int, w providermetrics.Window, start time.Time, interval time.Duration) (providermetrics.Window, error) {
	select {
	case <-ctx.Done():
		return w, ctx.Err()
	case <-time.After(time.Until(start.Add(interval))):
	}
	second, end, err := l.read(ctx, pod, port)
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
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return nil, fmt.Errorf("reading the Deployment's selector: %w", err)
	}
	list, err := decode[corev1.PodList](ctx, core(l.client.Get(), d.Namespace, "pods").Param("labelSelector", selector.String()))
	if err != nil {
		return nil, fmt.Errorf("listing its pods: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		// Another Deployment's pods may fit the selector too.
		owner := metav1.GetControllerOf(&pod)
		return pod.Status.Phase != corev1.PodRunning || owner != nil && owner.Name != d.Name+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	}), nil
}

func (l *Live) read(ctx context.Context, pod *corev1.Pod, port int) (providermetrics.Sample, time.Time, error) {
	subresource := core(l.client.Post(), pod.Namespace, "pods").Name(pod.Name).SubResource("portforward").URL()
	e := endpoint{account: l.account, dial: func() (net.Conn, error) { return forward(l.config, subresource, port) }}
	var err error
	if e.token, err = l.token(ctx, pod.Namespace); err != nil {
		return providermetrics.Sample{}, time.Time{}, err
	}
	sample, at, err := e.read(ctx)
	if err != nil {
		err = fmt.Errorf("pod %s, port %d: %w", pod.Name, port, err)
	}
	return sample, at, err
}

// token asks for a token of the ServiceAccount, with the shortest life that the API server grants.
func (l *Live) token(ctx context.Context, namespace string) (string, error) {
	const request = `{"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {"expirationSeconds": 600}}`
	name := l.account
	if name == "" {
		return "", nil
	}
	if before, after, found := strings.Cut(name, "/"); found {
		namespace, name = before, after
	}
	reply, err := decode[struct{ Status struct{ Token string } }](ctx,
		core(l.client.Post(), namespace, "serviceaccounts").Name(name).SubResource("token").SetHeader("Content-Type", "application/json").Body([]byte(request)))
	switch {
	case apierrors.IsNotFound(err):
		return "", fmt.Errorf("there is no ServiceAccount %s/%s; create it, or give --service-account NAMESPACE/NAME", namespace, name)
	case err != nil:
		return "", fmt.Errorf("getting a token for %s/%s: %w", namespace, name, err)
	}
	return reply.Status.Token, nil
}

// metricsPort takes the port from the arguments, or else the one that is named metrics.
func metricsPort(addresses []string, ports []corev1.ContainerPort) (int, error) {
	if len(addresses) > 0 {
		if addresses[0] == "0" {
			return 0, errors.New("its metrics are turned off; give the metrics address a port, as in :8443")
		}
		_, port, _ := net.SplitHostPort(addresses[0])
		if number, err := strconv.Atoi(port); err == nil {
			return number, nil
		}
	}
	if i := slices.IndexFunc(ports, func(p corev1.ContainerPort) bool { return p.Name == "metrics" }); i >= 0 {
		return int(ports[i].ContainerPort), nil
	}
	return 0, errors.New("neither its arguments nor a port named metrics say where its metrics are; use --prometheus, or --before and --after")
}

func core(request *rest.Request, namespace, resource string) *rest.Request {
	return request.AbsPath("/api/v1").Namespace(namespace).Resource(resource)
}

func decode[T any](ctx context.Context, request *rest.Request) (value T, err error) {
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return value, err
	}
	body, _ := result.Raw()
	return value, json.Unmarshal(body, &value)
}
