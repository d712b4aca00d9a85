package framework

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCluster(t *testing.T) {
	c := New(t, Options{Rollouts: true})
	t.Run("an unknown flag crashes the new pod", func(t *testing.T) { testUnknownFlagCrashes(t, c) })
	t.Run("a new user has no rights", func(t *testing.T) { testUserHasNoRights(t, c) })
	// This comes last, because the controllers may back off for a minute before they reconnect.
	t.Run("a restart keeps the data", func(t *testing.T) { testRestartKeepsData(t, c) })
}

func testUnknownFlagCrashes(t *testing.T, c *Cluster) {
	ctx, namespace := t.Context(), c.Namespace(t).Name
	flags := []v1alpha1.Flag{{Name: "workers", Type: v1alpha1.TypeInt}}
	c.Kubelet.RegisterImage("acme:v1", v1alpha1.ProviderFlagSetSpec{Flags: flags})
	good := Deployment(namespace, "acme", "infrastructure-acme", "acme:v1", "--workers=2")
	must(t, c.Apply(ctx, good, OperatorFieldManager))
	Eventually(t, func() error { return c.RolledOut(ctx, good) })

	bad := Deployment(namespace, "acme", "infrastructure-acme", "acme:v1", "--worker=2")
	must(t, c.Apply(ctx, bad, OperatorFieldManager))
	Eventually(t, func() error {
		var pods corev1.PodList
		must(t, c.Client.List(ctx, &pods, client.InNamespace(namespace)))
		for _, pod := range pods.Items {
			for _, status := range pod.Status.ContainerStatuses {
				last := status.LastTerminationState.Terminated
				if last != nil && last.Message == "unknown flag: --worker" {
					return nil
				}
			}
		}
		return errors.New("no pod has crashed")
	})
	if c.RolledOut(ctx, bad) == nil {
		t.Error("the rollout finished")
	}
}

func testUserHasNoRights(t *testing.T, c *Cluster) {
	user, err := c.User("visitor")
	must(t, err)
	visitor, err := client.New(user.Config, client.Options{})
	must(t, err)
	start := time.Now()
	if err := visitor.Create(t.Context(), VSphere("default", "v1.16.1")); !apierrors.IsForbidden(err) {
		t.Errorf("got %v, want it forbidden", err)
	}
	Eventually(t, func() error {
		requests, err := c.Requests(start)
		must(t, err)
		writes := requests.By("visitor").On("deployments").Writes()
		if len(writes) != 1 || writes[0].Code != http.StatusForbidden {
			return fmt.Errorf("want one refused write, got:\n%s", requests)
		}
		return nil
	})
}

func testRestartKeepsData(t *testing.T, c *Cluster) {
	must(t, c.InstallOperatorCRDs(t.Context()))
	spec := map[string]any{"version": "v1.16.1"}
	provider := OperatorResource("InfrastructureProvider", c.Namespace(t).Name, "vsphere", spec)
	must(t, c.Client.Create(t.Context(), provider))
	must(t, c.Restart(t.Context()))
	Eventually(t, func() error {
		_, err := c.Kubectl(t.Context(), "", "get", "infrastructureprovider", "vsphere", "-n", provider.GetNamespace())
		return err
	})
}

func TestRelayAlternatesBackendsAndCanBeCut(t *testing.T) {
	relay, err := newRelay()
	must(t, err)
	defer relay.close()
	for _, name := range []string{"a", "b"} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, name)
		}))
		defer server.Close()
		relay.add(server.Listener.Addr().String())
	}
	ask := func() string {
		body, _ := get(t.Context(), "http://"+relay.Address())
		return body
	}
	relay.Cut()
	if got := ask(); got != "" {
		t.Errorf("%q answered through a cut relay", got)
	}
	relay.Restore()
	if got := ask() + ask(); got != "ab" && got != "ba" {
		t.Errorf("got answers %q, want one from each", got)
	}
}

// The grandchild inherits a pipe, which ends only when every holder has died.
func TestChildrenDieWithAKilledParent(t *testing.T) {
	if dir := os.Getenv("FRAMEWORK_TEST_DIR"); dir != "" {
		_, err := cleanUpOnExit(dir)
		must(t, err)
		must(t, os.Symlink("/dev/fd/3", dir+"/log"))
		child := &process{path: "sleep", args: []string{"600"}, log: dir + "/log"}
		must(t, child.start(t.Context(), func() error { return nil }))
		self, _ := os.FindProcess(os.Getpid())
		must(t, self.Kill())
		select {}
	}
	reader, writer, err := os.Pipe()
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), Timeout)
	defer cancel()
	parent := exec.CommandContext(ctx, os.Args[0], "-test.run=^"+t.Name()+"$")
	parent.Env = append(os.Environ(), "FRAMEWORK_TEST_DIR="+t.TempDir())
	parent.ExtraFiles = []*os.File{writer}
	if out, _ := parent.CombinedOutput(); parent.ProcessState.ExitCode() != -1 {
		t.Fatalf("the parent was not killed: %s", out)
	}
	must(t, writer.Close())
	must(t, reader.SetReadDeadline(time.Now().Add(Timeout)))
	if _, err := io.ReadAll(reader); err != nil {
		t.Errorf("the child outlived its parent: %v", err)
	}
}
