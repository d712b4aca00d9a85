package operator

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capiflags/capiflags/providerflags"
)

// Placeholders returns Deployments that take the place of the provider's own
// when none is in sight: its manager's first, and then those that the resource names.
func (r *Resource) Placeholders(registry *providerflags.Registry) []Deployment {
	names := registry.Names(r.Provider)
	main := r.managerPlaceholder(registry, names)
	// The catalog does not say which releases ship the others, so a manager with a former name counts as alone.
	main.OneOfSeveral = len(names.Others) > 0 && slices.Index(names.Deployments, main.Workload.Name) == 0
	deployments := []Deployment{main}
	for _, name := range slices.Sorted(maps.Keys(r.Spec.AdditionalDeployments)) {
		if hasManagerName(name) || name == main.Workload.Name {
			continue
		}
		d := main
		if d.Workload.Name, d.OneOfSeveral = name, true; !slices.Contains(names.Deployments, name) {
			d.Manager, d.Workload.Containers, d.fromCatalog = -1, []providerflags.Container{{Name: "manager"}}, false
		}
		deployments = append(deployments, d)
	}
	return deployments
}

// managerPlaceholder returns the manifest that the pinned release ships, or
// else the newest. Where the catalog has none, the manager has no arguments.
func (r *Resource) managerPlaceholder(registry *providerflags.Registry, names providerflags.Names) Deployment {
	version := r.PinnedVersion()
	if versions := registry.Versions(r.Provider); version == "" && len(versions) > 0 {
		version = versions[len(versions)-1]
	}
	d := Deployment{Workload: providerflags.Workload{Containers: []providerflags.Container{{Name: names.Containers[0]}}}}
	if len(names.Deployments) > 0 {
		d.Workload.Name = names.Deployments[0]
	}
	if release, _ := registry.Resolve(providerflags.Request{Manager: providerflags.Manager{Provider: r.Provider}, Alone: true, Version: version}); release != nil {
		if manifest := release.Manifest(); manifest != nil {
			d = Deployment{Workload: manifest.Manager.Workload, Manager: manifest.Manager.Container, fromCatalog: true}
		} else {
			deployment, container := release.ManagerNames()
			d.Workload.Name, d.Workload.Containers[0].Name = cmp.Or(deployment, d.Workload.Name), cmp.Or(container, names.Containers[0])
		}
	}

	// With no image, spec.version says which release this is.
	manager := &d.Workload.Containers[d.Manager]
	d.Workload.Label, manager.Image = r.Provider, ""
	for _, c := range r.Spec.Deployment.Containers {
		// The name may have changed between releases. Without a version, any will do.
		if r.PinnedVersion() == "" && slices.Contains(names.Containers, c.Name) {
			manager.Name = c.Name
		}
	}
	return d
}

// Request returns the request that judges the result of applying the resource to a Deployment.
func (r *Resource) Request(registry *providerflags.Registry, d Deployment, result Result) providerflags.Request {
	req := providerflags.Request{
		Manager: providerflags.Manager{Provider: r.Provider, Workload: result.Workload, Container: d.Manager},
		Alone:   d.Node == nil, Version: r.PinnedVersion(), Source: r.Spec.FetchConfig.Source(), Origins: result.Origins,
	}
	// A resource may name a provider freely, and then its image tells which it is.
	if len(registry.Versions(r.Provider)) == 0 {
		if found := registry.Assign([]providerflags.Workload{result.Workload}, nil).Managers; len(found) > 0 {
			req.Manager.Provider = found[0].Provider
		}
	}
	return req
}
