//go:build unix

package local

import (
	"os/exec"
	"syscall"
)

// runWithChildren runs a command in a process group, and leaves none of the group running.
func runWithChildren(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// docker run passes SIGTERM on to its container, which SIGKILL would leave behind.
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		return err
	}
	defer syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) //nolint:errcheck // The group is usually gone.
	return cmd.Wait()
}
