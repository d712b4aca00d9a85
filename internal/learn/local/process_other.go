//go:build !unix

package local

import "os/exec"

// runWithChildren ends only the command itself where there are no process groups.
func runWithChildren(cmd *exec.Cmd) error { return cmd.Run() }
