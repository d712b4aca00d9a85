package providerflags

import (
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// Manifest is the manager's Deployment as a release's components ship it.
type Manifest struct {
	// Namespace is where it goes unless the installer names another.
	Namespace string
	// Manager can stand in as a [Request]'s, with [Options.Placeholders]: its
	// arguments keep their ${VAR:=default}, and its image is tagged with the
	// release's version. The image's repository is the one in the provider's
	// source tree, which may be a staging name.
	Manager Manager
}

// Manifest returns a copy of the release's own manifest, or nil if the catalog
// has none. A flag set's release has that of the catalog's release at or below it.
func (r *Release) Manifest() *Manifest {
	shipped := r.catalogManifest()
	if shipped == nil {
		return nil
	}
	workload := Workload{Name: shipped.Deployment, Label: r.Provider, Replicas: shipped.Replicas}
	for _, c := range shipped.Containers {
		workload.Containers = append(workload.Containers, Container{
			Name: c.Name, Image: c.Image, Command: slices.Clone(c.Command), Args: slices.Clone(c.Args),
			Ports: slices.Clone(c.Ports), ProbePorts: slices.Clone(c.ProbePorts),
		})
	}
	workload.Containers[shipped.Manager].Image += ":" + r.Version
	return &Manifest{Namespace: shipped.Namespace, Manager: Manager{Provider: r.Provider, Workload: workload, Container: shipped.Manager}}
}

func (r *Release) catalogManifest() *catalog.Manifest {
	if r.entry.manifests == nil {
		return nil
	}
	// Load and the tests have read every file, so this does not fail.
	manifests, _ := r.entry.manifests()
	return manifests.At(r.basis)
}

// ShippedGate returns the value that the release's own manifest gives a gate,
// with variables at their defaults. If the manifest leaves the gate alone, ok
// is false and the gate's own default holds.
func (r *Release) ShippedGate(name string) (on, ok bool) {
	shipped := r.catalogManifest()
	if shipped == nil {
		return false, false
	}
	for _, arg := range shipped.Containers[shipped.Manager].Args {
		list, isGates := strings.CutPrefix(arg, "--feature-gates=")
		if !isGates {
			continue
		}
		list, _ = cmdline.Variables{Placeholders: true}.AtDefaults(list)
		for entry := range strings.SplitSeq(list, ",") {
			gate, value, _ := strings.Cut(entry, "=")
			if parsed, err := strconv.ParseBool(value); err == nil && strings.TrimSpace(gate) == name {
				on, ok = parsed, true
			}
		}
	}
	return on, ok
}
