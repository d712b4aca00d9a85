package operator

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/translate"
)

// Placeholders returns stand-ins for the provider's Deployments, for use when the input has none. The manager's
// Deployment comes first, followed by the Deployments that the resource names.
func (r *Resource) Placeholders(registry *translate.Registry) []Deployment {
	names := registry.Names(r.Provider)
	main := r.managerPlaceholder(registry, names)
	// The catalog does not say which releases ship the other Deployments. Assume that a release in which the manager
	// has a former name ships none.
	main.OneOfSeveral = len(names.Others) > 0 && slices.Index(names.Deployments, main.Workload.Name) == 0
	deployments := []Deployment{main}
	for _, name := range slices.Sorted(maps.Keys(r.Spec.AdditionalDeployments)) {
		if hasManagerName(name) || name == main.Workload.Name {
			continue
		}
		d := main
		if d.Workload.Name, d.OneOfSeveral = name, true; !slices.Contains(names.Deployments, name) {
			d.Manager, d.Workload.Containers, d.fromCatalog = -1, []translate.Container{{Name: "manager"}}, false
		}
		deployments = append(deployments, d)
	}
	return deployments
}

// managerPlaceholder returns the manifest that the pinned release ships, or
// else the newest. Where the catalog has none, the manager has no arguments.
func (r *Resource) managerPlaceholder(registry *translate.Registry, names translate.Names) Deployment {
	version := r.PinnedVersion()
	if versions := registry.Versions(r.Provider); version == "" && len(versions) > 0 {
		version = versions[len(versions)-1]
	}
	d := Deployment{Workload: translate.Workload{Containers: []translate.Container{{Name: names.Containers[0]}}}}
	if len(names.Deployments) > 0 {
		d.Workload.Name = names.Deployments[0]
	}
	req := translate.Request{Manager: translate.Manager{Provider: r.Provider}, Alone: true, Version: version}
	if release, _ := registry.Resolve(req); release != nil {
		if manifest := release.Manifest(); manifest != nil {
			d = Deployment{Workload: manifest.Manager.Workload, Manager: manifest.Manager.Container, fromCatalog: true}
		}
	}

	// With no image, spec.version says which release this is.
	manager := &d.Workload.Containers[d.Manager]
	d.Workload.Label, manager.Image = r.Provider, ""
	for _, c := range r.Spec.Deployment.Containers {
		// The name may have changed between releases. Without a version, accept any of its names.
		if r.PinnedVersion() == "" && slices.Contains(names.Containers, c.Name) {
			manager.Name = c.Name
		}
	}
	return d
}

// Request returns the request that checks the result of applying the resource to a Deployment.
func (r *Resource) Request(registry *translate.Registry, d Deployment, result Result) translate.Request {
	req := translate.Request{
		Manager: translate.Manager{Provider: r.Provider, Workload: result.Workload, Container: d.Manager},
		Alone:   d.Node == nil, Version: r.PinnedVersion(), Source: r.Spec.FetchConfig.Source(),
		Origins: result.Origins,
	}
	// A resource may give a provider any name. The image then identifies the provider.
	if len(registry.Versions(r.Provider)) == 0 {
		if manager, _, ok := registry.Recognize(result.Workload); ok {
			req.Manager.Provider = manager.Provider
		}
	}
	return req
}

// CheckBundled reports the arguments that the resource gives to the Deployments in which its components bundle other
// providers. Without the components, the releases of those providers are not known.
func (r *Resource) CheckBundled(registry *translate.Registry, deployments []string) (findings translate.Findings) {
	setsArgs := func(c Container) bool { return len(c.Args)+len(c.Command) > 0 }
	for _, name := range deployments {
		var fields []string
		custom := r.Spec.AdditionalDeployments[name]
		if custom.Manager != nil || slices.ContainsFunc(custom.Deployment.Containers, setsArgs) {
			fields = append(fields, additionalPath(name).field)
		}
		for i, p := range r.Spec.Patches {
			if p.Target.Name == name && strings.Contains(p.Patch, "args") {
				fields = append(fields, fmt.Sprintf("spec.patches[%d]", i))
			}
		}
		for i, patch := range r.Spec.ManifestPatches {
			if strings.Contains(patch, name) && strings.Contains(patch, "args") {
				fields = append(fields, fmt.Sprintf("spec.manifestPatches[%d]", i))
			}
		}
		for _, field := range fields {
			findings = append(findings, finding(translate.Warning, translate.CodeUnknownRelease, field, fmt.Sprintf(
				"is not checked, as only the components of %s say which release of %s they bundle; "+
					"check the components together with this resource",
				r.Provider, registry.Bundled(r.Provider, name))))
		}
	}
	return findings
}
