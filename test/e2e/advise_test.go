package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/capiflags/capiflags/test/framework"
)

// The manual's recipe for a ServiceAccount that may read metrics, and an account that may not.
const metricsReader = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: metrics-reader, namespace: default}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: no-rights, namespace: default}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: metrics-reader}
rules: [{nonResourceURLs: [/metrics], verbs: [get]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: metrics-reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: metrics-reader}
subjects: [{kind: ServiceAccount, name: metrics-reader, namespace: default}]
`

const asReader = "--service-account=default/metrics-reader"

func advise(t *testing.T, args ...string) (framework.Output, int) {
	t.Helper()
	return capiflags(t, "", append([]string{"advise", "--provider=cluster-api"}, args...)...)
}

func wantAdvice(t *testing.T, code int, text string, args ...string) {
	t.Helper()
	if out, got := advise(t, args...); got != code || !strings.Contains(out.Stdout+out.Stderr, text) {
		t.Errorf("advise %q exits %d, want %d and %q:\n%s%s", args, got, code, text, out.Stdout, out.Stderr)
	}
}

// verdict returns the verdict, and the whole output for a failure's message.
func verdict(t *testing.T, args ...string) (string, framework.Output) {
	t.Helper()
	out, code := advise(t, append(args, "--output=json")...)
	var report struct{ Providers []struct{ Verdict string } }
	if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil || code != 0 || len(report.Providers) != 1 {
		t.Fatalf("advise exits %d:\n%s%s", code, out.Stdout, out.Stderr)
	}
	return report.Providers[0].Verdict, out
}

func TestAdviceCuresABacklog(t *testing.T) {
	coreByClusterctl(t, newCore)
	apply(t, metricsReader)
	clusters := createClusters(t)
	const window = "--interval=10s"
	for _, test := range []struct {
		verdict, title, settings, arg string
		writeDelay                    time.Duration
		// The labels of Prometheus' target, where POD stands for the pod's name.
		labels string
	}{
		{"too-few-workers", "Too few workers:", "concurrency: {Cluster: 1}", "--cluster-concurrency=1",
			600 * time.Millisecond,
			`{namespace: capi-system, pod: POD, odd: 'a"} or {b="\'}`},
		{"throttled", "Throttled:", "concurrency: {Cluster: 8}, kubeAPI: {qps: 1.7, burst: 2}",
			"--kube-api-qps=1.7", 0, "{}"},
	} {
		t.Run(test.verdict, func(t *testing.T) {
			delayStatusWrites(t, test.writeDelay)
			apply(t, coreTuning(test.settings))
			pod := awaitCore(t, withArg(test.arg))
			prometheus := startPrometheus(t, pod, strings.ReplaceAll(test.labels, "POD", pod.Name))
			awaitFirstPass(t, pod)
			awaitScrapes(t, prometheus)

			// A stall of a second at either end of the window moves a rate by a tenth, which can change the verdict.
			var advised framework.Output
			var before time.Duration
			for round := 1; ; round++ {
				var code int
				var got string
				var out framework.Output
				before = clusters.drainTime(t, func() {
					advised, code = advise(t, asReader, window, "--output=yaml")
					got, out = verdict(t, "--prometheus="+prometheus, window)
				})
				if code == 0 && strings.Contains(advised.Stderr, test.title) && got == test.verdict {
					break
				}
				t.Logf("advise exits %d:\n%s%sFrom Prometheus:\n%s", code, advised.Stdout, advised.Stderr, out.Stdout)
				if round == 3 {
					t.Fatalf("want %s from both sources", test.verdict)
				}
			}
			t.Logf("%s%s", advised.Stderr, advised.Stdout)

			kubectl(t, advised.Stdout, "apply", "--filename=-")
			awaitFirstPass(t, awaitCore(t, withoutArg(test.arg)))
			// A busy machine can slow one round, though no setting is to blame.
			var failure string
			for range 3 {
				var got string
				var out framework.Output
				after := clusters.drainTime(t, func() { got, out = verdict(t, asReader, window) })
				t.Logf("The backlog drained in %.1fs before the change and in %.1fs after it, when it was %s.",
					before.Seconds(), after.Seconds(), got)
				if got == "healthy" && 5*after <= before {
					return
				}
				failure = out.Stdout
			}
			t.Errorf("want it healthy, and drained five times as fast:\n%s", failure)
		})
	}
}

