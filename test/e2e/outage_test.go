package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/test/e2e/node"
)

// These tests check the table "When the manager is down" of docs/outages.md.

const failClosed = "--set=deploymentFailurePolicy=Fail"

// translated gives the resource a setting that crashes core unless capiflags translates it.
func translated(version string, workers int) string {
	return coreProvider(version, fmt.Sprintf("manager: {maxConcurrentReconciles: %d}", workers))
}

// tuneCore gives the operator's core both a tuning and a translated setting, and returns its pod.
func tuneCore(t *testing.T, version string) *corev1.Pod {
	t.Helper()
	apply(t, translated(version, 30)+"---"+coreTuning("verbosity: 2"))
	return awaitTunedCore(t, version, 30)
}

func awaitTunedCore(t *testing.T, version string, workers int) *corev1.Pod {
	t.Helper()
	awaitOperator(t)
	pod := awaitCore(t, withTag(version), withArg("--v=2"), withArg("--machine-concurrency="+strconv.Itoa(workers)))
	awaitTuningReady(t)
	return pod
}

// expectSamePod fails unless core still runs the same container of the same pod.
func expectSamePod(t *testing.T, before *corev1.Pod) {
	t.Helper()
	pod := awaitCore(t)
	if pod.Status.ContainerStatuses[0].ContainerID != before.Status.ContainerStatuses[0].ContainerID {
		t.Errorf("core has restarted: the pod was %s, and is %s", before.Name, pod.Name)
	}
}

func TestOutageMakesTheOperatorWaitOnlyForATunedProvider(t *testing.T) {
	coreByOperator(t, olderCore)

	t.Log("An untuned provider can be changed")
	restart := killManager(t)
	apply(t, coreProvider(olderCore, "manager: {verbosity: 3}"))
	awaitCore(t, withArg("--v=3"))
	restart()

	tuned := tuneCore(t, olderCore)
	created := watchCorePods(t)

	t.Log("A resync of a tuned provider waits, and restarts nothing")
	restart = killManager(t)
	refused := refusals(t)
	awaitResync := startResync(t)
	awaitRefusal(t, refused)
	expectSamePod(t, tuned)
	restart()
	awaitResync()
	expectSamePod(t, tuned)

	t.Log("An upgrade waits while the tuned pod runs on, and then creates one tuned pod")
	restart = killManager(t)
	refused = refusals(t)
	apply(t, translated(oldCore, 30))
	awaitRefusal(t, refused)
	expectSamePod(t, tuned)
	restart()
	awaitTunedCore(t, oldCore, 30)
	if pods := created(); len(pods) != 1 {
		t.Errorf("the resync and the upgrade created %d pods, want 1", len(pods))
	}
}

func TestTuningThatAnOutageLosesReturnsWithTheManager(t *testing.T) {
	coreByOperator(t, oldCore)
	tuneCore(t, oldCore)

	t.Log("Removing the record lets a waiting edit through, untuned. The new pod crashes while the old one runs on")
	restart := killManager(t)
	refused := refusals(t)
	apply(t, translated(oldCore, 31))
	awaitRefusal(t, refused)
	kubectl(t, "", "annotate", "deployment", coreKey.Name, "--namespace", coreKey.Namespace, record.Annotation+"-")
	awaitCrashOnGenericFlag(t)
	d := coreDeployment(t)
	if d.Status.ReadyReplicas != 1 || withArg("--v=2")(d.Spec.Template.Spec.Containers[0]) == nil {
		t.Errorf("want one ready pod and an untuned template, got %+v", d)
	}
	if out, code := capiflags(t, "", "status"); code != 1 || !strings.Contains(out.Stdout, "[not-applied]") {
		t.Errorf("status exits %d for a tuning that is not applied:\n%s", code, out.Stdout)
	}
	if err := tryApply(t.Context(), coreTuning("verbosity: 3")); err == nil {
		t.Error("a tuning was edited with nothing to validate it")
	}
	restart()
	awaitTunedCore(t, oldCore, 31)

	t.Log("An outage that begins after an upgrade has stopped the old pod leaves no working pod")
	restart = killManagerInUpgrade(t, translated(newCore, 31))
	awaitCrashOnGenericFlag(t)
	if ready := coreDeployment(t).Status.ReadyReplicas; ready != 0 {
		t.Errorf("%d pods are ready, and the manual says none", ready)
	}
	restart()
	awaitTunedCore(t, newCore, 31)
}

