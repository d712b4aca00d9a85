//go:build !unix

package local

import "os/exec"

// runWithChildren can kill only the command itself, because this platform has no process groups.
func runWithChildren(cmd *exec.Cmd) error { return cmd.Run() }
