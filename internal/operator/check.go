package operator

import (
	"slices"

	"github.com/capiflags/capiflags/providerflags"
)

// Check judges the resource with no Deployment in sight.
func (r *Resource) Check(registry *providerflags.Registry, options providerflags.Options) providerflags.Findings {
	deployments := r.Placeholders(registry)
	findings := r.Validate(deployments)
	for _, d := range deployments {
		result := r.Apply(registry, d)
		findings = append(findings, result.Findings...)
		if d.Manager >= 0 {
			req := r.Fill(r.Request(registry, d, result), DefaultOthers)
			req.Options = options
			findings = append(findings, registry.Translate(req).Findings...)
		}
	}
	seen := map[providerflags.Finding]bool{}
	return slices.DeleteFunc(findings, func(f providerflags.Finding) bool {
		repeated := seen[f]
		seen[f] = true
		return repeated || f.Subject == providerflags.SubjectDeployment
	})
}
