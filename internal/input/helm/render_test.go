package helm_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
)

const metadata = "{apiVersion: v2, name: top, version: 1.0.0}"

func files(texts map[string]string) fstest.MapFS {
	all := fstest.MapFS{}
	for name, text := range texts {
		all[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return all
}

// render renders a chart made of the given files and of a link to a file outside the repository.
func render(ctx context.Context, t *testing.T, texts map[string]string) manifest.Output {
	t.Helper()
	if _, err := exec.LookPath("helm"); err != nil || testing.Short() {
		t.Skip("needs helm on the PATH, and does not run with -short")
	}
	dir, outside := t.TempDir(), t.TempDir()+"/outside"
	err := errors.Join(os.CopyFS(dir, files(texts)), os.WriteFile(outside, []byte("outside"), 0o600))
	if err := errors.Join(err, os.Symlink(outside, dir+"/link")); err != nil {
		t.Fatal(err)
	}
	repository, err := tree.Open(dir, []string{"."})
	if err != nil {
		t.Fatal(err)
	}
	chart, err := helm.Load(repository, repository.RealPath("."))
	if err != nil {
		t.Fatal(err)
	}
	renderer := helm.Renderer{Matters: func([][]byte) bool { return true }}
	out, _ := renderer.Render(ctx, chart, manifest.Source{})
	return out
}

func TestAChartThatLoopsIsStopped(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	out := render(ctx, t, map[string]string{
		"Chart.yaml":          metadata,
		"templates/loop.yaml": strings.Repeat("{{ range until 100000 }}", 3) + strings.Repeat("{{ end }}", 3),
	})
	if len(out.Findings) != 1 || !strings.Contains(out.Findings[0].Message, "look for a loop") {
		t.Error(out.Findings)
	}
}

func TestAChartCannotReadOutsideTheRepository(t *testing.T) {
	out := render(t.Context(), t, map[string]string{
		"Chart.yaml": metadata, "inside": "inside",
		"templates/a.yaml": `{apiVersion: v1, kind: ConfigMap,
  metadata: {name: "{{ .Files.Get "link" }}{{ .Files.Get "inside" }}"}}`,
	})
	if len(out.Objects) != 1 || out.Objects[0].Name() != "inside" {
		t.Error(out)
	}
}

func TestAFieldOfAnArchivedSubchartIsTracedToTheParentsValues(t *testing.T) {
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	writer := tar.NewWriter(zipper)
	if err := errors.Join(writer.AddFS(files(map[string]string{
		"sub/Chart.yaml":       "{apiVersion: v2, name: sub, version: 1.0.0}",
		"sub/values.yaml":      "version: v1.0.0",
		"sub/templates/a.yaml": "{apiVersion: v1, kind: Thing, spec: {version: {{ .Values.version }} }}",
	})), writer.Close(), zipper.Close()); err != nil {
		t.Fatal(err)
	}
	out := render(t.Context(), t, map[string]string{
		"Chart.yaml": metadata, "values.yaml": "sub:\n  version: v2.0.0\n", "charts/sub-1.0.0.tgz": archive.String(),
	})
	if len(out.Objects) != 1 {
		t.Fatal(out)
	}
	version := out.Objects[0].Get("spec", "version")
	if version.Text() != "v2.0.0" || version.Position().String() != "values.yaml:2:12" {
		t.Error(version.Text(), version.Position())
	}
}
