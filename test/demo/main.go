// Demo shows capiflags at work on a throwaway control plane on loopback.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/framework"
)

const (
	namespace   = "capv-system"
	genericFlag = "--max-concurrent-reconciles=20"
)

const tuning = `apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata: {name: vsphere, namespace: capv-system}
spec:
  provider: infrastructure-vsphere
  syncPeriod: 5m
  flags: {%s: 50}
`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

type demo struct {
	*framework.Cluster
	out      io.Writer
	provider *appsv1.Deployment
}

func run(ctx context.Context, out io.Writer) (err error) {
	d := &demo{out: out, provider: framework.VSphere(namespace, "v1.16.1", genericFlag)}
	d.say("Starting etcd, kube-apiserver and kube-controller-manager. No container runs:\n" +
		"a stand-in for the kubelet parses each pod's arguments with its release's flags.")
	if d.Cluster, err = framework.Start(ctx, framework.Options{Rollouts: true}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Stop()) }()
	for _, step := range []func(context.Context) error{d.crash, d.heal, d.refuse, d.tune} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	d.say("Stopping the control plane and removing its files.")
	return nil
}

func (d *demo) say(text string) { _, _ = fmt.Fprintf(d.out, "\n%s\n", text) }

func (d *demo) show(text string) {
	d.say("    " + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    "))
}

func (d *demo) crash(ctx context.Context) error {
	d.say("1. The Cluster API operator writes vSphere v1.16.1 with maxConcurrentReconciles: 20.")
	if _, err := d.Kubectl(ctx, "", "create", "namespace", namespace); err != nil {
		return err
	}
	if err := d.Apply(ctx, d.provider, framework.OperatorFieldManager, client.ForceOwnership); err != nil {
		return err
	}
	d.show(strings.Join(d.provider.Spec.Template.Spec.Containers[0].Args, "\n"))
	return framework.Poll(ctx, framework.Patience, func() error {
		var pods corev1.PodList
		if err := d.Client.List(ctx, &pods, client.InNamespace(namespace)); err != nil {
			return err
		}
		for _, pod := range pods.Items {
			for _, status := range pod.Status.ContainerStatuses {
				if exit := status.LastTerminationState.Terminated; exit != nil {
					d.say("   The pod crashes: " + exit.Message)
					return nil
				}
			}
		}
		return errors.New("no pod has crashed")
	})
}

func (d *demo) heal(ctx context.Context) error {
	d.say("2. capiflags is built and installed, and translates the flag.")
	if err := d.Install(ctx); err != nil {
		return err
	}
	if _, err := d.StartManager(ctx, "--write-interval=1s"); err != nil {
		return err
	}
	return d.awaitRunning(ctx, "--vspherevm-concurrency=20")
}

func (d *demo) refuse(ctx context.Context) error {
	d.say("3. A tuning with a typo is refused.")
	manifest := fmt.Sprintf(tuning, "vspherevm-concurency")
	d.show(manifest)
	out, err := d.Kubectl(ctx, manifest, "apply", "--filename", "-")
	if err == nil || !strings.Contains(out.Stderr, "vspherevm-concurrency") {
		return errors.Join(errors.New("the typo was not refused with its fix"), err)
	}
	d.show(out.Stderr)
	return nil
}

func (d *demo) tune(ctx context.Context) error {
	d.say("4. Corrected, it is applied.")
	if _, err := d.Kubectl(ctx, fmt.Sprintf(tuning, "vspherevm-concurrency"), "apply", "--filename", "-"); err != nil {
		return err
	}
	if err := d.awaitRunning(ctx, "--vspherevm-concurrency=50"); err != nil {
		return err
	}
	_, err := d.Kubectl(ctx, "", "wait", "providertuning/vsphere", "--namespace", namespace,
		"--for=condition=Ready", "--timeout="+framework.Patience.String())
	if err != nil {
		return err
	}
	out, err := d.Kubectl(ctx, "", "get", "providertunings", "--namespace", namespace)
	d.show(out.Stdout)
	return err
}

// awaitRunning waits for ready pods that have arg, and shows their arguments.
func (d *demo) awaitRunning(ctx context.Context, arg string) error {
	return framework.Poll(ctx, framework.Patience, func() error {
		var stored appsv1.Deployment
		if err := d.Client.Get(ctx, client.ObjectKeyFromObject(d.provider), &stored); err != nil {
			return err
		}
		args := stored.Spec.Template.Spec.Containers[0].Args
		if !slices.Contains(args, arg) {
			return fmt.Errorf("%q lack %s", args, arg)
		}
		if err := d.RolledOut(ctx, &stored); err != nil {
			return err
		}
		d.show(strings.Join(args, "\n"))
		d.say("   The new pod is ready.")
		return nil
	})
}
