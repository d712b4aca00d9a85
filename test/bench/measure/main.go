//go:build unix

// Command measure runs a program, discards its output, and prints its exit
// code, its wall time and CPU time in nanoseconds and its peak memory in KiB.
// A child's peak starts at its parent's, so a benchmark cannot read it directly.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	start := time.Now()
	if err := cmd.Run(); cmd.ProcessState == nil {
		log.Fatal(err)
	}
	wall := time.Since(start)
	cpu := cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		peak >>= 10
	}
	fmt.Println(cmd.ProcessState.ExitCode(), wall.Nanoseconds(), cpu.Nanoseconds(), peak)
}
