package diff

import (
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// podPatches returns what a resource's patches do to a pod template, in a form
// in which layout does not count. It leaves out the arguments, which the plan has.
func podPatches(spec operator.Spec) string {
	patches := slices.Clone(spec.ManifestPatches)
	for _, p := range spec.Patches {
		patches = append(patches, p.Patch)
	}
	var changes strings.Builder
	for _, text := range patches {
		patch, _ := manifest.Parse("", []byte(text)) // The planner reports one that is malformed.
		for _, operation := range patch.Items() {
			if path := operation.Text("path"); strings.HasPrefix(path, "/spec/template") && !strings.Contains(path, "/args") {
				changes.WriteString(canonical(operation.Node))
			}
		}
		template := patch.Get("spec", "template")
		changes.WriteString(canonical(yamledit.Delete(template.Node, "spec", "containers")))
		for _, container := range template.Items("spec", "containers") {
			changes.WriteString(canonical(yamledit.Delete(yamledit.Delete(container.Node, "args"), "name")))
		}
	}
	return changes.String()
}
