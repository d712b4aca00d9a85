package kustomize

import (
	"slices"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// edited returns a kustomization as Flux and Argo CD rewrite it before they build. Their settings replace its scalars,
// add to its lists and mappings, and change its entries of images by name. A further layer would differ: it would
// add a second prefix, and would see the images under their new names.
func edited(k, settings manifest.Document) manifest.Document {
	result := manifest.Merge(k, settings).Node
	for key, value := range settings.Entries() {
		if value.Items() == nil && k.Items(key) == nil {
			continue
		}
		entries := slices.Clone(yamledit.Items(k.Node, key))
		for _, entry := range value.Items() {
			isNamesake := func(own manifest.Document) bool { return own.Text("name") == entry.Text("name") }
			i := slices.IndexFunc(k.Items(key), isNamesake)
			if i < 0 || key != "images" && key != "replicas" {
				entries = append(entries, entry.Node)
				continue
			}
			// The tag and the digest both select the version, so either replaces both.
			if entry.Pick("newTag", "digest").Exists() {
				entries[i] = yamledit.Delete(yamledit.Delete(entries[i], "newTag"), "digest")
			}
			entries[i] = manifest.Merge(manifest.Document{Node: entries[i]}, entry).Node
		}
		result = yamledit.Set(result, yamledit.Append(nil, entries...), key)
	}
	return manifest.Assemble(result, settings, k)
}
