// Package e2e runs capiflags beside the real operator, core provider,
// clusterctl, Argo CD and Flux's apply library, on one node that all tests share.
//
// A test starts with [coreByOperator] or [coreByClusterctl], which give it a
// stock core provider whatever the last test left. No test runs in parallel.
package e2e

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/capiflags/capiflags/test/e2e/node"
	"github.com/capiflags/capiflags/test/framework"
)

const (
	root = "../.."
	// imagePrograms is the folder, below root, with the programs that are in the image.
	imagePrograms = "bin/image/" + runtime.GOARCH
	imageArchive  = root + "/bin/test/image.tar"
	managerImage  = "node.invalid/capiflags-manager"
)

var cluster *node.Node

func TestMain(m *testing.M) { os.Exit(node.Run(m, build, setUp)) }

func build(ctx context.Context) error {
	programs := []framework.Program{framework.CoreManager, framework.Clusterctl, framework.OperatorManager}
	for _, program := range programs {
		if _, err := program.Build(ctx); err != nil {
			return err
		}
		if _, err := program.Source(ctx); err != nil {
			return err
		}
	}
	archive, err := filepath.Abs(imageArchive)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, "go", "run", "-C", root+"/hack/image", ".",
		"-name="+managerImage+":dev", "-platforms=linux/"+runtime.GOARCH, "-archive="+archive)
	cmd.Stderr = os.Stderr
	return cmd.Run()
}

func setUp(ctx context.Context, n *node.Node) error {
	cluster = n
	return errors.Join(n.LoadArchive(ctx, imageArchive), loadCore(ctx))
}
