package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// pairResources applies the provider resources to a namespace's Deployments, as the operator would.
func (p *planner) pairResources(namespace string, deployments []*deployment) {
	registry := p.registries.In(namespace)
	resources := p.resources.candidates(namespace, deployments, registry.Providers, func(r *resource) bool {
		return r.InValues || r.NoOperator || r.applied && (r.Namespace != "" || r.conflicts)
	})
	if len(resources) == 0 {
		return
	}
	byProvider, byName := map[string][]*deployment{}, map[string][]*deployment{}
	for _, d := range deployments {
		byName[d.Workload.Name] = append(byName[d.Workload.Name], d)
		byProvider[d.Workload.Label] = append(byProvider[d.Workload.Label], d)
		if d.manager != nil && d.manager.Provider != d.Workload.Label {
			byProvider[d.manager.Provider] = append(byProvider[d.manager.Provider], d)
		}
	}
	for _, r := range resources {
		own := slices.Clone(byProvider[r.Provider])
		if len(own) == 0 {
			continue
		}
		for _, d := range own {
			d.source = r.Spec.FetchConfig.Source()
		}
		if p.in.Policy.Live || p.in.Policy.SeparateResources {
			if i := slices.IndexFunc(own, func(d *deployment) bool { return d.manager != nil }); i >= 0 {
				r.installed, own[i].installer = own[i], r
			}
			continue
		}
		// Raw manifests do not label everything that ships with the provider.
		others := slices.AppendSeq(registry.Names(r.Provider).Others, maps.Keys(r.Spec.AdditionalDeployments))
		for _, name := range others {
			for _, d := range byName[name] {
				if d.manager == nil && !slices.Contains(own, d) {
					own = append(own, d)
				}
			}
		}
		p.applyResource(registry, r, own)
	}
}

func (p *planner) applyResource(registry *translate.Registry, r *resource, deployments []*deployment) {
	r.applied = true
	var manifests []operator.Deployment
	for _, d := range deployments {
		if r.conflicts = d.resource != nil; r.conflicts {
			p.reportOn(r, findingf(translate.Error, translate.CodeConflict, "metadata.name",
				"the %s already governs the %s; keep one of them", d.resource.ref, d.ref))
			return
		}
		manifest := operator.Deployment{
			Workload: d.workload, Manager: -1, Node: d.Manifest, OneOfSeveral: len(deployments) > 1,
			Bundled: registry.Bundled(r.Provider, d.Workload.Name) != "",
		}
		if d.manager != nil {
			manifest.Manager = d.manager.Container
		}
		d.customized = r.Apply(registry, manifest)
		d.resource, d.workload = r, d.customized.Workload
		p.reportOn(r, d.customized.Findings...)
		// With a selector, spec.version only names a ConfigMap.
		if d.manager != nil && r.Spec.FetchConfig.Selector == nil {
			p.compareVersions(r, d)
		}
		manifests = append(manifests, manifest)
	}
	p.reportOn(r, r.Validate(manifests)...)
}

func (p *planner) reportOnTuning(t *tuning, f translate.Finding) {
	p.report(t.ref, translate.Plan{Provider: t.Spec.Provider}, f)
}

func (p *planner) reportOn(r *resource, findings ...translate.Finding) {
	p.report(r.ref, translate.Plan{Provider: r.Provider, Version: r.PinnedVersion()}, findings...)
}

// compareVersions warns when the components in the input are not those of the pinned release.
func (p *planner) compareVersions(r *resource, d *deployment) {
	image := d.workload.Containers[d.manager.Container].Image
	running, isVersion := imageref.TagVersion(image)
	pinned, isPinned := imageref.Version(r.PinnedVersion())
	overridden := image != d.Workload.Containers[d.manager.Container].Image
	if isVersion && isPinned && !overridden && !strings.HasPrefix(running+"-", pinned+"-") {
		p.reportOn(r, findingf(translate.Warning, translate.CodeOverridden, "spec.version",
			"the Deployment runs %s, which is judged instead; to judge %s, pass its components or use check --to",
			text.Quote(running), text.Quote(pinned)))
	}
}
