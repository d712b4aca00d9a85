// Package diff reports what changes for each provider between two states of a
// repository: its version, the values that it runs with, and its findings.
package diff

import (
	"cmp"
	"slices"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

// Report is the difference between two states.
type Report struct {
	// Providers are those that change, sorted by cluster, name and namespace.
	Providers []Provider `json:"providers"`
	// Findings are the errors and warnings that the old state did not have.
	Findings []input.Finding `json:"findings"`
	// Unchecked has a finding for each source or provider that changed and could not be judged, in either state.
	Unchecked []input.Finding `json:"unchecked"`
}

// Incomplete reports whether something changed that could not be judged, and is not accepted.
func (r *Report) Incomplete() bool {
	return slices.ContainsFunc(r.Unchecked, func(f input.Finding) bool { return !f.Accepted })
}

// Rejected reports whether the new state introduces an error.
func (r *Report) Rejected() bool {
	return slices.ContainsFunc(r.Findings, func(f input.Finding) bool { return f.Severity == translate.Error })
}

// Compare plans the clusters of two states, and reports their differences.
func Compare(before, after *input.Repository) *Report {
	report := &Report{Providers: []Provider{}, Findings: []input.Finding{}, Unchecked: changedSources(before, after)}
	hasProviders, manyClusters := false, len(before.Clusters) > 1 || len(after.Clusters) > 1
	for _, clusters := range trace(planAll(before), planAll(after)) {
		old, next := cmp.Or(clusters.before, &cluster{}), cmp.Or(clusters.after, &cluster{})
		for _, both := range pair(old.installations, next.installations, installationKeys...) {
			hasProviders = true
			provider, changed := compare(both.before, both.after)
			if manyClusters {
				provider.Cluster = clusters.name()
			}
			if changed {
				report.Providers = append(report.Providers, provider)
				report.addUnchecked(after, next.about(both.after))
			}
		}
		if clusters.after != nil {
			report.addNew(next.place(nil), next.place(planner.Moved(next.set.Registry, old.plan, next.plan)))
		}
		for _, origin := range clusters.origins {
			report.addNew(origin.place(nil), next.place(planner.Introduced(origin.plan, next.plan)))
		}
	}
	report.addUnchecked(after, report.Findings)
	report.addNew(before.Findings, after.Findings)
	report.Findings = slices.DeleteFunc(report.Findings, func(f input.Finding) bool { return after.Mark(f).Accepted })
	if !hasProviders {
		// Two states without a provider do not differ, but the user may have named the wrong folder.
		for _, f := range after.Plan().Findings {
			if f.Code == translate.CodeNothingFound && !f.Accepted {
				f.Severity, f.Incomplete = translate.Note, false
				report.Findings = append(report.Findings, f)
			}
		}
	}
	slices.SortStableFunc(report.Providers, func(a, b Provider) int {
		return cmp.Or(cmp.Compare(a.Cluster, b.Cluster), cmp.Compare(a.Provider, b.Provider),
			cmp.Compare(a.Namespace, b.Namespace))
	})
	slices.SortStableFunc(report.Findings, func(a, b input.Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return report
}

// addNew adds the errors and warnings of after that are not in before. A finding that only moved is not new.
func (r *Report) addNew(before, after []input.Finding) {
	for _, f := range after {
		existed := func(old input.Finding) bool { return old.Finding == f.Finding && old.Object == f.Object }
		if f.Severity != translate.Note && !slices.ContainsFunc(before, existed) && !slices.Contains(r.Findings, f) {
			r.Findings = append(r.Findings, f)
		}
	}
}

// pairing holds the same item in both states. A side is nil if that state lacks the item.
type pairing[T any] struct{ before, after *T }

// pair matches the items of two states by each key in order, strictest first, so
// that an item that was moved or renamed is still matched.
func pair[T any](before, after []*T, keys ...func(*T) string) []pairing[T] {
	pairs, unmatched := make([]pairing[T], len(after)), slices.Clone(before)
	for _, key := range keys {
		for i, next := range after {
			if pairs[i].before != nil {
				continue
			}
			pairs[i].after = next
			if j := slices.IndexFunc(unmatched, func(old *T) bool { return key(old) == key(next) }); j >= 0 {
				pairs[i].before = unmatched[j]
				unmatched = slices.Delete(unmatched, j, j+1)
			}
		}
	}
	for _, old := range unmatched {
		pairs = append(pairs, pairing[T]{before: old})
	}
	return pairs
}
