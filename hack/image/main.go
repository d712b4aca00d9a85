// Image builds the container image, with no container engine and no base image.
// It writes an OCI archive, or pushes to the registry that -name gives with the
// credentials of `docker login`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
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
		if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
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
