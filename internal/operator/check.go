package operator

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/providerflags"
)

// StandIns returns Deployments that stand in for the provider's own when none
// is in sight: its manager's first, and then those that the resource names.
// They have no arguments, so that only the resource's are judged.
func (p *Resource) StandIns(r *providerflags.Registry) []Deployment {
	names := r.Names(p.Provider)
	main := Deployment{Workload: providerflags.Workload{Label: p.Provider}}
	if len(names.Deployments) > 0 {
		main.Workload.Name = names.Deployments[0]
	}
	// The names may have changed between releases. Without a version, any will do.
	container := names.Containers[0]
	for _, c := range p.Spec.Deployment.Containers {
		if slices.Contains(names.Containers, c.Name) {
			container = c.Name
		}
	}
	pinned := providerflags.Request{Manager: providerflags.Manager{Provider: p.Provider}, Alone: true, Version: p.PinnedVersion()}
	if release, _ := r.Resolve(pinned); release != nil {
		deployment, name := release.ManagerNames()
		main.Workload.Name, container = cmp.Or(deployment, main.Workload.Name), cmp.Or(name, names.Containers[0])
	}
	main.Workload.Containers = []providerflags.Container{{Name: container}}

	deployments := []Deployment{main}
	for _, name := range slices.Sorted(maps.Keys(p.Spec.AdditionalDeployments)) {
		d := Deployment{Workload: main.Workload, Several: true}
		if d.Workload.Name = name; !slices.Contains(names.Deployments, name) {
			d.Manager, d.Workload.Containers = -1, []providerflags.Container{{Name: "manager"}}
		}
		if !getsSpec(name) {
			deployments = append(deployments, d)
		}
	}
	return deployments
}

// Request returns the request that judges a stand-in's outcome.
func (p *Resource) Request(r *providerflags.Registry, d Deployment, o Outcome) providerflags.Request {
	req := providerflags.Request{
		Manager: providerflags.Manager{Provider: p.Provider, Workload: o.Workload, Container: d.Manager},
		Alone:   d.Node == nil, Version: p.PinnedVersion(), Origins: o.Origins,
	}
	// A resource may name a provider freely, and then its image tells which it is.
	if len(r.Versions(p.Provider)) == 0 {
		if found := r.Assign([]providerflags.Workload{o.Workload}, nil).Managers; len(found) > 0 {
			req.Manager.Provider = found[0].Provider
		}
	}
	return req
}

// Check judges the resource with no Deployment in sight.
func (p *Resource) Check(r *providerflags.Registry, options providerflags.Options) providerflags.Findings {
	deployments := p.StandIns(r)
	findings := p.CheckAgainst(deployments)
	for _, d := range deployments {
		outcome := p.Apply(r, d)
		findings = append(findings, outcome.Findings...)
		if d.Manager >= 0 {
			req := p.Request(r, d, outcome)
			req.Options = options
			findings = append(findings, r.Translate(req).Findings...)
		}
	}
	seen := map[providerflags.Finding]bool{}
	return slices.DeleteFunc(findings, func(f providerflags.Finding) bool {
		repeated := seen[f]
		seen[f] = true
		return repeated
	})
}

// CheckAgainst returns the resource's own problems, and its parts that the
// operator applies to none of these Deployments.
func (p *Resource) CheckAgainst(deployments []Deployment) providerflags.Findings {
	findings := slices.Clone(p.Problems)
	ignored := func(field, why string) {
		findings = append(findings, finding(providerflags.Warning, providerflags.CodeIgnoredField, field, "the operator silently ignores this, since "+why))
	}
	if version := p.PinnedVersion(); version != "" {
		if _, ok := providerflags.ImageVersion("image:" + version); !ok && version != "latest" {
			findings = append(findings, finding(providerflags.Error, providerflags.CodeInvalidField, "spec.version",
				fmt.Sprintf("%.100q is no version; write all three numbers, such as v1.16.1", version)))
		}
	}
	if record := p.Expanded; record != nil && strings.TrimPrefix(record.Release, "v") != strings.TrimPrefix(p.Spec.Version, "v") {
		findings = append(findings, finding(providerflags.Warning, providerflags.CodeCaution, "spec.version", fmt.Sprintf(
			"the worker flags were written for %.100q, and this release may have others; run `capiflags expand` again", record.Release)))
	}
	used := map[string]bool{}
	for _, d := range deployments {
		_, at := p.customization(d)
		used[at.field] = true
	}
	if !used["spec"] && (p.Spec.Manager != nil || len(p.Spec.Deployment.Containers) > 0) {
		ignored("spec.manager", "of several Deployments it tunes only those named ca*-controller-manager; use spec.additionalDeployments")
	}
	for _, name := range slices.Sorted(maps.Keys(p.Spec.AdditionalDeployments)) {
		switch field := providerflags.Field("spec.additionalDeployments", name); {
		case used[field]:
		case getsSpec(name) || len(deployments) == 1 && deployments[0].Workload.Name == name:
			ignored(field, "this Deployment gets spec.manager and spec.deployment instead; move the settings there")
		default:
			ignored(field, "the provider has no Deployment of this name; correct it")
		}
	}
	return findings
}
