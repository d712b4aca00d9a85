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
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/e2e/node"
)

// These tests hold the table "When the manager is down" of docs/outages.md.

const failClosed = "--set=deploymentFailurePolicy=Fail"

// translated gives the resource a setting that crashes core unless capiflags translates it.
func translated(version string, workers int) string {
	return coreProvider(version, fmt.Sprintf("manager: {maxConcurrentReconciles: %d}", workers))
}

// beforeOutage runs core with both a tuning and a translated setting.
func beforeOutage(t *testing.T, version string, helmArgs ...string) {
	t.Helper()
	coreByOperator(t, version, helmArgs...)
	apply(t, translated(version, 30)+"---"+coreTuning("verbosity: 2"))
	afterOutage(t, version, 30)
}

func afterOutage(t *testing.T, version string, workers int) {
	t.Helper()
	awaitOperator(t)
	awaitCore(t, withTag(version), withArg("--v=2"), withArg("--machine-concurrency="+strconv.Itoa(workers)))
	awaitTuningReady(t)
}

func TestOutageWhenFailingOpen(t *testing.T) {
	beforeOutage(t, oldCore)

	t.Log("An edit loses the tuning and crashes the new pod, while the old one runs on")
	restart := killManager(t)
	apply(t, translated(oldCore, 31))
	awaitCrashOnGenericFlag(t)
	if d := coreDeployment(t); d.Status.ReadyReplicas != 1 || withArg("--v=2")(d.Spec.Template.Spec.Containers[0]) == nil {
		t.Errorf("want one ready pod and an untuned template, got %+v", d)
	}
	if out, code := capiflags(t, "", "status"); code != 1 || !strings.Contains(out.Stdout, "[not-applied]") {
		t.Errorf("status exits %d for a tuning that is not applied:\n%s", code, out.Stdout)
	}
	if err := tryApply(t.Context(), coreTuning("verbosity: 3")); err == nil {
		t.Error("a tuning was edited with nothing to validate it")
	}
	restart()
	afterOutage(t, oldCore, 31)

	t.Log("An upgrade leaves no working pod")
	restart = killManagerInUpgrade(t, translated(newCore, 31))
	awaitCrashOnGenericFlag(t)
	if ready := coreDeployment(t).Status.ReadyReplicas; ready != 0 {
		t.Errorf("%d pods are ready, and the manual says none", ready)
	}
	restart()
	afterOutage(t, newCore, 31)
}

func TestOutageWhenFailingClosed(t *testing.T) {
	beforeOutage(t, olderCore, failClosed)
	created := watchCorePods(t)

	for _, step := range []struct {
		name, version string
	}{{"An edit", olderCore}, {"An upgrade", oldCore}} {
		t.Log(step.name, "waits, while the tuned pod runs on")
		before := awaitCore(t)
		restart := killManager(t)
		refused := webhookFailures(t)
		apply(t, translated(step.version, 31))
		awaitWebhookFailure(t, refused)
		if pod := awaitCore(t); pod.UID != before.UID {
			t.Errorf("%s runs in place of %s", pod.Name, before.Name)
		}
		kubectl(t, "", "create", "deployment", "bystander", "--image=node.invalid/pause:1", "--dry-run=server")
		restart()
		afterOutage(t, step.version, 31)
	}

	t.Log("An upgrade that has stopped the old pod leaves no Deployment until the manager is back")
	refused := webhookFailures(t)
	restart := killManagerInUpgrade(t, translated(newCore, 31))
	awaitWebhookFailure(t, refused)
	if err := cluster.Client.Get(t.Context(), coreKey, &appsv1.Deployment{}); !apierrors.IsNotFound(err) {
		t.Errorf("getting the Deployment: %v, want NotFound", err)
	}
	restart()
	afterOutage(t, newCore, 31)

	for _, pod := range created() {
		manager := pod.Spec.Containers[0]
		if err := errors.Join(withArg("--v=2")(manager), withArg("--machine-concurrency=31")(manager)); err != nil {
			t.Errorf("%s was created untuned: %v", pod.Name, err)
		}
	}
}

func TestOutageRefusesHandEditsUntilThePolicyIsPatched(t *testing.T) {
	coreByOperator(t, newCore, failClosed)
	apply(t, coreTuning("verbosity: 2"))
	before := awaitCore(t, withArg("--v=2"))
	restart := killManager(t)

	editByHand := func() error {
		_, err := node.Tool(t.Context(), "kubectl", "", "annotate", "deployment", coreKey.Name, "--namespace", coreKey.Namespace, "by=hand", "--dry-run=server")
		return err
	}
	if err := editByHand(); err == nil || !strings.Contains(err.Error(), "deployments.capiflags.io") {
		t.Errorf("a hand edit got %v", err)
	}
	t.Log("The manual's patch lets writes through")
	setPolicy := func(policy string) {
		kubectl(t, "", "patch", "mutatingwebhookconfiguration", "capiflags", "--field-manager=helm",
			"--patch", `{"webhooks": [{"name": "deployments.capiflags.io", "failurePolicy": "`+policy+`"}]}`)
	}
	setPolicy("Ignore")
	eventually(t, editByHand)
	setPolicy("Fail")
	if pod := awaitCore(t); pod.UID != before.UID {
		t.Errorf("%s runs in place of %s", pod.Name, before.Name)
	}
	restart()
}

// killManager ends every replica with SIGKILL, and keeps them away until restart is called.
func killManager(t *testing.T) (restart func()) {
	t.Helper()
	pods, err := rolledOut(t.Context(), managerKey)
	must(t, err)
	installed := chartArgs
	chartArgs = nil
	scale := func(replicas int) {
		kubectl(t, "", "scale", "deployment", managerKey.Name, "--namespace", managerKey.Namespace, "--replicas", strconv.Itoa(replicas))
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

	apply(t, resource)
	eventually(t, func() error {
		if *coreDeployment(t).Spec.Replicas != 0 {
			return errors.New("the operator has not scaled core down")
		}
		return nil
	})
	must(t, syscall.Kill(operator, syscall.SIGSTOP))
	defer func() { must(t, syscall.Kill(operator, syscall.SIGCONT)) }()
	return killManager(t)
}

var webhookFailureCount = regexp.MustCompile(`(?m)^apiserver_admission_webhook_(?:rejection|fail_open)_count\{.*name="deployments\.capiflags\.io".*\} (\d+)$`)

// webhookFailures returns how often the API server has called the Deployment webhook in vain.
func webhookFailures(t *testing.T) (total int) {
	t.Helper()
	for _, match := range webhookFailureCount.FindAllStringSubmatch(kubectl(t, "", "get", "--raw=/metrics"), -1) {
		count, err := strconv.Atoi(match[1])
		must(t, err)
		total += count
	}
	return total
}

func awaitWebhookFailure(t *testing.T, before int) {
	t.Helper()
	eventually(t, func() error {
		if webhookFailures(t) == before {
			return errors.New("the operator has not tried to write the Deployment")
		}
		return nil
	})
}
