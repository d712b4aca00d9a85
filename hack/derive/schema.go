package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"strings"

	"sigs.k8s.io/yaml"
)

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

// addSchemas adds a JSON Schema for each version of a CRD, named as kubeconform
// expects. Draft 4 is the one whose keywords a CRD's schema shares.
func addSchemas(files map[string][]byte, crdYAML []byte) error {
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
		files[path.Join(schemasDir, name)] = append(content, '\n')
	}
	return nil
}

func child(s schema, key string) schema {
	node, _ := s[key].(schema)
	return node
}

// toJSONSchema replaces Kubernetes' extensions. It forbids unknown fields, as
// kubectl's strict validation does, so that an editor marks a misspelt one.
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
