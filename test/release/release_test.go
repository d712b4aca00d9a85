// Package release_test builds a snapshot release for this machine, and installs it as its users would.
package release_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/test/framework"
)

const root = "../.."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

func TestASnapshotRelease(t *testing.T) {
	framework.NeedTools(t)
	if _, err := exec.LookPath("goreleaser"); err != nil {
		t.Skip("goreleaser is not on the PATH")
	}
	run(t, root, "goreleaser", "check")
	// Each further platform would cost minutes of compiling.
	dist := filepath.Join(t.TempDir(), "dist")
	run(t, root, "make", "dist", "DIST="+dist, "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	sum, archive, _ := strings.Cut(strings.TrimSpace(string(must(os.ReadFile(dist+"/checksums.txt")))), "  ")
	tag := strings.Split(archive, "_")[1]

	t.Run("runs the README's first example", func(t *testing.T) {
		dir := t.TempDir()
		wantAll(t, run(t, dir, "tar", "-xzvf", filepath.Join(dist, archive)), "LICENSE", "schemas/providertuning",
			"completions/capiflags.bash", "completions/_capiflags", "completions/capiflags.fish")
		if err := os.CopyFS(dir+"/examples", os.DirFS(root+"/examples")); err != nil {
			t.Fatal(err)
		}
		example := regexp.MustCompile("(?s)```sh\ngo run ./cmd/capiflags (.*?)\n```\n+```text\n(.*?)```").
			FindStringSubmatch(string(must(os.ReadFile(root + "/README.md"))))
		wantAll(t, run(t, dir, "./capiflags", strings.Fields(example[1])...), example[2])
		wantAll(t, run(t, dir, "./capiflags", "version"), tag)
		wantAll(t, run(t, dir, "bash", "-ec", ". completions/capiflags.bash; complete -p"), " capiflags\n")
	})
	t.Run("has a krew manifest", func(t *testing.T) {
		wantAll(t, string(must(os.ReadFile(dist+"/krew/capiflags.yaml"))),
			"/"+archive+"\n", "sha256: "+sum, "bin: capiflags")
	})
	t.Run("is downloaded by the action", func(t *testing.T) { testDownload(t, dist, tag, archive) })
}

func testDownload(t *testing.T, dist, tag, archive string) {
	t.Helper()
	tagged, untagged := strings.Repeat("a", 40), strings.Repeat("b", 40)
	for name, test := range map[string]struct {
		ref string
		// The server answers a request for this file with the status and no content.
		file         string
		status       int
		installed    bool
		wantedReason string
	}{
		"a tag":                   {ref: tag, installed: true},
		"a tag's commit":          {ref: tagged, installed: true},
		"another commit":          {ref: untagged},
		"a branch":                {ref: "main"},
		"a local action":          {ref: ""},
		"a tag without a release": {ref: "v99.0.0"},
		"a changed archive":       {tag, archive, http.StatusOK, false, "does not match"},
		"an unlisted archive":     {tag, "checksums.txt", http.StatusOK, false, "does not match"},
		"a missing archive":       {tag, archive, http.StatusNotFound, false, "status 404"},
		"a refusal":               {tag, "checksums.txt", http.StatusForbidden, false, "status 403"},
	} {
		mux, prefix := http.NewServeMux(), "/repository/releases/download/"+tag+"/"
		mux.Handle("/storage/", http.StripPrefix("/storage/", http.FileServer(http.Dir(dist))))
		mux.HandleFunc(prefix+"{file}", func(w http.ResponseWriter, r *http.Request) {
			if r.PathValue("file") == test.file {
				w.WriteHeader(test.status)
				return
			}
			//nolint:gosec // The redirect stays on this test server.
			http.Redirect(w, r, "/storage/"+r.PathValue("file"), http.StatusFound)
		})
		mux.HandleFunc("/repository/info/refs", func(w http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprintf(w, "%s\trefs/tags/%s\n%s\trefs/tags/%[2]s^{}\n", strings.Repeat("c", 40), tag, tagged)
		})
		server, folder := httptest.NewServer(mux), t.TempDir()
		cmd := exec.CommandContext(t.Context(), root+"/hack/download.sh", server.URL+"/repository", test.ref, folder)
		// A proxy or a Git configuration could send the requests to another host.
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		server.Close()
		if (err != nil) != (test.wantedReason != "") || !strings.Contains(string(out), test.wantedReason) {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
		if test.installed {
			wantAll(t, run(t, folder, "./capiflags", "version"), tag)
		} else if files := must(os.ReadDir(folder)); len(files) > 0 {
			t.Errorf("%s: the folder has %v", name, files)
		}
	}
}

func TestThePackagedChartRunsTheReleasesImage(t *testing.T) {
	framework.NeedTools(t)
	const image = "registry.example.com:5000/capiflags-manager:v1.2.3"
	helm, dist := must(framework.Tool("helm")), t.TempDir()
	t.Setenv("PATH", filepath.Dir(helm)+string(os.PathListSeparator)+os.Getenv("PATH"))
	run(t, root, "make", "chart", "DIST="+dist, "VERSION=v1.2.3", "IMAGE="+image)
	wantAll(t, run(t, dist, helm, "template", "capiflags", "capiflags-1.2.3.tgz", "--namespace=capiflags-system"),
		`image: "`+image+`"`, "kind: CustomResourceDefinition")
}