func TestOutageWhenFailingClosed(t *testing.T) {
	coreByOperator(t, oldCore, failClosed)
	tuneCore(t, oldCore)
	created := watchCorePods(t)

	t.Log("An upgrade that has stopped the old pod leaves no Deployment until the manager is back")
	refused := refusals(t)
	restart := killManagerInUpgrade(t, translated(newCore, 30))
	awaitRefusal(t, refused)
	if err := cluster.Client.Get(t.Context(), coreKey, &appsv1.Deployment{}); !apierrors.IsNotFound(err) {
		t.Errorf("getting the Deployment: %v, want NotFound", err)
	}
	kubectl(t, "", "create", "deployment", "bystander", "--image=node.invalid/pause:1", "--dry-run=server")
	restart()
	tuned := awaitTunedCore(t, newCore, 30)
	if pods := created(); len(pods) != 1 {
		t.Errorf("the upgrade created %d pods, want 1", len(pods))
	}

	t.Log("A hand edit is refused until the manual's patch lets writes through")
	restart = killManager(t)
	editByHand := func() error {
		_, err := node.Tool(t.Context(), "kubectl", "", "annotate", "deployment", coreKey.Name,
			"--namespace", coreKey.Namespace, "by=hand", "--dry-run=server")
		return err
	}
	if err := editByHand(); err == nil || !strings.Contains(err.Error(), `"deployments.capiflags.io"`) {
		t.Errorf("a hand edit got %v", err)
	}
	setPolicy := func(policy string) {
		kubectl(t, "", "patch", "mutatingwebhookconfiguration", "capiflags", "--field-manager=helm",
			"--patch", `{"webhooks": [{"name": "deployments.capiflags.io", "failurePolicy": "`+policy+`"}]}`)
	}
	expectSamePod(t, tuned)
	// The patch also lets a waiting write of the operator through, untuned, so the pod may change from here on.
	setPolicy("Ignore")
	eventually(t, editByHand)
	setPolicy("Fail")
	restart()
	awaitTunedCore(t, newCore, 30)
}

// killManager ends every replica with SIGKILL, and keeps them down until restart is called.
func killManager(t *testing.T) (restart func()) {
	t.Helper()
	pods, err := rolledOut(t.Context(), managerKey)
	must(t, err)
	installed := chartArgs
	chartArgs = nil
	scale := func(replicas int) {
		kubectl(t, "", "scale", "deployment", managerKey.Name, "--namespace", managerKey.Namespace,
			"--replicas", strconv.Itoa(replicas))
	}
	scale(0)
	eventually(t, func() error {
		// The kubelet would restart the container of a pod that is not being deleted.
		_, err := rolledOut(t.Context(), managerKey)
		return err
	})
	for _, pod := range pods {
		// On a busy machine, the replica may have ended by now.
		if pid, err := node.PID(&pod); err == nil {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		must(t, client.IgnoreNotFound(cluster.Client.Delete(t.Context(), &pod, client.GracePeriodSeconds(0))))
	}
	return func() {
		// The killed leader's Lease would take 15 s to expire.
		kubectl(t, "", "delete", "lease", managerKey.Name, "--namespace", managerKey.Namespace)
		scale(len(pods))
		must(t, awaitRollout(t.Context(), managerKey))
		eventually(t, func() error { return webhooksAnswer(t.Context()) })
		chartArgs = installed
	}
}

// killManagerInUpgrade kills the manager after the operator has scaled the old
// Deployment down, and before it creates the new one.
func killManagerInUpgrade(t *testing.T, resource string) (restart func()) {
	t.Helper()
	operators, err := rolledOut(t.Context(), operatorKey)
	must(t, err)
	operator, err := node.PID(&operators[0])
	must(t, err)

	// The operator deletes the Deployment as soon as its status shows no replicas, which would take about a second.
	must(t, cluster.WithoutControllers(func() {
		apply(t, resource)
		eventually(t, func() error {
			if *coreDeployment(t).Spec.Replicas != 0 {
				return errors.New("the operator has not scaled core down")
			}
			return nil
		})
		must(t, syscall.Kill(operator, syscall.SIGSTOP))
	}))
	defer func() { must(t, syscall.Kill(operator, syscall.SIGCONT)) }()
	return killManager(t)
}

var refusalCount = regexp.MustCompile(
	`(?m)^apiserver_admission_webhook_rejection_count\{.*name="(?:tuned\.)?deployments\.capiflags\.io".*\} (\d+)$`)

// refusals returns how many writes the API server has refused because the Deployment webhook did not answer.
func refusals(t *testing.T) (total int) {
	t.Helper()
	for _, match := range refusalCount.FindAllStringSubmatch(kubectl(t, "", "get", "--raw=/metrics"), -1) {
		count, err := strconv.Atoi(match[1])
		must(t, err)
		total += count
	}
	return total
}

func awaitRefusal(t *testing.T, before int) {
	t.Helper()
	eventually(t, func() error {
		if refusals(t) == before {
			return errors.New("no write to the Deployment has been refused")
		}
		return nil
	})
}
