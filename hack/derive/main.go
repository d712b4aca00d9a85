// Derive writes the files that follow from the kustomize install: the chart's
// copies of the CRDs, RBAC and webhooks, and the JSON Schemas. Run it from the
// root of the checkout.
package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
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
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
			return err
		}
		if err := os.WriteFile(name, content, 0o644); err != nil { //nolint:gosec // Source files are for all to read.
			return err
		}
	}
	return nil
}

// derive returns the content of each derived file by its path.
func derive(root fs.FS) (map[string][]byte, error) {
	files := map[string][]byte{}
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
			files[path.Join(chartBaseDir, part, entry.Name())] = append(fmt.Appendf(nil, header, source), content...)
			if part == "crd" {
				if err := addSchemas(files, content); err != nil {
					return nil, fmt.Errorf("%s: %w", source, err)
				}
			}
		}
	}
	return files, nil
}
