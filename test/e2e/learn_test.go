package e2e

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/e2e/node"
	"github.com/capiflags/capiflags/test/framework"
)

const probePod = "capiflags-probe"

// wantCoreFlags compares a learned flag set with the catalog's release of core.
func wantCoreFlags(t *testing.T, got v1alpha1.ProviderFlagSetSpec) {
	t.Helper()
	release, err := translate.Builtin().Release("cluster-api", newCore)
	must(t, err)
	summary := func(spec v1alpha1.ProviderFlagSetSpec) (lines []string) {
		for _, f := range spec.Flags {
			if f.Name != "tls-curve-preferences" { // The pinned patch release added it.
				lines = append(lines, fmt.Sprint(f.Name, " ", f.Type, " ", f.Role, f.Kinds))
			}
		}
		return append(lines, fmt.Sprint(spec.FeatureGates, spec.Parser, spec.Underscores, spec.Partial, spec.BasedOn))
	}
	if got, want := summary(got), summary(release.FlagSet()); !slices.Equal(got, want) {
		t.Errorf("learnt\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestLearnRunFindsTheFlagsOfCoreFromAnOlderRelease(t *testing.T) {
	program, err := framework.CoreManager.Build(t.Context())
	must(t, err)
	out, code := capiflags(t, "", "learn", "--provider=cluster-api", "--version=v1.11.0-acme.1", "--run", "--", program)
	var set v1alpha1.ProviderFlagSet
	if err := yaml.UnmarshalStrict([]byte(out.Stdout), &set); err != nil || code != 0 || set.Spec.RulesOf != "v1.11.0" {
		t.Fatalf("exit code %d, error %v, output %v", code, err, out)
	}
	wantCoreFlags(t, set.Spec)
}

// watchProbes returns a function that stops watching, and gives the probe Pods
// that were created in a namespace.
func watchProbes(t *testing.T, namespace string) func() []*corev1.Pod {
	t.Helper()
	w, err := cluster.Client.Watch(t.Context(), &corev1.PodList{}, client.MatchingFields{"metadata.name": probePod},
		&client.ListOptions{Namespace: namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}})
	must(t, err)
	result := make(chan []*corev1.Pod, 1)
	go func() {
		var pods []*corev1.Pod
		for e := range w.ResultChan() {
			if e.Type == watch.Added {
				pods = append(pods, e.Object.(*corev1.Pod))
			}
		}
		result <- pods
	}()
	return func() []*corev1.Pod {
		w.Stop()
		return <-result
	}
}

// awaitLearning waits until the Learnt condition of a namespace's one tuning has
// a reason. The probe Pod must be gone by then.
func awaitLearning(t *testing.T, namespace, reason string) {
	t.Helper()
	eventually(t, func() error {
		var tunings v1alpha1.ProviderTuningList
		if err := cluster.Client.List(t.Context(), &tunings, client.InNamespace(namespace)); err != nil {
			return err
		}
		c := meta.FindStatusCondition(tunings.Items[0].Status.Conditions, v1alpha1.ConditionLearnt)
		if c == nil || c.Reason != reason {
			return fmt.Errorf("the condition is %v", c)
		}
		return nil
	})
	if left := kubectl(t, "", "get", "pod", probePod, "--ignore-not-found", "--namespace", namespace); left != "" {
		t.Errorf("the probe Pod is left:\n%s", left)
	}
}

func TestManagerLearnsCoreUnderAnUnknownTagAndByDigest(t *testing.T) {
	coreByClusterctl(t, newCore)
	t.Cleanup(reinstallCoreNext)
	stock := coreRepository + ":" + newCore
	digest, err := cluster.Digest(t.Context(), stock)
	must(t, err)
	apply(t, coreTuning("verbosity: 3"))

	for _, image := range []string{"node.invalid/acme/core:v1.99.0", "node.invalid/acme/core@" + digest} {
		must(t, cluster.Tag(t.Context(), stock, image))
		probes, start := watchProbes(t, coreKey.Namespace), time.Now()
		kubectl(t, "", "set", "image", "deployment/"+coreKey.Name, "manager="+image, "--namespace", coreKey.Namespace)
		eventually(t, func() error {
			var sets v1alpha1.ProviderFlagSetList
			err := cluster.Client.List(t.Context(), &sets)
			i := slices.IndexFunc(sets.Items, func(s v1alpha1.ProviderFlagSet) bool { return s.Spec.Image == image })
			if i < 0 {
				return errors.Join(err, errors.New("nothing is learnt for "+image))
			}
			wantCoreFlags(t, sets.Items[i].Spec)
			got := kubectl(t, "", "get", "ptune", "core", "-n", coreKey.Namespace,
				"-o=jsonpath={.status.confidence} {.status.release}")
			if got != "Verified "+sets.Items[i].Spec.Version {
				return errors.New("the tuning says " + got)
			}
			return nil
		})
		t.Logf("%s was Verified after %.1f s", image, time.Since(start).Seconds())
		awaitLearning(t, coreKey.Namespace, v1alpha1.ReasonLearnt)
		err := tryApply(t.Context(), coreTuning("flags: {machine-concurency: 5}"))
		if err == nil || !strings.Contains(err.Error(), "machine-concurrency") {
			t.Errorf("a typo got %v", err)
		}
		awaitCore(t, withArg("--v=3"))
		pods := probes()
		if len(pods) != 2 {
			t.Errorf("%d probe Pods ran, want one for each round", len(pods))
		}
		for _, pod := range pods {
			if len(pod.Labels)+len(pod.Spec.Volumes) > 0 || *pod.Spec.AutomountServiceAccountToken {
				t.Errorf("the probe Pod is %+v", pod)
			}
		}
	}

	// What the cluster has learned makes the same typo an error offline.
	export := kubectl(t, "", "get", "providerflagsets", "-A", "-o", "yaml") + "---\n" +
		kubectl(t, "", "get", "deployment", coreKey.Name, "-n", coreKey.Namespace, "-o", "yaml")
	exitCodes := map[string]int{"flags: {machine-concurrency: 5}": 0, "flags: {machine-concurency: 5}": 1}
	for settings, want := range exitCodes {
		if out, code := capiflags(t, export+"---"+coreTuning(settings), "check", "-"); code != want {
			t.Errorf("%s: exit code %d: %v", settings, code, out)
		}
	}
}

func TestFailedProbesLeaveTheProviderRunning(t *testing.T) {
	const hangs = "node.invalid/acme/hangs:v0.1.0"
	pause, err := node.Pause()
	must(t, errors.Join(err, cluster.LoadProgram(t.Context(), pause, hangs)))
	useChart(t, "--set=extraArgs={--learn-timeout=20s}")

	for reason, provoke := range map[string]func(t *testing.T, namespace string){
		v1alpha1.ReasonProbeTimedOut: func(*testing.T, string) {},
		v1alpha1.ReasonProbeRefused: func(t *testing.T, namespace string) {
			apply(t, `{apiVersion: v1, kind: LimitRange, metadata: {name: small, namespace: `+namespace+`},
				spec: {limits: [{type: Container, max: {memory: 64Mi}}]}}`)
		},
		// The old pod keeps running beside a new pod that cannot pull either.
		v1alpha1.ReasonImagePullFailed: func(t *testing.T, namespace string) {
			kubectl(t, "", "set", "image", "deployment/acme", "manager=node.invalid/acme/missing:v0.2.0",
				"--namespace", namespace)
		},
	} {
		t.Run(reason, func(t *testing.T) {
			t.Parallel()
			namespace := strings.ToLower(reason)
			kubectl(t, "", "create", "namespace", namespace)
			defer kubectl(t, "", "delete", "namespace", namespace, "--wait=false")
			// It becomes a provider only once it runs.
			d := framework.Deployment(namespace, "acme", "infrastructure-acme", hangs)
			d.Labels, d.Spec.Template.Spec.TerminationGracePeriodSeconds = nil, new(int64(0))
			manager := &d.Spec.Template.Spec.Containers[0]
			manager.LivenessProbe, manager.ReadinessProbe = nil, nil
			must(t, cluster.Client.Create(t.Context(), d))
			must(t, awaitRollout(t.Context(), client.ObjectKeyFromObject(d)))
			running, err := podsOf(t.Context(), client.ObjectKeyFromObject(d))
			must(t, err)

			provoke(t, namespace)
			probes, start := watchProbes(t, namespace), time.Now()
			kubectl(t, "", "label", "deployment/acme", translate.ProviderLabel+"=infrastructure-acme",
				"--namespace", namespace)
			spec := framework.Spec{Provider: "infrastructure-acme", Verbosity: new(int32(2))}
			must(t, cluster.Client.Create(t.Context(), framework.Tuning(namespace, "acme", spec)))
			awaitLearning(t, namespace, reason)
			time.Sleep(5 * time.Second) // A storm of retries would show by now.
			if count := len(probes()); count > 1+int(time.Since(start)/(20*time.Second)) {
				t.Errorf("%d probe Pods in %s", count, time.Since(start))
			}
			pod := &corev1.Pod{}
			must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(&running[0]), pod))
			status := pod.Status.ContainerStatuses[0]
			if pod.DeletionTimestamp != nil || !status.Ready || status.RestartCount > 0 {
				t.Errorf("the provider's pod is %+v", pod.Status)
			}
		})
	}
}
