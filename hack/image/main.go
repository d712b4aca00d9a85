// Image builds the container image, with no container engine and no base image.
// It writes an OCI archive, or pushes to the registry that -name gives with the
// credentials of `docker login`.
package main

import (
	"archive/tar"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

type options struct {
	root, version, platforms string
	name, archive            string
	push                     bool
}

func main() {
	var o options
	flag.StringVar(&o.root, "root", "../..", "The checkout")
	flag.StringVar(&o.version, "version", "dev", "The version that the programs report")
	flag.StringVar(&o.platforms, "platforms", "linux/amd64 linux/arm64", "The platforms, separated by spaces")
	flag.StringVar(&o.name, "name", "capiflags-manager", "The image's name and tag")
	flag.StringVar(&o.archive, "archive", "", "The OCI archive to write")
	flag.BoolVar(&o.push, "push", false, "Push the image")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, o)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) error {
	tag, err := name.NewTag(o.name)
	if err != nil {
		return fmt.Errorf("-name: %w", err)
	}
	if o.archive == "" && !o.push {
		return errors.New("give -archive or -push")
	}
	index, err := buildIndex(ctx, o.root, o.version, strings.Fields(o.platforms))
	if err != nil {
		return err
	}
	if o.archive != "" {
		if err := writeArchive(o.archive, tag, index); err != nil {
			return fmt.Errorf("writing %s: %w", o.archive, err)
		}
	}
	if o.push {
		auth := remote.WithAuthFromKeychain(authn.DefaultKeychain)
		if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), auth); err != nil {
			return fmt.Errorf("pushing %s: %w", tag, err)
		}
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	fmt.Printf("%s@%s\n", tag, digest)
	return nil
}

// writeArchive writes an OCI layout as a tar file. A failure leaves the previous archive unchanged.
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
