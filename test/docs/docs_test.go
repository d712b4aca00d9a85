// Package docs_test runs the manual's commands, with the real Helm and kustomize.
package docs_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/test/framework"
)

const root = "../.."

var (
	fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	link  = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)

	taskPages = []string{
		"quick-start", "check", "changes", "tune", "operator", "installers", "gitops", "advise", "fork", "command",
		"upgrade",
	}
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, stderr.String())
	}
	return string(out)
}

// shell runs scripts with the built command and the tools on its PATH.
type shell struct{ path string }

func newShell(t *testing.T) shell {
	t.Helper()
	framework.NeedTools(t)
	bin := t.TempDir()
	build := exec.Command("go", "build", "-o", bin, root+"/cmd/capiflags")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // As it is released.
	run(t, build)
	tools := strings.TrimSpace(run(t, exec.Command(root+"/hack/tools.sh")))
	return shell{strings.Join([]string{bin, tools, os.Getenv("PATH")}, string(os.PathListSeparator))}
}

func (s shell) command(t *testing.T, dir, script string) *exec.Cmd {
	t.Helper()
	home := t.TempDir()
	cmd := exec.Command("bash", "-euo", "pipefail", "-c", script)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "PATH="+s.path, "KUBECONFIG="+home+"/none",
		"HELM_DATA_HOME="+home, "HELM_CONFIG_HOME="+home, "HELM_CACHE_HOME="+home)
	return cmd
}

func TestTheManualsCommandsPrintWhatItSays(t *testing.T) {
	sh := newShell(t)
	for _, name := range taskPages {
		page := "docs/" + name + ".md"
		t.Run(page, func(t *testing.T) {
			// The commands work on a copy, which they may edit.
			dir := t.TempDir()
			for _, folder := range []string{"/examples", "/config"} {
				if err := os.CopyFS(dir+folder, os.DirFS(root+folder)); err != nil {
					t.Fatal(err)
				}
			}
			sh.runPage(t, dir, page)
		})
	}
}

func TestTheReadmesFirstCommandNeedsOnlyGo(t *testing.T) {
	// A machine with Go alone has no C compiler, so Go turns cgo off there.
	t.Setenv("CGO_ENABLED", "0")
	goRoot := strings.TrimSpace(run(t, exec.Command("go", "env", "GOROOT")))
	shell{filepath.Join(goRoot, "bin")}.runPage(t, root, "README.md")
}

// runPage runs a page's sh blocks in dir, and expects each text block in the output of the command above it.
func (s shell) runPage(t *testing.T, dir, page string) {
	t.Helper()
	output, ran := "", false
	for _, block := range fence.FindAllStringSubmatch(read(t, filepath.Join(root, page)), -1) {
		switch language, body := block[1], block[2]; language {
		case "sh":
			output, ran = run(t, s.command(t, dir, body)), true
		case "text":
			if !strings.Contains(output, body) {
				t.Errorf("the output lacks:\n%s\nIt is:\n%s", body, output)
			}
		}
	}
	if !ran {
		t.Error("the page has no command")
	}
}

func TestFindingsReachAUserOfHelm(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere they go to the terminal")
	}
	cmd := newShell(t).command(t, root, "helm plugin install config/helm-plugin; "+
		"! helm template capv examples/helm --post-renderer capiflags "+
		"--post-renderer-args examples/upgrade/tuning.yaml 2>&1")
	if out := run(t, cmd); !strings.Contains(out, "use --clustercache-concurrency") {
		t.Error(out)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	pages, _ := filepath.Glob(root + "/docs/*.md")
	for _, page := range append(pages, root+"/README.md", root+"/CHANGELOG.md") {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if match[2] != "" && !slices.Contains(anchors(read(t, target)), match[2]) {
				t.Errorf("%s: %s has no heading %s", page, target, match[2])
			}
		}
	}
}

func anchors(page string) (names []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}
