package planner

import (
	"cmp"
	"slices"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

// Slot locates a version in a list of clusters. Member is an index into [Versions.Members], or [OperatorSlot].
type Slot struct{ Cluster, Member int }

// OperatorSlot is the [Slot.Member] of a cluster's operator.
const OperatorSlot = -1

// Pin is a version that an upgrade may change. It has several slots if they share the place where it is written.
type Pin struct {
	Slots []Slot
	// Limit is the highest version that the installer allows, if there is one.
	Limit string
}

// Route is the way from the present versions to the targets.
type Route struct {
	// Steps holds the versions of all clusters after each step.
	Steps [][]Versions
	Stops []Stop
}

// Stop is a member that does not reach the version that it was meant to.
type Stop struct {
	Slot

	Reached, Wanted string
	// Cause is the rule that forbids the next version. It is zero if the member only waits for another member.
	Cause translate.Finding
	// IsDeadEnd says that a target is missed, or that the installer refuses every move.
	IsDeadEnd bool
}

// FindRoute returns the steps that take some clusters to the targets, which map providers to versions. Without targets,
// it finds the newest versions that fit together. A slot that no pin has keeps its version.
func FindRoute(registry *translate.Registry, clusters []Versions, pins []Pin, targets map[string]string) Route {
	s := search{registry: registry, start: clusters, unitAt: map[Slot]*unit{}}
	for _, pin := range pins {
		s.add(pin, targets)
	}
	// Core decides how far the others can go. The oldest core moves first, because a shared operator must suit it too.
	slices.SortStableFunc(s.units, func(a, b *unit) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), semver.Compare(a.at(clusters), b.at(clusters)))
	})
	for {
		steps, end := s.walk()
		if len(targets) == 0 || !s.raiseCores(end) {
			return Route{steps, s.stops(end)}
		}
	}
}

type search struct {
	registry *translate.Registry
	start    []Versions
	// units holds the providers' units. unitAt also holds the operators' units.
	units  []*unit
	unitAt map[Slot]*unit
}

func (s *search) add(pin Pin, targets map[string]string) {
	u := &unit{Pin: pin, rank: rankOther}
	for _, slot := range pin.Slots {
		s.unitAt[slot] = u
	}
	if pin.Slots[0].Member == OperatorSlot {
		for _, release := range operator.Releases() {
			u.candidates = append(u.candidates, string(release))
		}
		u.candidates = newestPatches(u.candidates)
		return
	}
	var providers []string
	for _, slot := range pin.Slots {
		provider := s.start[slot.Cluster].Members[slot.Member].Provider
		providers, u.rank = append(providers, provider), min(u.rank, s.rankOf(provider))
		if target, ok := targets[provider]; ok {
			u.goal, u.isTarget = target, true
		}
	}
	isUnknown := func(version string) bool {
		lacks := func(provider string) bool { return !slices.Contains(s.registry.Versions(provider), version) }
		return slices.ContainsFunc(providers, lacks)
	}
	u.candidates = append(newestPatches(s.registry.Versions(providers[0])), u.goal, pin.Limit)
	if u.isReleasedWithCore() {
		u.candidates = append(u.candidates, targets[catalog.CoreProvider])
	}
	semver.Sort(u.candidates)
	u.candidates = slices.DeleteFunc(slices.Compact(u.candidates), isUnknown)
	if u.goal = cmp.Or(u.goal, u.at(s.start)); len(targets) == 0 && len(u.candidates) > 0 {
		u.goal = u.candidates[len(u.candidates)-1]
	}
	if pin.Limit != "" {
		u.candidates = u.between(u.at(s.start), pin.Limit)
	}
	s.units = append(s.units, u)
}

func (s *search) rankOf(provider string) rank {
	switch {
	case provider == catalog.CoreProvider:
		return rankCore
	case s.registry.UpgradeFacts(provider).MovesWithCore:
		return rankFollower
	case s.registry.Repository(provider) == s.registry.Repository(catalog.CoreProvider):
		return rankSibling
	}
	return rankOther
}

// newestPatches returns the last stable release of each minor series among some sorted versions.
func newestPatches(versions []string) (newest []string) {
	for _, version := range versions {
		switch last := len(newest) - 1; {
		case !semver.IsValid(version) || semver.Prerelease(version) != "":
		case last >= 0 && semver.MajorMinor(newest[last]) == semver.MajorMinor(version):
			newest[last] = version
		default:
			newest = append(newest, version)
		}
	}
	return newest
}

// coresOf returns the units of the cores in a unit's clusters.
func (s *search) coresOf(u *unit) (cores []*unit) {
	for _, slot := range u.Slots {
		for i := range s.start[slot.Cluster].Members {
			core := s.unitAt[Slot{slot.Cluster, i}]
			if core != nil && core.rank == rankCore && !slices.Contains(cores, core) {
				cores = append(cores, core)
			}
		}
	}
	return cores
}

