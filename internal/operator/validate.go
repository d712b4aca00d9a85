package operator

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// Validate returns the resource's own problems, and its parts that the
// operator applies to none of these Deployments.
func (r *Resource) Validate(deployments []Deployment) translate.Findings {
	return r.withRefusals(slices.Concat(r.Problems, r.checkVersion(), r.checkVariables(), r.unusedParts(deployments)))
}

func (r *Resource) checkVersion() (findings translate.Findings) {
	// Turtles can turn "latest" into a version, but the operator's preflight check refuses it.
	if version := r.PinnedVersion(); version != "" && (version != "latest" || !r.isTurtles) {
		if _, ok := imageref.Version(version); !ok {
			findings = append(findings, finding(translate.Error, translate.CodeInvalidField, "spec.version",
				text.Quote(version)+" is no version; write all three numbers, such as v1.16.1, or remove the field"))
		}
	}
	if record := r.Expanded; record != nil &&
		strings.TrimPrefix(record.Release, "v") != strings.TrimPrefix(r.Spec.Version, "v") {
		findings = append(findings, finding(translate.Warning, translate.CodeCaution, "spec.version", fmt.Sprintf(
			"the worker flags were written for %s, and this release may have others; run `capiflags expand` again",
			text.Quote(record.Release))))
	}
	return findings
}

func (r *Resource) unusedParts(deployments []Deployment) (findings translate.Findings) {
	used := map[string]bool{}
	for _, d := range deployments {
		_, at := r.customization(d)
		used[at.field] = true
	}
	const missesManager = "of several Deployments the operator tunes only ca*-controller-manager; " +
		"use spec.additionalDeployments"
	if !used["spec"] && r.Spec.Manager != nil {
		findings = append(findings, ignoredField("spec.manager", missesManager))
	}
	if !used["spec"] && len(r.Spec.Deployment.Containers) > 0 {
		findings = append(findings, ignoredField("spec.deployment", missesManager))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Spec.AdditionalDeployments)) {
		switch field := additionalPath(name).field; {
		case used[field]:
		case hasManagerName(name) || len(deployments) > 0 && deployments[0].Workload.Name == name:
			findings = append(findings, ignoredField(field,
				"the operator gives this Deployment spec.manager and spec.deployment instead; move the settings there"))
		default:
			findings = append(findings, ignoredField(field,
				"the operator ignores this, as the provider has no Deployment of this name; correct it"))
		}
	}
	return findings
}
