package main

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// buildIndex returns an image for each platform. It records no time, so the
// same programs always give the same digest.
func buildIndex(ctx context.Context, root, version string, platforms []string) (v1.ImageIndex, error) {
	if len(platforms) == 0 {
		return nil, errors.New("-platforms is empty")
	}
	var index v1.ImageIndex = empty.Index
	for _, platform := range platforms {
		arch, ok := strings.CutPrefix(platform, "linux/")
		if !ok {
			return nil, fmt.Errorf("-platforms: %q is not linux/ARCH", platform)
		}
		image, err := buildImage(ctx, root, version, arch)
		if err != nil {
			return nil, fmt.Errorf("building for %s: %w", platform, err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add:        image,
			Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}},
		})
	}
	return index, nil
}

func buildImage(ctx context.Context, root, version, arch string) (v1.Image, error) {
	// Keep the programs in bin/, so that the next build can skip linking them.
	out := filepath.Join("bin", "image", arch)
	cmd := exec.CommandContext(ctx, "go", "build", "-o", out+"/",
		"-ldflags=-s -w -X github.com/capiflags/capiflags/internal/version.stamp="+version,
		"./cmd/capiflags", "./cmd/capiflags-manager")
	cmd.Dir, cmd.Stderr = root, os.Stderr
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch)
	if err := cmd.Run(); err != nil {
		return nil, err
	}
	layer, err := newLayer([]file{
		{"usr/local/bin/capiflags", filepath.Join(root, out, "capiflags"), 0o755},
		{"usr/local/bin/capiflags-manager", filepath.Join(root, out, "capiflags-manager"), 0o755},
		{"usr/share/doc/capiflags/LICENSE", filepath.Join(root, "LICENSE"), 0o644},
	})
	if err != nil {
		return nil, err
	}
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err = mutate.ConfigFile(image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/usr/local/bin/capiflags-manager"},
			Env:        []string{"PATH=/usr/local/bin"},
			// The kubelet can verify runAsNonRoot only for a numeric user.
			User:   "65532:65532",
			Labels: map[string]string{"org.opencontainers.image.version": version},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

type file struct {
	path, source string
	mode         int64
}

func newLayer(files []file) (v1.Layer, error) {
	var content bytes.Buffer
	archive := tar.NewWriter(&content)
	for _, f := range files {
		data, err := os.ReadFile(f.source)
		if err != nil {
			return nil, err
		}
		if err := archive.WriteHeader(&tar.Header{Name: f.path, Mode: f.mode, Size: int64(len(data))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(data); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}
