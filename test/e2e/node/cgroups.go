package node

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capiflags/capiflags/test/framework"
)

const cgroupRoot = "/sys/fs/cgroup"

// hierarchy is a line of /proc/self/cgroup.
type hierarchy struct {
	// controllers are as mount takes them, such as cpu,cpuacct or name=systemd.
	controllers string
	// current is this process's cgroup.
	current string
}

func (h hierarchy) mountPoint() string {
	return filepath.Join(cgroupRoot, strings.TrimPrefix(h.controllers, "name="))
}

func hierarchies() ([]hierarchy, error) {
	content, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	var all []hierarchy
	for line := range strings.Lines(string(content)) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 && fields[1] != "" {
			all = append(all, hierarchy{controllers: fields[1], current: fields[2]})
		}
	}
	if len(all) == 0 {
		return nil, errors.New("the node needs cgroup v1, and this machine has only v2")
	}
	return all, nil
}

// cgroups are the node's folders, one in each hierarchy. They are children of
// the caller's, so the pods stay within its limits and apart from other nodes.
type cgroups []string

func newCgroups(name string) (cgroups, error) {
	all, err := hierarchies()
	if err != nil {
		return nil, err
	}
	var groups cgroups
	for _, h := range all {
		dir := filepath.Join(h.mountPoint(), h.current, name)
		if err := os.Mkdir(dir, 0o750); err != nil {
			return groups, err
		}
		groups = append(groups, dir)
		if err := prepare(dir, strings.Split(h.controllers, ",")); err != nil {
			return groups, err
		}
	}
	return groups, nil
}

func prepare(dir string, controllers []string) error {
	var errs []error
	if slices.Contains(controllers, "cpu") {
		// On a busy machine a cgroup gets the CPU share of one process, but the node runs about four.
		errs = append(errs, os.WriteFile(filepath.Join(dir, "cpu.shares"), []byte("4096"), 0o600))
	}
	if slices.Contains(controllers, "cpuset") {
		// A new cpuset is empty, and takes no process until it is filled.
		for _, file := range []string{"cpuset.cpus", "cpuset.mems"} {
			value, err := os.ReadFile(filepath.Join(filepath.Dir(dir), file))
			errs = append(errs, err, os.WriteFile(filepath.Join(dir, file), value, 0o600))
		}
	}
	return errors.Join(errs...)
}

// within calls start while this process is in the cgroups, so that they become
// the root of its child's cgroup namespace.
func (c cgroups) within(start func() error) (err error) {
	join := func(dir string) error {
		return os.WriteFile(filepath.Join(dir, "cgroup.procs"), []byte(strconv.Itoa(os.Getpid())), 0o600)
	}
	for _, dir := range c {
		if err := join(dir); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, join(filepath.Dir(dir))) }()
	}
	return start()
}

// remove deletes the folders, deepest first. A folder stays busy for a moment after its last process ends.
func (c cgroups) remove() error {
	var dirs []string
	var errs []error
	for _, root := range c {
		errs = append(errs, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				dirs = append(dirs, path)
			}
			return err
		}))
	}
	for _, dir := range slices.Backward(dirs) {
		remove := func() error { return os.Remove(dir) }
		if err := framework.Poll(context.Background(), 10*time.Second, remove); err != nil {
			return fmt.Errorf("removing the node's cgroups: %w", err)
		}
	}
	return errors.Join(errs...)
}
