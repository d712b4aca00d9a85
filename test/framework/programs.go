package framework

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// Program is another project's program, pinned by a module under test/tools.
type Program struct {
	name, pinnedIn, module, main string
}

// The real programs. Their manifests are in the folder that [Program.Source] returns.
var (
	// CoreManager is the manager of Cluster API's core provider.
	CoreManager = Program{"core", "cluster-api", "sigs.k8s.io/cluster-api", "core"}
	// Clusterctl is Cluster API's command.
	Clusterctl = Program{"clusterctl", "cluster-api", "sigs.k8s.io/cluster-api", "cmd/clusterctl"}
	// OperatorManager is the Cluster API operator.
	OperatorManager = Program{"operator", "operator", "sigs.k8s.io/cluster-api-operator", "cmd"}
)

// Build returns the path of a static build. It uses the folder in
// CAPIFLAGS_PROGRAMS if that is set, and otherwise compiles into bin/test.
func (p Program) Build(ctx context.Context) (string, error) {
	if dir := os.Getenv("CAPIFLAGS_PROGRAMS"); dir != "" {
		return exec.LookPath(filepath.Join(dir, p.name))
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	path := filepath.Join(root, "bin", "test", p.name)
	lock, err := lockFile(path + ".lock")
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	return path, GoBuild(ctx, filepath.Join(root, "test", "tools", p.pinnedIn), p.module+"/"+p.main, path)
}

// Source returns the read-only folder of the program's module.
func (p Program) Source(ctx context.Context) (string, error) {
	if _, err := p.runGo(ctx, "mod", "download", p.module); err != nil {
		return "", err
	}
	return p.runGo(ctx, "list", "-m", "-f", "{{.Dir}}", p.module)
}

func (p Program) runGo(ctx context.Context, args ...string) (string, error) {
	root, err := Root()
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = filepath.Join(root, "test", "tools", p.pinnedIn)
	out, err := output(cmd)
	if err != nil {
		return "", fmt.Errorf("getting %s: %w", p.name, err)
	}
	return strings.TrimSpace(out), nil
}
