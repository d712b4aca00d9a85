package e2e

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/e2e/node"
	"github.com/capiflags/capiflags/test/framework"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t testing.TB, check func() error) {
	t.Helper()
	must(t, framework.Poll(t.Context(), node.Patience, check))
}

// kubectl returns the standard output, and fails the test if kubectl fails.
func kubectl(t testing.TB, stdin string, args ...string) string {
	t.Helper()
	out, err := node.Tool(t.Context(), "kubectl", stdin, args...)
	must(t, err)
	return out.Stdout
}

func apply(t testing.TB, manifests string) {
	t.Helper()
	must(t, tryApply(t.Context(), manifests))
}

func tryApply(ctx context.Context, manifests string) error {
	_, err := node.Tool(ctx, "kubectl", manifests, "apply", "--server-side", "--force-conflicts", "--filename=-")
	return err
}

// capiflags runs the command that is in the image, and returns its exit code too.
func capiflags(t testing.TB, stdin string, args ...string) (framework.Output, int) {
	t.Helper()
	cmd := node.Command(t.Context(), filepath.Join(root, imagePrograms, "capiflags"), args...)
	out, err := node.Output(cmd, stdin)
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(t, err)
	}
	return out, cmd.ProcessState.ExitCode()
}

// installed returns the path of a program that `make e2e` installs in a folder of bin, or skips the test.
func installed(t testing.TB, folder, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join(root, "bin", folder, "bin", name))
	must(t, err)
	if _, err := exec.LookPath(path); err != nil {
		t.Skipf("`make e2e` installs %s only where micromamba is present: %v", name, err)
	}
	return path
}

// podsOf lists a Deployment's pods, including terminating pods.
func podsOf(ctx context.Context, key client.ObjectKey) ([]corev1.Pod, error) {
	var pods corev1.PodList
	err := cluster.Client.List(ctx, &pods, client.InNamespace(key.Namespace))
	foreign := func(pod corev1.Pod) bool { return !strings.HasPrefix(pod.Name, key.Name+"-") }
	return slices.DeleteFunc(pods.Items, foreign), err
}

// rolledOut returns a Deployment's pods once all are new and ready.
func rolledOut(ctx context.Context, key client.ObjectKey) ([]corev1.Pod, error) {
	var d appsv1.Deployment
	if err := cluster.Client.Get(ctx, key, &d); err != nil {
		return nil, err
	}
	want, status := *d.Spec.Replicas, d.Status
	if status.ObservedGeneration != d.Generation ||
		status.Replicas != want || status.UpdatedReplicas != want || status.ReadyReplicas != want {
		return nil, fmt.Errorf("%s is not rolled out: %+v", key, status)
	}
	pods, err := podsOf(ctx, key)
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	if err == nil && len(pods) != int(want) {
		err = fmt.Errorf("%s has %d pods, want %d", key, len(pods), want)
	}
	return pods, err
}

func awaitRollout(ctx context.Context, key client.ObjectKey) error {
	return framework.Poll(ctx, node.Patience, func() error {
		_, err := rolledOut(ctx, key)
		return err
	})
}

// scrape reads the metrics from a pod's secure diagnostics endpoint.
func scrape(ctx context.Context, pod *corev1.Pod) (string, error) {
	address := net.JoinHostPort(pod.Status.PodIP, "8443")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+address+"/metrics", nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+cluster.Config.BearerToken)
	//nolint:gosec // The endpoint signs its own certificate.
	transport := &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("scraping %s: %s: %s", pod.Name, response.Status, body)
	}
	return string(body), err
}
