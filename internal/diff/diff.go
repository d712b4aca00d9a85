// Package diff says what changes for each provider between two states of a
// repository: its version, the values that it runs with, and its findings.
package diff

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/providerflags"
)

// Report is the difference between two states.
type Report struct {
	// Providers are those that change, sorted by cluster, name and namespace.
	Providers []Provider `json:"providers"`
	// Findings are the errors and warnings that the old state did not have.
	Findings []input.Finding `json:"findings"`
}

// Rejected reports whether the new state brings an error.
func (r *Report) Rejected() bool {
	return slices.ContainsFunc(r.Findings, func(f input.Finding) bool { return f.Severity == providerflags.Error })
}

// Compare judges the clusters of two states.
func Compare(before, after *input.Repository) *Report {
	report := &Report{Providers: []Provider{}, Findings: []input.Finding{}}
	report.addNew(before.Findings, after.Findings)
	found := false
	// A folder that is renamed renames its cluster, which is then known by its providers.
	for _, clusters := range pair(planAll(before), planAll(after), (*cluster).name, (*cluster).providers) {
		old, next := cmp.Or(clusters.before, &cluster{}), cmp.Or(clusters.after, &cluster{})
		for _, both := range pair(old.installations, next.installations, (*installation).identity, (*installation).namespaced, (*installation).provider) {
			provider, changed := compare(both.before, both.after)
			if len(before.Clusters) > 1 || len(after.Clusters) > 1 {
				provider.Cluster = cmp.Or(clusters.after, old).name()
			}
			if found = true; changed {
				report.Providers = append(report.Providers, provider)
			}
		}
		report.addNew(old.place(nil), next.place(planner.Introduced(old.plan, next.plan)))
	}
	if !found {
		report.addNew(nil, slices.DeleteFunc(after.Plan().Findings, func(f input.Finding) bool { return f.Code != providerflags.CodeNothingFound }))
	}
	slices.SortStableFunc(report.Providers, func(a, b Provider) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.Namespace, b.Namespace))
	})
	slices.SortStableFunc(report.Findings, func(a, b input.Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return report
}

// addNew adds the errors and warnings of after that are not in before, wherever they stood there.
func (r *Report) addNew(before, after []input.Finding) {
	for _, f := range after {
		existed := func(old input.Finding) bool { return old.Finding == f.Finding && old.Object == f.Object }
		if f.Severity != providerflags.Note && !slices.ContainsFunc(before, existed) && !slices.Contains(r.Findings, f) {
			r.Findings = append(r.Findings, f)
		}
	}
}

// cluster is one cluster in one state. Its zero value stands for one that the state lacks.
type cluster struct {
	set           *input.Set
	plan          planner.Result
	installations []*installation
}

func planAll(repository *input.Repository) (clusters []*cluster) {
	for _, set := range repository.Clusters {
		plan := planner.Plan(set.Input)
		clusters = append(clusters, &cluster{set, plan, installationsOf(set, plan)})
	}
	return clusters
}

func (c *cluster) name() string { return c.set.Name }

func (c *cluster) providers() string {
	var names []string
	for _, i := range c.installations {
		names = append(names, i.namespaced())
	}
	slices.Sort(names)
	return strings.Join(names, ",")
}

// place returns some findings of the plan, with those on how the files are written.
func (c *cluster) place(findings []planner.Finding) []input.Finding {
	if c.set == nil {
		return nil
	}
	return c.set.Place(planner.Result{Workloads: c.plan.Workloads, Findings: findings}).Findings
}