// raiseCores lets core go one release further in the clusters where a target is missed, and reports whether any can.
func (s *search) raiseCores(end []Versions) bool {
	goals := map[*unit]string{}
	for _, u := range s.units {
		if !u.isTarget || !Precedes(u.at(end), u.goal) {
			continue
		}
		for _, core := range s.coresOf(u) {
			i := slices.IndexFunc(core.candidates, func(v string) bool { return Precedes(core.goal, v) })
			if i >= 0 && !core.isTarget {
				goals[core] = core.candidates[i]
			}
		}
	}
	for core, goal := range goals {
		core.goal = goal
	}
	return len(goals) > 0
}

// ceiling returns the highest version that a unit may take in a step in which the cores have already moved.
func (s *search) ceiling(u *unit, next []Versions) string {
	ceiling := u.goal
	if !u.isReleasedWithCore() {
		return ceiling
	}
	for i, core := range s.coresOf(u) {
		version := core.at(next)
		follows := u.rank == rankFollower && i == 0 && !u.isTarget && (core.isTarget || version != core.at(s.start))
		if follows || Precedes(version, ceiling) && (!u.isTarget || !sameMinor(version, ceiling)) {
			ceiling = version
		}
	}
	return ceiling
}

func sameMinor(a, b string) bool { return Member{Version: a}.series() == Member{Version: b}.series() }

// walk takes steps until no unit can move.
func (s *search) walk() (steps [][]Versions, end []Versions) {
	for end = s.start; ; {
		next, hasMoved := end, false
		for _, u := range s.units {
			for _, version := range slices.Backward(u.between(u.at(end), s.ceiling(u, next))) {
				if trial, ok := s.try(u, version, end, next); ok {
					next, hasMoved = trial, true
					break
				}
			}
		}
		if !hasMoved {
			return steps, end
		}
		steps, end = append(steps, next), next
	}
}

// try adds a unit's move to a step. It raises the operators of the unit's clusters as little as the move needs.
func (s *search) try(u *unit, version string, from, next []Versions) ([]Versions, bool) {
	next = u.moved(next, version)
	for _, slot := range u.Slots {
		if len(s.obstacles(slot.Cluster, from, next)) == 0 {
			continue
		}
		op := s.unitAt[Slot{slot.Cluster, OperatorSlot}]
		if op == nil {
			return nil, false
		}
		releases := op.between(op.at(next), string(operator.Newest))
		i := slices.IndexFunc(releases, func(release string) bool {
			trial := op.moved(next, release)
			isBlocked := func(o Slot) bool { return len(s.obstacles(o.Cluster, from, trial)) > 0 }
			return !slices.ContainsFunc(op.Slots, isBlocked)
		})
		if i < 0 {
			return nil, false
		}
		next = op.moved(next, releases[i])
	}
	return next, true
}

// obstacles returns the findings that rule out a cluster's step. A misfit that the step only leaves as it is does not
// count, and neither does a companion, which is work to do by hand.
func (s *search) obstacles(cluster int, from, next []Versions) []Misfit {
	before, after := from[cluster], next[cluster]
	misfits := slices.Concat(Move(s.registry, before, after), Fit(s.registry, after))
	return slices.DeleteFunc(misfits, func(f Misfit) bool {
		version, u := after.Members[f.Member].Version, s.unitAt[Slot{cluster, f.Member}]
		isSame := func(old Misfit) bool { return old.Member == f.Member && old.Code == f.Code }
		isOld := version == before.Members[f.Member].Version && slices.ContainsFunc(Fit(s.registry, before), isSame)
		isChosen := f.Code == translate.CodeMissingSeries && u != nil && u.isTarget && u.goal == version
		return isOld || isChosen || f.Code == translate.CodeCompanion
	})
}

// stops explains each unit that ends below its goal.
func (s *search) stops(end []Versions) (stops []Stop) {
	for _, u := range s.units {
		if !Precedes(u.at(end), u.goal) {
			continue
		}
		for _, slot := range u.Slots {
			stop := Stop{Slot: slot, Reached: u.at(end), Wanted: u.goal, IsDeadEnd: u.isTarget}
			if further := u.between(u.at(end), u.goal); len(further) > 0 {
				next := u.moved(end, further[0])
				if obstacles := s.obstacles(slot.Cluster, end, next); len(obstacles) > 0 {
					stop.Cause = obstacles[0].Finding
					isRefused := stop.Cause.Severity == translate.Error &&
						slices.Contains(Move(s.registry, end[slot.Cluster], next[slot.Cluster]), obstacles[0])
					stop.IsDeadEnd = u.isTarget || u.rank == rankCore && isRefused
				}
			}
			stops = append(stops, stop)
		}
	}
	return stops
}
