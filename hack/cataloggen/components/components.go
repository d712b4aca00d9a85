// Package components builds the Deployments of a provider release from its source tree, with kustomize or Helm.
package components

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"

	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// Deployment is one Deployment of a release.
type Deployment struct {
	translate.Workload

	Namespace string
}

// Components is what the catalog keeps of a release's components.
type Components struct {
	Deployments []Deployment
	// Required are the variables without which clusterctl and the operator refuse to install, sorted.
	Required []string
}

// Build builds the first folder that has a kustomization or a chart. A chart is rendered into namespace.
func Build(ctx context.Context, tree fs.FS, folders []string, namespace string) (Components, error) {
	for _, folder := range folders {
		var text []byte
		var err error
		if kustomizationIn(tree, folder) != "" {
			text, err = kustomize(tree, folder)
		} else if _, missing := fs.Stat(tree, path.Join(folder, "Chart.yaml")); missing == nil {
			text, err = helmTemplate(ctx, tree, folder, namespace)
		} else {
			continue
		}
		if err != nil {
			return Components{}, fmt.Errorf("building %s: %w", folder, err)
		}
		deployments, err := Deployments(text)
		return Components{deployments, requiredVariables(text)}, err
	}
	return Components{}, fmt.Errorf("no kustomization or chart is in %s; name its folder in source.manifest",
		strings.Join(folders, " or "))
}

// requiredVariables asks clusterctl's own code which variables have no default.
func requiredVariables(text []byte) (required []string) {
	defaults, _ := yamlprocessor.NewSimpleProcessor().GetVariableMap(text) // Malformed text requires nothing.
	for name, value := range defaults {
		if value == nil {
			required = append(required, name)
		}
	}
	slices.Sort(required)
	return required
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
	text, err := exec.CommandContext(ctx, "helm", "template", path.Base(folder), dir, "--namespace", namespace).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("helm template: %w: %s", err, bytes.TrimSpace(exit.Stderr))
	}
	return text, err
}

// Deployments returns the Deployments in a stream of rendered manifests.
func Deployments(text []byte) ([]Deployment, error) {
	var deployments []Deployment
	for _, manifest := range deploymentDocuments(text) {
		var document yaml.Node
		var object object
		if err := errors.Join(yaml.Unmarshal([]byte(manifest+"\n"), &document), document.Decode(&object)); err != nil {
			return nil, fmt.Errorf("reading a Deployment: %w", err)
		}
		// A port that is still a ${VARIABLE} cannot be read, and is omitted.
		read, _ := workload.Read(document.Content[0])
		deployments = append(deployments, Deployment{read, object.Metadata.Namespace})
	}
	return deployments, nil
}

// object holds the fields that identify a Kubernetes object.
type object struct {
	Metadata struct {
		Name      string `yaml:"name"`
		Namespace string `yaml:"namespace"`
	} `yaml:"metadata"`
}
