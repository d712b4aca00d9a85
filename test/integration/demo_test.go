package integration

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/framework"
)

const demoTuning = `apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata: {name: vsphere}
spec:
  provider: infrastructure-vsphere
  syncPeriod: 5m
  flags: {%s: 50}
`

// TestDemo prints what it does, for `make demo`.
func TestDemo(t *testing.T) {
	cluster.NeedRollouts(t)
	ns := cluster.Namespace(t)
	say := func(text string) { fmt.Printf("\n%s\n", text) }
	show := func(text string) string {
		say("    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    "))
		return text
	}
	showRunning := func(arg string) string {
		ns.Eventually(func() error {
			return errorIf(!slices.Contains(framework.ArgsOf(ns.Deployment()), arg), "the arguments lack "+arg)
		})
		ns.Rollouts()
		return show(strings.Join(framework.ArgsOf(ns.Deployment()), "\n"))
	}
	say("This runs etcd, kube-apiserver and kube-controller-manager, but no container:\n" +
		"a stand-in for the kubelet parses each pod's arguments with its release's flags.")

	stopManager(t, func() {
		say("1. Without capiflags, the operator writes vSphere v1.16.1 with maxConcurrentReconciles: 20.")
		show(strings.Join(framework.ArgsOf(apply(t, cluster, ns.VSphere(generic))), "\n"))
		say("   The pod crashes:")
		ns.WantText(show(awaitCrash(ns)), "unknown flag: --max-concurrent-reconciles")
	})

	say("2. capiflags starts and translates the flag. The new pod is ready with:")
	showRunning(framework.WorkersFlag(20))

	say("3. A tuning with a typo is refused.")
	typo := show(fmt.Sprintf(demoTuning, "vspherevm-concurency"))
	out, _ := cluster.Kubectl(t.Context(), typo, "apply", "-n", ns.Name, "-f", "-")
	ns.WantText(show(out.Stderr), "did you mean", "vspherevm-concurrency")

	say("4. The corrected tuning is applied.")
	ns.Kubectl(fmt.Sprintf(demoTuning, "vspherevm-concurrency"), "apply", "-f", "-")
	ns.WantText(showRunning(framework.WorkersFlag(50)), "--sync-period=5m")
	ns.AwaitReady()
	show(ns.Kubectl("", "get", "providertunings").Stdout)
}

// awaitCrash returns the termination message of a container that has crashed.
func awaitCrash(ns *framework.Namespace) (message string) {
	ns.Eventually(func() error {
		var pods corev1.PodList
		ns.Must(cluster.Client.List(ns.Context(), &pods, client.InNamespace(ns.Name)))
		for _, pod := range pods.Items {
			for _, status := range pod.Status.ContainerStatuses {
				if exit := status.LastTerminationState.Terminated; exit != nil {
					message = exit.Message
					return nil
				}
			}
		}
		return errors.New("no pod has crashed")
	})
	return message
}
