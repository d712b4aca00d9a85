//go:build unix

package local

import (
	"os/exec"
	"syscall"
)

// runWithChildren runs a command in a new process group, and kills the whole group afterwards.
func runWithChildren(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// docker run forwards SIGTERM to its container, whereas SIGKILL would leave the container running.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return err
	}
	defer syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) //nolint:errcheck // The group is usually gone.
	return cmd.Wait()
}
