package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/capiflags/capiflags/test/e2e/node"
	"github.com/capiflags/capiflags/test/framework"
)

// oldest runs the oldest Helm or kustomize that the manual names, from the root of the checkout.
func oldest(t *testing.T, name string, args ...string) string {
	t.Helper()
	checkout, err := filepath.Abs(root)
	must(t, err)
	cmd := node.Command(t.Context(), installed(t, "oldest", name), args...)
	cmd.Dir = checkout
	cmd.Env = append(cmd.Env, "PATH="+filepath.Join(checkout, imagePrograms))
	out, err := node.Output(cmd, "")
	must(t, err)
	return out.Stdout
}

func TestRecipesWorkWithTheOldestTools(t *testing.T) {
	for command, want := range map[string]string{
		"helm template capv examples/helm --post-renderer config/helm-plugin/render.sh " +
			"--post-renderer-args examples/vsphere/tuning.yaml": "--vspherevm-concurrency=50",
		"kustomize build --enable-alpha-plugins --enable-exec examples/kustomize": "--vspherevm-concurrency=20",
	} {
		words := strings.Fields(command)
		if out := oldest(t, words[0], words[1:]...); !strings.Contains(out, want) {
			t.Errorf("%s: want %s in:\n%s", command, want, out)
		}
	}
}

func TestInstallsAreTheSameWithTheOldestTools(t *testing.T) {
	config, err := filepath.Abs(root + "/config")
	must(t, err)
	// Helm's versions put the kinds in different orders.
	byKindAndName := cmpopts.SortSlices(func(a, b *unstructured.Unstructured) int {
		return strings.Compare(a.GetKind()+"/"+a.GetName(), b.GetKind()+"/"+b.GetName())
	})
	for _, command := range [][]string{
		{"helm", "template", "capiflags", config + "/chart", "--kube-version=1.34.0",
			"--set=certificate.selfSigned=true"},
		{"kustomize", "build", config + "/default"},
		{"kustomize", "build", config + "/self-signed"},
	} {
		out, err := node.Tool(t.Context(), command[0], "", command[1:]...)
		must(t, err)
		want, err := framework.Decode(out.Stdout)
		must(t, err)
		got, err := framework.Decode(oldest(t, command[0], command[1:]...))
		must(t, err)
		if diff := cmp.Diff(want, got, byKindAndName); diff != "" {
			t.Errorf("%q differs (-newest +oldest):\n%s", command, diff)
		}
	}
}
