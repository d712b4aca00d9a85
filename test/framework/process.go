package framework

import (
	"context"
	"errors"
	"fmt"
	"net/http"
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

func (p *process) start() error {
	if p.running() {
		return fmt.Errorf("%s is already running", filepath.Base(p.path))
	}
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	cmd := exec.CommandContext(context.Background(), p.path, p.args...)
	// Nothing is inherited: a KUBECONFIG or a proxy could lead off loopback.
	cmd.Env = append([]string{"HOME=" + filepath.Dir(p.log)}, p.env...)
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	disarm, err := onExit(`kill -9 "$1"`, strconv.Itoa(cmd.Process.Pid))
	if err != nil {
		return errors.Join(err, cmd.Process.Kill(), cmd.Wait())
	}
	done := make(chan struct{})
	p.cmd, p.done = cmd, done
	go func() {
		p.err = cmd.Wait()
		disarm()
		close(done)
	}()
	return nil
}

// onExit has a shell run script when this process ends, even by a panic or
// SIGKILL: the shell waits for the end of a pipe that only we hold open.
func onExit(script, arg string) (disarm func(), err error) {
	cmd := exec.CommandContext(context.Background(), "sh", "-c", `trap '' HUP INT TERM; read -r _; `+script, "sh", arg)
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
	case <-time.After(Patience):
		p.kill()
		return p.failure(errors.New("still running long after SIGTERM"))
	}
}

// startAndAwait starts the process and waits until url answers 200.
func (p *process) startAndAwait(ctx context.Context, client *http.Client, url string) error {
	if err := p.start(); err != nil {
		return err
	}
	err := Poll(ctx, startPatience, func() error {
		if !p.running() {
			return nil
		}
		_, err := get(ctx, client, url)
		return err
	})
	if !p.running() {
		err = errors.Join(errors.New("exited at start"), p.err)
	}
	if err != nil {
		p.kill()
		return p.failure(err)
	}
	return nil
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
