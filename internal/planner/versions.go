package planner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

// checkVersions collects the input's set of versions. With [Policy.JudgeVersions], it also checks that set, the move
// that the input describes, and what each installation needs.
func (p *planner) checkVersions() {
	from, to := Versions{Operator: p.in.Operator}, Versions{Operator: p.in.Operator}
	targets := p.installationTargets()
	for _, t := range targets {
		m := p.memberOf(t)
		old := m
		old.Version = p.installedVersion(t, m.Version)
		if version, upgrading := p.in.To[m.Provider]; upgrading {
			m.Version = version
		}
		from.Members, to.Members = append(from.Members, old), append(to.Members, m)
	}
	p.result.Versions = to
	if !p.in.Policy.JudgeVersions {
		return
	}
	for _, misfit := range slices.Concat(Fit(p.in.Registry, to), Move(p.in.Registry, from, to)) {
		p.reportOnMember(to.Members[misfit.Member], misfit.Finding)
	}
	for i, m := range to.Members {
		p.reportOnMember(m, p.checkImages(targets[i], m)...)
		if r := p.resourceOf(targets[i]); r != nil && m.Via == ViaOperator {
			required := p.in.Registry.Needs(m.Provider, m.Version).Variables
			p.reportOnMember(m, r.CheckRequired(m.release(), required, !m.OwnComponents)...)
		}
	}
	for _, r := range p.resources.all {
		if r.via() == ViaOperator {
			m := Member{Provider: r.Provider, Version: r.PinnedVersion(), Object: r.ref}
			p.reportOnMember(m, r.CheckSource(p.in.Registry.Operators())...)
		}
	}
}

// reportOnMember lists findings on a member's object. Admission only warns of them, because the objects of a commit
// arrive one by one.
func (p *planner) reportOnMember(m Member, findings ...translate.Finding) {
	for _, f := range findings {
		if p.admitting && f.Severity == translate.Error {
			f.Severity = translate.Warning
		}
		p.report(m.Object, translate.Plan{Provider: m.Provider, Version: m.Version}, f)
	}
}

func (p *planner) resourceOf(t *Target) *resource {
	if t.Resource < 0 {
		return nil
	}
	return p.resources.all[t.Resource]
}

func (r *resource) via() Via {
	switch {
	case r.Upgrades:
		return ViaClusterctlUpgrade
	case r.ByClusterctl:
		return ViaClusterctlInit
	case r.NoOperator:
		return ViaManifests
	}
	return ViaOperator
}

// memberOf describes an installation at the version that the input states.
func (p *planner) memberOf(t *Target) Member {
	m := Member{Provider: t.Plan.Provider, Version: p.statedVersion(t), Object: t.Object, Field: "spec.version"}
	if r := p.resourceOf(t); r != nil {
		m.Object, m.Via = r.ref, r.via()
		fetch := r.Spec.FetchConfig
		m.OwnComponents = fetch != operator.FetchConfig{} && !p.in.Registry.IsUpstream(m.Provider, fetch.Source())
		// The operator goes by spec.version, whatever image runs.
		if pinned, ok := imageref.Version(r.PinnedVersion()); ok {
			m.Version = pinned
		}
	} else if t.HasDeployment() {
		m.Field = imageField(t.Request.Manager.Container)
	}
	m.warnOnly = p.warnOnly(m.Object)
	return m
}

// statedVersion returns a target's own version, which its plan does not have if [Input.To] names the provider.
func (p *planner) statedVersion(t *Target) string {
	if _, upgrading := p.in.To[t.Plan.Provider]; upgrading {
		return t.Registry.Translate(t.Request).Version
	}
	return t.Plan.Version
}

// installedVersion returns the version from which an installation moves. In a cluster, the operator may not have
// applied the version that a resource states.
func (p *planner) installedVersion(t *Target, stated string) string {
	r := p.resourceOf(t)
	if r == nil || !p.in.Policy.Live {
		return stated
	}
	previous := cmp.Or(r.Previous, r.Resource.Resource)
	// An image that the resource chooses does not show which release the operator installed.
	if d := r.installed; d != nil && !previous.MayReplaceImage(d.workload.Containers[d.manager.Container].Name) {
		if running, ok := imageref.TagVersion(d.workload.Containers[d.manager.Container].Image); ok {
			return running
		}
	}
	return imageref.WithV(previous.PinnedVersion())
}

func imageField(container int) string {
	return fmt.Sprintf("spec.template.spec.containers[%d].image", container)
}

// checkImages warns of the containers whose images can no longer be pulled.
func (p *planner) checkImages(t *Target, m Member) (findings []translate.Finding) {
	r, containers := p.resourceOf(t), t.Request.Manager.Workload.Containers
	_, upgrading := p.in.To[m.Provider]
	switch {
	case r != nil && r.installed != nil && !upgrading:
		containers = r.installed.workload.Containers
	case t.HasDeployment() && !upgrading:
	case m.OwnComponents || r == nil && !t.HasDeployment():
		return nil
	case upgrading:
		release, err := p.in.Registry.Release(m.Provider, m.Version)
		if err != nil || release.Manifest() == nil {
			return nil
		}
		containers = release.Manifest().Manager.Workload.Containers
	}
	for i, c := range containers {
		repository, _ := imageref.Split(c.Image)
		replacement, field := p.in.Registry.Replacement(repository), m.Field
		if replacement == "" || r != nil && r.MayReplaceImage(c.Name) {
			continue
		}
		if r == nil && !upgrading {
			field = imageField(i)
		}
		findings = append(findings, findingf(translate.Warning, translate.CodeGoneImage, field,
			"the image %s is reported to be gone from its registry, so a new pod may not start; "+
				"replace it with %s, or use a release without it", repository, replacement))
	}
	return findings
}