func TestAdviceOnAProviderThatCannotBeMeasuredOrLagsItsTuning(t *testing.T) {
	pod := coreByClusterctl(t, newCore)
	t.Cleanup(reinstallCoreNext)
	apply(t, metricsReader)
	lead(t, pod)
	awaitMetric(t, pod, `controller_runtime_max_concurrent_reconciles{controller="cluster"} 50`)
	const brief = "--interval=1s"
	onCore := func(stdin string, args ...string) {
		t.Helper()
		kubectl(t, stdin, append(args, "--namespace="+coreKey.Namespace)...)
	}

	wantAdvice(t, 2, "401, the endpoint wants a token; give --service-account", brief)
	wantAdvice(t, 2, "403, default/no-rights may not get the URL /metrics",
		brief, "--service-account=default/no-rights")
	wantAdvice(t, 2, "there is no ServiceAccount capi-system/missing", brief, "--service-account=missing")
	onCore("", "create", "role", "viewer", "--verb=list", "--resource=deployments,pods")
	onCore("", "create", "rolebinding", "viewer", "--role=viewer", "--user=viewer")
	wantAdvice(t, 2, "the right to create pods/portforward", brief, "--as=viewer", "--namespace="+coreKey.Namespace)
	wantAdvice(t, 2, "check that it scrapes them", "--prometheus="+startPrometheus(t, nil, ""))

	// A paused rollout leaves the old pod running.
	onCore("", "rollout", "pause", "deployment/"+coreKey.Name)
	apply(t, coreTuning("concurrency: {Cluster: 77}"))
	eventually(t, func() error {
		return withArg("--cluster-concurrency=77")(coreDeployment(t).Spec.Template.Spec.Containers[0])
	})
	wantAdvice(t, 1, "--cluster-concurrency is 77 but the pod runs 50", brief, asReader)

	// The next pod serves plain HTTP on its own loopback, and finds the Lease taken.
	onCore("", "patch", "deployment/"+coreKey.Name, "--type=json", `--patch=[
		{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--insecure-diagnostics=true"},
		{"op": "add", "path": "/spec/template/spec/containers/0/args/-",
			"value": "--diagnostics-address=localhost:8080"}]`)
	onCore("", "patch", "lease/controller-leader-election-capi", "--type=merge",
		`--patch={"spec": {"holderIdentity": "another", "leaseDurationSeconds": 3600}}`)
	onCore("", "rollout", "resume", "deployment/"+coreKey.Name)
	pod = awaitCore(t, withArg("--cluster-concurrency=77"), withArg("--insecure-diagnostics=true"))
	wantAdvice(t, 0, "Cannot tell: no pod is the leader", brief)

	lead(t, pod)
	eventually(t, func() error {
		proof := "--cluster-concurrency 77 77 took effect"
		out, code := advise(t, brief)
		if code != 0 || !strings.Contains(strings.Join(strings.Fields(out.Stdout), " "), proof) {
			return fmt.Errorf("advise exits %d:\n%s%s", code, out.Stdout, out.Stderr)
		}
		return nil
	})

	// The pod has to end between the two samples, and nothing shows when advise takes the first.
	// If a busy machine misses that span, the next pod gets a span twice as long.
	for wait := 6 * time.Second; ; wait *= 2 {
		doomed := pod
		deletion := time.AfterFunc(wait, func() { _ = cluster.Client.Delete(t.Context(), doomed) })
		out, code := advise(t, fmt.Sprint("--interval=", wait*5/2))
		deletion.Stop()
		if code == 0 && strings.Contains(out.Stdout+out.Stderr, "Cannot tell: the pod restarted or was replaced") {
			return
		}
		t.Logf("With a deletion after %s, advise exits %d:\n%s%s", wait, code, out.Stdout, out.Stderr)
		if wait >= 24*time.Second {
			t.Fatal("advise does not say that the pod was replaced")
		}
		pod = awaitCore(t)
		lead(t, pod)
	}
}
