package framework

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// Root returns the checkout that holds the working directory.
var Root = sync.OnceValues(func() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "hack", "tools.sh")); err == nil {
			return dir, nil
		}
	}
	return "", errors.Join(errors.New("the working directory is not in a checkout of capiflags"), err)
})

var installedTools = sync.OnceValues(func() (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	out, err := output(exec.CommandContext(context.Background(), filepath.Join(root, "hack", "tools.sh")))
	return strings.TrimSpace(out), err
})

// Tool returns the path of kube-apiserver, etcd, kubectl, helm or kustomize.
// It needs no cluster.
func Tool(name string) (string, error) {
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		if path, err := exec.LookPath(filepath.Join(assets, name)); err == nil {
			return path, nil
		}
	}
	dir, err := installedTools()
	if err != nil {
		return "", fmt.Errorf("getting %s: %w", name, err)
	}
	return exec.LookPath(filepath.Join(dir, name))
}

// controllerManager looks for kube-controller-manager, which envtest's archives
// lack. If KUBEBUILDER_ASSETS is set, it looks only there.
func controllerManager() (path string, found bool) {
	const name = "kube-controller-manager"
	var err error
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" {
		path, err = exec.LookPath(filepath.Join(assets, name))
	} else {
		path, err = Tool(name)
	}
	return path, err == nil
}

var builds struct {
	sync.Mutex
	paths map[string]string
}

// Build compiles cmd/PROGRAM once for this process and returns its path. It
// uses -race if the tests do. The result stays in bin/test, where the
// next run finds it up to date.
func Build(ctx context.Context, program string) (string, error) {
	builds.Lock()
	defer builds.Unlock()
	if path, ok := builds.paths[program]; ok {
		return path, nil
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", "test", program)
	if raceEnabled {
		path += "-race"
	}
	lock, err := lockFile(path + ".lock")
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if err := BuildTo(ctx, path, program); err != nil {
		return "", err
	}
	if builds.paths == nil {
		builds.paths = map[string]string{}
	}
	builds.paths[program] = path
	return path, nil
}

// BuildTo compiles cmd/PROGRAM to path. It passes buildFlags to go build, such
// as an -overlay that gives the program another catalog.
func BuildTo(ctx context.Context, path, program string, buildFlags ...string) error {
	root, err := Root()
	if err != nil {
		return err
	}
	if raceEnabled {
		buildFlags = append([]string{"-race"}, buildFlags...)
	}
	return GoBuild(ctx, root, "./cmd/"+program, path, buildFlags...)
}

// GoBuild compiles the package pkg, as seen from dir, to path. The program is
// static, like a release, unless buildFlags has -race, which needs cgo.
func GoBuild(ctx context.Context, dir, pkg, path string, buildFlags ...string) error {
	args := slices.Concat([]string{"build", "-buildvcs=false", "-ldflags=-w", "-o", path}, buildFlags, []string{pkg})
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	if !slices.Contains(buildFlags, "-race") {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	_, err := output(cmd)
	return err
}

// lockFile blocks other test processes until the file is closed.
func lockFile(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// output returns the standard output of cmd, or an error with its standard error.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return string(out), nil
}
