// Package node runs tests on a real one-node cluster: etcd, the control plane,
// containerd and a kubelet, with no container engine and no route out.
//
// [Run] starts the test binary again as process 1 of new namespaces. The tests
// therefore run on the node itself and can dial any pod, and every daemon, pod
// and mount ends with them. It needs root and cgroup v1.
package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/capiflags/capiflags/test/framework"
)

// logsVariable names the host's folder for logs. It is set only on the node.
const logsVariable = "CAPIFLAGS_NODE_LOGS"

// Run is the body of a TestMain, and returns the exit code. It calls build on
// the host, where modules can be downloaded, and setup on the running node.
func Run(m *testing.M, build func(context.Context) error, setup func(context.Context, *Node) error) int {
	var err error
	if logs := os.Getenv(logsVariable); logs == "" {
		err = runOnHost(build)
	} else {
		err = runOnNode(m, logs, setup)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return 0
}

func runOnHost(build func(context.Context) error) (err error) {
	if os.Geteuid() != 0 {
		return errors.New("the node needs root, to make its namespaces and cgroups")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if _, err := findPrograms(); err != nil {
		return err
	}
	if err := errors.Join(buildPause(ctx), build(ctx)); err != nil {
		return err
	}
	logs, err := os.MkdirTemp("", "capiflags-node-")
	if err != nil {
		return err
	}
	groups, err := newCgroups(filepath.Base(logs))
	defer func() { err = errors.Join(err, groups.remove()) }()
	if err != nil {
		return err
	}

	cmd := exec.CommandContext(ctx, "/proc/self/exe", os.Args[1:]...)
	cmd.Env = append(os.Environ(), logsVariable+"="+logs)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID |
			syscall.CLONE_NEWUTS | syscall.CLONE_NEWIPC | syscall.CLONE_NEWCGROUP,
		Pdeathsig: syscall.SIGKILL,
	}
	// Pdeathsig follows the thread that started the child, not the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := groups.within(cmd.Start); err != nil {
		return fmt.Errorf("starting the node: %w", err)
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("%w; the logs of the node and its pods are in %s", err, logs)
	}
	return os.RemoveAll(logs)
}

func runOnNode(m *testing.M, logs string, setup func(context.Context, *Node) error) error {
	// Anywhere else, isolate would change the host's mounts and network.
	if os.Getpid() != 1 {
		return fmt.Errorf("%s is for the node's own use; unset it", logsVariable)
	}
	ctx := context.Background()
	if err := isolate(ctx, logs); err != nil {
		return fmt.Errorf("preparing the namespaces: %w", err)
	}
	n, err := start(ctx)
	if err != nil {
		return fmt.Errorf("starting the node: %w", err)
	}
	if err := setup(ctx, n); err != nil {
		return fmt.Errorf("setting up the cluster: %w\n%s", err, n.Overview(ctx))
	}
	if m.Run() != 0 {
		return errors.New("tests failed")
	}
	return nil
}

// programs are paths by name.
type programs map[string]string

func findPrograms() (programs, error) {
	found := programs{}
	var err error
	for _, name := range []string{"etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet"} {
		if found[name], err = framework.Tool(name); err != nil {
			return nil, err
		}
	}
	for _, name := range []string{"containerd", "ctr", "runc", "ip"} {
		if found[name], err = exec.LookPath(name); err != nil {
			return nil, fmt.Errorf("%w; install containerd, runc and iproute2", err)
		}
	}
	for _, dir := range []string{"/usr/lib/cni", "/usr/libexec/cni", "/opt/cni/bin"} {
		if found["bridge"], err = exec.LookPath(filepath.Join(dir, "bridge")); err == nil {
			return found, nil
		}
	}
	return nil, fmt.Errorf("the CNI plugin bridge: %w; install containernetworking-plugins", fs.ErrNotExist)
}

// Pause returns the path of a static program that ignores its arguments and never ends.
func Pause() (string, error) {
	root, err := framework.Root()
	return filepath.Join(root, "bin", "test", "pause"), err
}

func buildPause(ctx context.Context) error {
	path, err := Pause()
	if err != nil {
		return err
	}
	return framework.GoBuild(ctx, ".", "github.com/capiflags/capiflags/test/e2e/node/pause", path)
}
