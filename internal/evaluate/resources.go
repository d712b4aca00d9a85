package evaluate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/providerflags"
)

// applyResources does to a namespace's Deployments what the operator would.
func (e *evaluation) applyResources(namespace string, jobs []*job) {
	resources := e.resources.visibleIn(namespace)
	if len(resources) == 0 {
		return
	}
	byProvider, byName := map[string][]*job{}, map[string][]*job{}
	for _, j := range jobs {
		byName[j.workload.Name] = append(byName[j.workload.Name], j)
		byProvider[j.workload.Label] = append(byProvider[j.workload.Label], j)
		if j.manager != nil && j.manager.Provider != j.workload.Label {
			byProvider[j.manager.Provider] = append(byProvider[j.manager.Provider], j)
		}
	}
	registry := e.registry(namespace)
	for _, r := range resources {
		if r.inValues || r.applied && r.namespace != "" {
			continue
		}
		own := slices.Clone(byProvider[r.Provider])
		if len(own) == 0 {
			continue
		}
		// Raw manifests do not label everything that ships with the provider.
		for _, name := range slices.AppendSeq(registry.Names(r.Provider).Others, maps.Keys(r.Spec.AdditionalDeployments)) {
			for _, j := range byName[name] {
				if j.manager == nil && !slices.Contains(own, j) {
					own = append(own, j)
				}
			}
		}
		e.applyResource(registry, r, own)
	}
}

func (e *evaluation) applyResource(registry *providerflags.Registry, r *resource, jobs []*job) {
	r.applied = true
	var deployments []operator.Deployment
	for _, j := range jobs {
		if j.resource != nil {
			e.add(r.source, resourceFinding(providerflags.Error, providerflags.CodeConflict, "metadata.name", fmt.Sprintf(
				"%s already governs %s; keep one of them", j.resource.ref(), j.deployment.ref())))
			return
		}
		d := operator.Deployment{Workload: j.workload, Manager: -1, Node: j.deployment.Node, Several: len(jobs) > 1}
		if j.manager != nil {
			d.Manager = j.manager.Container
		}
		outcome := r.Apply(registry, d)
		j.resource, j.workload, j.origins = r, outcome.Workload, outcome.Origins
		e.add(r.source, outcome.Findings...)
		if j.manager != nil {
			e.compareVersions(r, j)
		}
		deployments = append(deployments, d)
	}
	e.add(r.source, r.CheckAgainst(deployments)...)
}

func (e *evaluation) compareVersions(r *resource, j *job) {
	image := j.workload.Containers[j.manager.Container].Image
	running, isVersion := providerflags.ImageVersion(image)
	pinned, isPinned := providerflags.ImageVersion("image:" + r.PinnedVersion())
	overridden := image != j.deployment.workload.Containers[j.manager.Container].Image
	if isVersion && isPinned && !overridden && !strings.HasPrefix(running+"-", pinned+"-") {
		e.add(r.source, resourceFinding(providerflags.Warning, providerflags.CodeOverridden, "spec.version", fmt.Sprintf(
			"the Deployment's image is %.100q, and that is the release judged here; to judge %.100q, pass its components or use check --to", running, pinned)))
	}
}

func resourceFinding(severity providerflags.Severity, code providerflags.Code, field, message string) providerflags.Finding {
	return providerflags.Finding{Severity: severity, Code: code, Subject: providerflags.SubjectResource, Field: field, Message: message}
}
