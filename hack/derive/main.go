// Derive generates files from the kustomize installation: the chart's copies of the CRDs, RBAC and webhooks, and
// the JSON Schemas. Run it from the root of the checkout.
package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"strings"
	"testing/fstest"

	"sigs.k8s.io/yaml"
)

// These folders hold only derived files, so each run replaces them.
const (
	chartBaseDir = "config/chart/base"
	schemasDir   = "config/schemas"
)

const header = "# Copied from %s by `make generate`. DO NOT EDIT.\n"

// sources maps each folder that the chart copies to its name under chartBaseDir.
var sources = map[string]string{
	"config/crd/bases":   "crd",
	"config/rbac":        "rbac",
	"config/self-signed": "self-signed",
	"config/webhook":     "webhook",
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "derive:", err)
		os.Exit(1)
	}
}

func run() error {
	files, err := derive(os.DirFS("."))
	if err != nil {
		return err
	}
	for _, dir := range []string{chartBaseDir, schemasDir} {
		if err := os.RemoveAll(dir); err != nil {
			return err
		}
	}
	return os.CopyFS(".", files)
}

// derive returns the derived files.
func derive(root fs.FS) (fstest.MapFS, error) {
	files := fstest.MapFS{}
	for dir, part := range sources {
		entries, err := fs.ReadDir(root, dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.Name() == "kustomization.yaml" || path.Ext(entry.Name()) != ".yaml" {
				continue
			}
			source := path.Join(dir, entry.Name())
			content, err := fs.ReadFile(root, source)
			if err != nil {
				return nil, err
			}
			copied := append(fmt.Appendf(nil, header, source), content...)
			files[path.Join(chartBaseDir, part, entry.Name())] = &fstest.MapFile{Data: copied}
			if part == "crd" {
				if err := addSchemas(files, content); err != nil {
					return nil, fmt.Errorf("%s: %w", source, err)
				}
			}
		}
	}
	return files, nil
}

// schema is a JSON Schema, or a node of one.
type schema = map[string]any

// customResourceDefinition holds the fields of a CRD that its JSON Schema needs.
type customResourceDefinition struct {
	Spec struct {
		Group    string
		Names    struct{ Kind string }
		Versions []struct {
			Name   string
			Schema struct{ OpenAPIV3Schema schema }
		}
	}
}

// addSchemas adds a JSON Schema for each version of a CRD, with the file name that kubeconform expects. It declares
// draft 4, because CRD schemas use the keywords of that draft.
func addSchemas(files fstest.MapFS, crdYAML []byte) error {
	var crd customResourceDefinition
	if err := yaml.Unmarshal(crdYAML, &crd); err != nil {
		return err
	}
	kind := crd.Spec.Names.Kind
	for _, version := range crd.Spec.Versions {
		root := version.Schema.OpenAPIV3Schema
		toJSONSchema(root)
		root["$schema"] = "http://json-schema.org/draft-04/schema#"
		root["title"] = kind
		required, _ := root["required"].([]any)
		root["required"] = append([]any{"apiVersion", "kind", "metadata"}, required...)
		properties := child(root, "properties")
		properties["apiVersion"] = schema{"type": "string", "enum": []string{crd.Spec.Group + "/" + version.Name}}
		properties["kind"] = schema{"type": "string", "enum": []string{kind}}
		properties["metadata"] = metadataSchema()

		content, err := json.MarshalIndent(root, "", "  ")
		if err != nil {
			return err
		}
		name := fmt.Sprintf("%s_%s.json", strings.ToLower(kind), version.Name)
		files[path.Join(schemasDir, name)] = &fstest.MapFile{Data: append(content, '\n')}
	}
	return nil
}

func child(s schema, key string) schema {
	node, _ := s[key].(schema)
	return node
}

// toJSONSchema replaces the Kubernetes extensions in a schema. Like kubectl's strict validation, the result forbids
// unknown fields, so that an editor highlights a misspelled field.
func toJSONSchema(s schema) {
	if s == nil {
		return
	}
	for name := range child(s, "properties") {
		toJSONSchema(child(child(s, "properties"), name))
	}
	toJSONSchema(child(s, "items"))
	toJSONSchema(child(s, "additionalProperties"))

	open := s["x-kubernetes-preserve-unknown-fields"] == true
	switch {
	case open && s["type"] == nil:
		// A CRD has no way to say "any scalar", which is what a flag's value is.
		s["type"] = []string{"string", "number", "boolean"}
	case !open && s["properties"] != nil:
		s["additionalProperties"] = false
	}
	maps.DeleteFunc(s, func(key string, _ any) bool { return strings.HasPrefix(key, "x-kubernetes-") })
}

func metadataSchema() schema {
	text := schema{"type": "string"}
	textMap := schema{"type": "object", "additionalProperties": text}
	return schema{
		"type":       "object",
		"properties": schema{"name": text, "namespace": text, "labels": textMap, "annotations": textMap},
	}
}
