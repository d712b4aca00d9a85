// Package components builds the Deployments of a provider's release from its
// source tree, as its release recipe would: with kustomize, or from a Helm chart.
package components

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// Deployment is one Deployment of a release.
type Deployment struct {
	providerflags.Workload

	Namespace string
}

// Builder builds components. Most releases leave their Deployments as they
// were, so it remembers what it has built. The zero Builder is ready.
type Builder struct {
	// built holds kustomize's output, by its input.
	built map[string][]byte
}

// Build returns the Deployments of the first of folders that holds a
// kustomization or a chart. A chart is rendered into namespace.
func (b *Builder) Build(ctx context.Context, tree fs.FS, folders []string, namespace string) ([]Deployment, error) {
	for _, folder := range folders {
		var text []byte
		var err error
		if kustomizationIn(tree, folder) != "" {
			text, err = b.kustomize(tree, folder)
		} else if _, missing := fs.Stat(tree, path.Join(folder, "Chart.yaml")); missing == nil {
			text, err = helmTemplate(ctx, tree, folder, namespace)
		} else {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("building %s: %w", folder, err)
		}
		return Deployments(text)
	}
	return nil, fmt.Errorf("no kustomization or chart is in %s; name its folder in source.manifest", strings.Join(folders, " or "))
}

func helmTemplate(ctx context.Context, tree fs.FS, folder, namespace string) ([]byte, error) {
	chart, err := fs.Sub(tree, folder)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "cataloggen-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, chart); err != nil {
		return nil, err
	}
	var problems bytes.Buffer
	helm := exec.CommandContext(ctx, "helm", "template", path.Base(folder), dir, "--namespace", namespace)
	helm.Stderr = &problems
	text, err := helm.Output()
	if err != nil {
		return nil, fmt.Errorf("helm template: %w: %s", err, bytes.TrimSpace(problems.Bytes()))
	}
	return text, nil
}

// Deployments reads the Deployments among components that are built.
func Deployments(text []byte) ([]Deployment, error) {
	var deployments []Deployment
	for decoder := yaml.NewDecoder(bytes.NewReader(onlyDeployments(text))); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return deployments, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading a Deployment: %w", err)
		}
		var object object
		if err := document.Decode(&object); err != nil {
			return nil, fmt.Errorf("reading a Deployment: %w", err)
		}
		// A port that is still a variable cannot be read, and is left out.
		read, _ := workload.Read(document.Content[0])
		deployments = append(deployments, Deployment{read, object.Metadata.Namespace})
	}
}

// object is as much of a Kubernetes object as names it.
type object struct {
	Metadata struct {
		Name      string `yaml:"name"`
		Namespace string `yaml:"namespace"`
	} `yaml:"metadata"`
}
