package node

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"testing/fstest"
)

// LoadProgram loads an image that holds one static program as /manager, which
// is also its entrypoint. The name needs a registry and a tag.
func (n *Node) LoadProgram(ctx context.Context, path, name string) error {
	program, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	layer, err := archive(fstest.MapFS{
		"manager": {Data: program, Mode: 0o755},
		// The operator wants a home in which it can write.
		"tmp": {Mode: fs.ModeDir | 0o777},
	})
	if err != nil {
		return err
	}
	// This is the format of `docker save`, whose layers need no compression.
	image, err := archive(fstest.MapFS{
		"layer.tar": {Data: layer},
		"manifest.json": {Data: fmt.Appendf(nil,
			`[{"Config": "config.json", "RepoTags": [%q], "Layers": ["layer.tar"]}]`, name)},
		"config.json": {Data: fmt.Appendf(nil, `{"os": "linux", "architecture": %q,
			"config": {"User": "65532:65532", "Entrypoint": ["/manager"], "Env": ["HOME=/tmp"]},
			"rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]}}`, runtime.GOARCH, sha256.Sum256(layer))},
	})
	if err != nil {
		return err
	}
	_, err = n.images(ctx, string(image), "import", "-")
	return err
}

// LoadArchive loads the images of an OCI archive.
func (n *Node) LoadArchive(ctx context.Context, path string) error {
	_, err := n.images(ctx, "", "import", path)
	return err
}

// Tag gives a loaded image another name, or moves that name to it. The name may end in @DIGEST.
func (n *Node) Tag(ctx context.Context, image, name string) error {
	_, err := n.images(ctx, "", "tag", "--force", image, name)
	return err
}

// Digest returns the digest of a loaded image, as in sha256:0123….
func (n *Node) Digest(ctx context.Context, image string) (string, error) {
	table, err := n.images(ctx, "", "list", "name=="+image)
	if err != nil {
		return "", err
	}
	for field := range strings.FieldsSeq(table) {
		if strings.HasPrefix(field, "sha256:") {
			return field, nil
		}
	}
	return "", fmt.Errorf("no image is named %s", image)
}

func (n *Node) images(ctx context.Context, stdin string, args ...string) (string, error) {
	args = append([]string{"--timeout=5m", "--connect-timeout=5m", "--namespace=k8s.io", "images"}, args...)
	out, err := Output(Command(ctx, n.programs["ctr"], args...), stdin)
	return out.Stdout, err
}

func archive(files fs.FS) ([]byte, error) {
	var content bytes.Buffer
	writer := tar.NewWriter(&content)
	if err := writer.AddFS(files); err != nil {
		return nil, err
	}
	err := writer.Close()
	return content.Bytes(), err
}
