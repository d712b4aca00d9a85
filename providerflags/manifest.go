package providerflags

import (
	"cmp"
	"maps"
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

func (r *Release) catalogManifest() *catalog.Manifest { return timelineAt(r.entry.manifests, r.basis) }

// ShippedGate returns the value that the release's own manifest gives a gate,
// with variables at their defaults. If the manifest leaves the gate alone, ok
// is false and the gate's own default holds.
func (r *Release) ShippedGate(name string) (on, ok bool) {
	for _, token := range r.shippedTokens() {
		list, isGates := strings.CutPrefix(token, cmdline.GatesPrefix)
		if !isGates {
			continue
		}
		for _, gate := range cmdline.SplitGates(atDefaults(list)) {
			if value, err := strconv.ParseBool(gate.Value); err == nil && gate.Name == name {
				on, ok = value, true
			}
		}
	}
	return on, ok
}

// shippedTokens returns the manager's command and args in the release's own manifest.
func (r *Release) shippedTokens() []string {
	shipped := r.catalogManifest()
	if shipped == nil {
		return nil
	}
	manager := shipped.Containers[shipped.Manager]
	return slices.Concat(manager.Command, manager.Args)
}

// atDefaults fills in a manifest's variables, unless one has no default.
func atDefaults(value string) string {
	if filled, known := (cmdline.Variables{Placeholders: true}).AtDefaults(value); known {
		return filled
	}
	return value
}

// Shipped returns the value with which the release's own manifest passes a
// flag as --name=value, if it does. Variables are at their defaults, and the
// list of feature gates is left empty.
func (r *Release) Shipped(name string) (value string, ok bool) {
	value, ok = r.shipped[name]
	return value, ok
}

func (r *Release) shippedValues() map[string]string {
	values := map[string]string{}
	for _, token := range r.shippedTokens() {
		name, value, hasValue := strings.Cut(token, "=")
		if name, isFlag := strings.CutPrefix(name, "--"); isFlag && hasValue {
			if name == cmdline.GatesFlag {
				value = ""
			}
			values[name] = atDefaults(value)
		}
	}
	for _, stated := range r.entry.own.Shipped {
		if stated.Versions.Contains(r.basis) {
			maps.Copy(values, stated.Flags)
		}
	}
	return values
}

// ManagerNames returns what the release's own manifest calls the manager's
// Deployment and container. If either is empty, take the first of [Names].
func (r *Release) ManagerNames() (deployment, container string) {
	if shipped := r.catalogManifest(); shipped != nil {
		deployment, container = shipped.Deployment, shipped.Containers[shipped.Manager].Name
	}
	for _, stated := range r.entry.own.Shipped {
		if stated.Versions.Contains(r.basis) {
			deployment, container = cmp.Or(stated.Deployment, deployment), cmp.Or(stated.Container, container)
		}
	}
	return deployment, container
}

// ShipsArguments reports whether the release's own manifest is known to give
// the manager any args.
func (r *Release) ShipsArguments() bool {
	shipped := r.catalogManifest()
	return len(r.shipped) > 0 && (shipped == nil || len(shipped.Containers[shipped.Manager].Args) > 0)
}
