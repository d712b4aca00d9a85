package e2e

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/e2e/node"
)

// A round of load edits each Cluster once, four a second.
const (
	clusterCount = 80
	editInterval = 250 * time.Millisecond
	// backlogAfter is how far into a round a slow provider has a backlog.
	backlogAfter = 7 * time.Second
)

// clusterLoad is a set of paused Clusters, which need no other provider. Core
// answers each edit with one write, of the Paused condition's observedGeneration.
type clusterLoad struct{ rounds int }

func clusterObject(i int) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster",
		"metadata": map[string]any{"namespace": "default", "name": "load-" + strconv.Itoa(i)},
		"spec": map[string]any{
			"paused": true,
			"infrastructureRef": map[string]any{
				"apiGroup": "infrastructure.cluster.x-k8s.io", "kind": "AbsentCluster", "name": "absent",
			},
		},
	}}
}

func patchCluster(ctx context.Context, i int, patch string) error {
	return cluster.Client.Patch(ctx, clusterObject(i), client.RawPatch(types.MergePatchType, []byte(patch)))
}

func createClusters(t *testing.T) *clusterLoad {
	t.Helper()
	t.Cleanup(func() {
		// Core does not finish the deletion of a paused Cluster.
		ctx := context.WithoutCancel(t.Context())
		for i := range clusterCount {
			must(t, client.IgnoreNotFound(cluster.Client.Delete(ctx, clusterObject(i))))
			must(t, client.IgnoreNotFound(patchCluster(ctx, i, `{"metadata": {"finalizers": null}}`)))
		}
	})
	lead(t, awaitCore(t))
	for i := range clusterCount {
		eventually(t, func() error {
			return client.IgnoreAlreadyExists(cluster.Client.Create(t.Context(), clusterObject(i)))
		})
	}
	awaitReconciled(t)
	return &clusterLoad{}
}

func awaitReconciled(t *testing.T) {
	t.Helper()
	eventually(t, func() error {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(clusterObject(0).GroupVersionKind())
		if err := cluster.Client.List(t.Context(), list); err != nil {
			return err
		}
		for _, item := range list.Items {
			conditions, _, _ := unstructured.NestedSlice(item.Object, "status", "conditions")
			if len(conditions) == 0 || conditions[0].(map[string]any)["observedGeneration"] != item.GetGeneration() {
				time.Sleep(editInterval) // Lists are costly.
				return fmt.Errorf("%s is not reconciled", item.GetName())
			}
		}
		return nil
	})
}

// drainTime runs a round of load, and calls measure during it. It returns the time
// from the last edit until core has answered them all.
func (l *clusterLoad) drainTime(t *testing.T, measure func()) time.Duration {
	t.Helper()
	l.rounds++
	patch := fmt.Sprintf(`{"spec": {"controlPlaneEndpoint": {"host": "example.com", "port": %d}}}`, l.rounds)
	var edits errgroup.Group
	lastEdit := time.Now().Add((clusterCount - 1) * editInterval)
	for i := range clusterCount {
		edits.Go(func() error {
			time.Sleep(time.Duration(i) * editInterval)
			return patchCluster(t.Context(), i, patch)
		})
	}
	time.Sleep(backlogAfter)
	measure()
	must(t, edits.Wait())
	awaitReconciled(t)
	return time.Since(lastEdit)
}

// delayStatusWrites makes a worker wait on the API server, as it would on a
// distant one, whatever the speed of the machine.
func delayStatusWrites(t *testing.T, delay time.Duration) {
	t.Helper()
	if delay == 0 {
		return
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if json.NewDecoder(r.Body).Decode(&review) == nil {
			time.Sleep(delay)
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
			review.Request = nil
			_ = json.NewEncoder(w).Encode(review)
		}
	}))
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	apply(t, fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: delay}
webhooks:
- name: delay.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: %q, caBundle: %s}
  rules: [{apiGroups: [cluster.x-k8s.io], apiVersions: [v1beta2], resources: [clusters/status], operations: [UPDATE]}]
`, server.URL, base64.StdEncoding.EncodeToString(authority)))
	t.Cleanup(func() {
		_, err := node.Tool(context.WithoutCancel(t.Context()), "kubectl", "",
			"delete", "validatingwebhookconfiguration", "delay")
		server.Close()
		must(t, err)
	})
}

var clusterReconciles = regexp.MustCompile(
	`controller_runtime_reconcile_time_seconds_count\{controller="cluster"\} (\d+)`)

// awaitFirstPass waits until the pod leads, and has looked at every Cluster.
func awaitFirstPass(t *testing.T, pod *corev1.Pod) {
	t.Helper()
	lead(t, pod)
	eventually(t, func() error {
		metrics, err := scrape(t.Context(), pod)
		if match := clusterReconciles.FindStringSubmatch(metrics); match != nil {
			if count, _ := strconv.Atoi(match[1]); count >= clusterCount {
				return nil
			}
		}
		return errors.Join(errors.New("the first pass is not over"), err)
	})
}

func withoutArg(arg string) podCheck {
	return func(c corev1.Container) error {
		if slices.Contains(c.Args, arg) {
			return fmt.Errorf("%q has %s", c.Args, arg)
		}
		return nil
	}
}

// startPrometheus runs a real Prometheus until the test ends, and returns its URL. It
// scrapes the pod, if there is one, as a target with these labels.
func startPrometheus(t *testing.T, pod *corev1.Pod, labels string) string {
	t.Helper()
	const address = "127.0.0.1:9090"
	config := "global: {scrape_interval: 1s}"
	if pod != nil {
		config += fmt.Sprintf(`
scrape_configs:
- job_name: core
  scheme: https
  tls_config: {insecure_skip_verify: true}
  authorization: {credentials: %q}
  static_configs: [{targets: [%q], labels: %s}]
`, cluster.Config.BearerToken, net.JoinHostPort(pod.Status.PodIP, "8443"), labels)
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600))
	cmd := node.Command(t.Context(), "prometheus", "--config.file="+filepath.Join(dir, "config.yaml"),
		"--storage.tsdb.path="+dir, "--web.listen-address="+address)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	awaitPage(t, "http://"+address+"/-/ready", "is Ready")
	return "http://" + address
}

func awaitScrapes(t *testing.T, prometheus string) {
	t.Helper()
	query := prometheus + "/api/v1/query?query=controller_runtime_max_concurrent_reconciles"
	awaitPage(t, query, `"controller":"cluster"`)
}

func awaitPage(t *testing.T, url, text string) {
	t.Helper()
	eventually(t, func() error {
		response, err := http.Get(url) //nolint:gosec // The URL is the test's own.
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if !strings.Contains(string(body), text) {
			return errors.Join(fmt.Errorf("%s lacks %s: %s", url, text, body), err)
		}
		return nil
	})
}
