package framework

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const (
	operatorGroup   = "operator.cluster.x-k8s.io"
	operatorVersion = "v1alpha2"
)

var operatorKinds = []string{
	"AddonProvider", "BootstrapProvider", "ControlPlaneProvider", "CoreProvider",
	"InfrastructureProvider", "IPAMProvider", "RuntimeExtensionProvider",
}

const schemalessCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s}
spec:
  group: %[1]s
  names: {kind: %[4]s, plural: %[3]s}
  scope: Namespaced
  versions:
  - name: %[2]s
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`

// InstallOperatorCRDs applies the Cluster API operator's seven kinds: the real
// CRDs where CAPIFLAGS_CORPUS is set, otherwise CRDs without a schema. The operator
// itself does not run.
func (c *Cluster) InstallOperatorCRDs(ctx context.Context) error {
	corpus := os.Getenv("CAPIFLAGS_CORPUS")
	if corpus == "" {
		return c.InstallSchemalessCRDs(ctx, operatorGroup, operatorVersion, operatorKinds...)
	}
	crds, err := decodeFiles(filepath.Join(corpus, "operator-crds@*.yaml"))
	if err != nil {
		return err
	}
	for _, crd := range crds {
		// The conversion webhook is part of the operator.
		unstructured.RemoveNestedField(crd.Object, "spec", "conversion")
	}
	return c.applyAll(ctx, crds)
}

// InstallSchemalessCRDs adds namespaced kinds that take any content, as
// stand-ins for another project's kinds. A plural is the kind with an s.
func (c *Cluster) InstallSchemalessCRDs(ctx context.Context, group, version string, kinds ...string) error {
	documents := make([]string, len(kinds))
	for i, kind := range kinds {
		documents[i] = fmt.Sprintf(schemalessCRD, group, version, strings.ToLower(kind)+"s", kind)
	}
	crds, err := Decode(strings.Join(documents, "---"))
	if err != nil {
		return err
	}
	return c.applyAll(ctx, crds)
}

func decodeFiles(pattern string) ([]*unstructured.Unstructured, error) {
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s", pattern)
	}
	var all []*unstructured.Unstructured
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		objects, err := Decode(string(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, objects...)
	}
	return all, nil
}
