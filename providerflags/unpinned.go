package providerflags

import "slices"

// translateUnpinned judges a resource that names no version. It is planned for
// the newest release, and rejected only for what every release rejects.
func (r *Registry) translateUnpinned(req *Request) Plan {
	provider := r.canonical(req.Manager.Provider)
	versions := r.Versions(provider)
	newest := r.exact(provider, versions[len(versions)-1], true)
	found := exactly(newest)
	found.doubt = doubt{}
	plan := r.newTranslation(req, found).run()
	plan.Version, plan.Confidence = "", Assumed

	type place struct {
		subject Subject
		field   string
	}
	// everywhere holds the places that each release so far has rejected.
	everywhere := map[place]bool{}
	for _, f := range plan.Findings {
		if f.Severity == Error && f.Relaxable() {
			everywhere[place{f.Subject, f.Field}] = true
		}
	}
	var releases []func() *Release
	e := r.catalog.entry(provider)
	for i, release := range e.history {
		if !e.isBackfilled(release.Version) {
			releases = append(releases, e.releases[i])
		}
	}
	for _, set := range r.flagSets.byProvider[provider] {
		releases = append(releases, set.release)
	}
	for _, release := range slices.Backward(releases) {
		if len(everywhere) == 0 || isOversized(req.container()) {
			break
		}
		t := r.newTranslation(req, exactly(release()))
		t.hints.terse = true
		still := map[place]bool{}
		for _, f := range t.run().Findings {
			if at := (place{f.Subject, f.Field}); f.Severity == Error && everywhere[at] {
				still[at] = true
			}
		}
		everywhere = still
	}

	for i := range plan.Findings {
		if f := &plan.Findings[i]; f.Severity == Error && f.Relaxable() && !everywhere[place{f.Subject, f.Field}] {
			f.Severity = Warning
			f.Message += " (or pin spec.version)"
		}
	}
	return plan
}
