package main

import (
	"archive/tar"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
)

// writeArchive writes an OCI layout as a tar file. A failure leaves the last archive as it was.
func writeArchive(path string, tag name.Tag, index v1.ImageIndex) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(path), ".image-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()

	dir, err := layout.Write(filepath.Join(work, "layout"), empty.Index)
	if err != nil {
		return err
	}
	err = dir.AppendIndex(index, layout.WithAnnotations(map[string]string{
		// containerd spells the default registry docker.io.
		"io.containerd.image.name":          strings.Replace(tag.Name(), name.DefaultRegistry+"/", "docker.io/", 1),
		"org.opencontainers.image.ref.name": tag.TagStr(),
	}))
	if err != nil {
		return err
	}
	draft, err := os.Create(filepath.Join(work, "image.tar"))
	if err != nil {
		return err
	}
	archive := tar.NewWriter(draft)
	if err := errors.Join(archive.AddFS(os.DirFS(string(dir))), archive.Close(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
