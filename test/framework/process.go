package framework

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// process is a child that can be started again with the same arguments. Its
// log spans all its runs.
type process struct {
	path string
	args []string
	env  []string
	log  string

	cmd  *exec.Cmd
	done chan struct{}
	err  error // of the last run; valid once done is closed
}

// start runs the process and waits until ready returns nil.
func (p *process) start(ctx context.Context, ready func() error) error {
	if p.running() {
		return fmt.Errorf("%s is already running", filepath.Base(p.path))
	}
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	cmd := exec.CommandContext(context.Background(), p.path, p.args...)
	// Nothing is inherited: a KUBECONFIG or a proxy could send requests to another host.
	cmd.Env = append([]string{"HOME=" + filepath.Dir(p.log)}, p.env...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	done, pidFile := make(chan struct{}), p.log+".pid"
	p.cmd, p.done = cmd, done
	err = os.WriteFile(pidFile, []byte(strconv.Itoa(cmd.Process.Pid)+"\n"), 0o600)
	go func() {
		p.err = cmd.Wait()
		_ = os.Remove(pidFile)
		close(done)
	}()
	err = errors.Join(err, Poll(ctx, startTimeout, func() error {
		if !p.running() {
			return nil
		}
		return ready()
	}))
	if !p.running() {
		err = errors.Join(errors.New("exited at start"), p.err)
	}
	if err != nil {
		p.kill()
		return p.failure(err)
	}
	return nil
}

// cleanUpOnExit has a shell kill the processes that have a .pid file in dir, and
// remove dir, when this process ends, even by a panic or SIGKILL. The shell waits
// for the end of a pipe that only we hold open.
func cleanUpOnExit(dir string) (cancel func(), err error) {
	const script = `trap '' HUP INT TERM; read -r _; kill -9 $(cat "$1"/*.pid); sleep 1; rm -rf "$1"`
	cmd := exec.CommandContext(context.Background(), "sh", "-c", script, "sh", dir)
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}, nil
}

// launcher writes a script through which envtest runs a tool, as envtest neither
// reveals the process ID nor ends it when a test panics.
func (c *Cluster) launcher(tool string) (string, error) {
	const script = `#!/bin/sh
[ "$1" = --help ] || { echo $$ >"$0.pid"; exec >>"${0%/*}/control-plane.log" 2>&1; }
exec env -i "$0.real" "$@"
`
	path, err := Tool(tool)
	if err != nil {
		return "", err
	}
	launcher := c.path("run-" + tool)
	//nolint:gosec // It is a program.
	return launcher, errors.Join(os.Symlink(path, launcher+".real"), os.WriteFile(launcher, []byte(script), 0o700))
}

func (c *Cluster) killLaunched(tool string) {
	pidFile := c.path("run-" + tool + ".pid")
	text, _ := os.ReadFile(pidFile)
	if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		_ = os.Remove(pidFile)
	}
}

func (p *process) running() bool {
	if p == nil || p.done == nil {
		return false
	}
	select {
	case <-p.done:
		return false
	default:
		return true
	}
}

func (p *process) kill() {
	if p.running() {
		_ = p.cmd.Process.Kill()
		<-p.done
	}
}

// terminate sends SIGTERM and reports anything but a clean exit.
func (p *process) terminate() error {
	if !p.running() {
		return nil
	}
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.done:
		if p.err != nil {
			return p.failure(p.err)
		}
		return nil
	case <-time.After(Timeout):
		p.kill()
		return p.failure(errors.New("still running long after SIGTERM"))
	}
}

func (p *process) logs() string {
	text, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(text)
}

func (p *process) failure(err error) error {
	return fmt.Errorf("%s: %w; its log ends:\n%s", filepath.Base(p.path), err, tail(p.logs(), 30))
}

func tail(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}
