package main

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// emptyPrograms stands in for the checkout, which takes minutes to compile for
// a second platform. The end-to-end tests run the real image.
func emptyPrograms(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	const program = "package main\nfunc main() {}\n"
	for path, content := range map[string]string{
		"go.mod": "module example.com/empty\n", "LICENSE": "",
		"cmd/capiflags/main.go": program, "cmd/capiflags-manager/main.go": program,
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o750))
		must(t, os.WriteFile(filepath.Join(root, path), []byte(content), 0o600))
	}
	return root
}

func TestPushedImageIsStaticAndNonRootOnEachPlatform(t *testing.T) {
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	tag, err := name.NewTag(server.Listener.Addr().String() + "/capiflags-manager:v1")
	must(t, err)
	must(t, run(t.Context(), options{
		root: emptyPrograms(t), version: "v1", platforms: "linux/amd64 linux/arm64", name: tag.String(), push: true,
	}))

	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		image, err := remote.Image(tag, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: arch}))
		must(t, err)
		config, err := image.ConfigFile()
		must(t, err)
		if config.Config.User != "65532:65532" {
			t.Errorf("%s: the user is %q", arch, config.Config.User)
		}
		files := tar.NewReader(mutate.Extract(image))
		for found := false; !found; {
			header, err := files.Next()
			must(t, err)
			found = "/"+header.Name == config.Config.Entrypoint[0]
		}
		content, err := io.ReadAll(files)
		must(t, err)
		program, err := elf.NewFile(bytes.NewReader(content))
		must(t, err)
		if program.Machine != machine || program.Section(".interp") != nil {
			t.Errorf("%s: the manager is built for %s, or is not static", arch, program.Machine)
		}
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	for want, o := range map[string]options{
		"-name":               {name: "Not A Name"},
		"-archive or -push":   {name: "manager"},
		"-platforms is empty": {name: "manager", archive: "unused"},
		"not linux/ARCH":      {name: "manager", archive: "unused", platforms: "darwin/arm64"},
	} {
		if err := run(t.Context(), o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
