package diff

import (
	"slices"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/planner"
)

// changedSources returns the findings on the sources that could not be judged, and are not the same in both states.
// A source that only moved has not changed.
func changedSources(before, after *input.Repository) []input.Finding {
	changed, named := []input.Finding{}, map[string]bool{}
	old, next := before.Unchecked(), after.Unchecked()
	pairs := pair(pointers(old), pointers(next),
		func(u *input.Unchecked) string { return u.File + " " + u.Digest },
		func(u *input.Unchecked) string { return u.Digest })
	for _, both := range pairs {
		switch {
		case both.before == nil:
			changed = append(changed, both.after.Finding)
			named[both.after.File] = true
		case both.after == nil && !named[both.before.File]:
			f := after.Mark(both.before.Finding)
			f.Message = "in the old state, " + f.Message
			changed = append(changed, f)
		}
	}
	return changed
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}

// addUnchecked adds those findings of the new state which say that a setting could not be judged.
func (r *Report) addUnchecked(after *input.Repository, findings []input.Finding) {
	for _, f := range findings {
		if f = after.Mark(f); f.Incomplete && !slices.Contains(r.Unchecked, f) {
			r.Unchecked = append(r.Unchecked, f)
		}
	}
}

// about returns the findings on an installation, which may be nil.
func (c *cluster) about(i *installation) []input.Finding {
	if i == nil {
		return nil
	}
	// Without findings from the planner, Place returns those on the files themselves.
	own := c.set.Place(planner.Result{Targets: []planner.Target{*i.Target}})
	isOtherProvider := func(f planner.Finding) bool { return f.Provider != i.provider() }
	findings := c.place(slices.DeleteFunc(slices.Clone(c.plan.Findings), isOtherProvider))
	return slices.DeleteFunc(findings, func(f input.Finding) bool {
		return slices.Contains(own.Findings, f) && f.Object != own.Targets[0].Place.Object
	})
}
