package planner

import (
	"slices"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/operator"
)

// unit is a [Pin] with the state that the search keeps for it. All of its slots move together.
type unit struct {
	Pin

	// candidates are the versions on which the unit may land, oldest first. It goes no further than goal.
	candidates []string
	goal       string
	isTarget   bool
	rank       rank
}

type rank int

const (
	rankCore rank = iota
	// rankFollower is a provider that is released with core, and moves with core.
	rankFollower
	// rankSibling is a provider that is released with core. It need not move with core, but never passes core.
	rankSibling
	rankOther
)

func (u *unit) isReleasedWithCore() bool { return u.rank == rankFollower || u.rank == rankSibling }

func (u *unit) at(clusters []Versions) string {
	slot := u.Slots[0]
	if slot.Member == OperatorSlot {
		return string(clusters[slot.Cluster].Operator)
	}
	return clusters[slot.Cluster].Members[slot.Member].Version
}

// moved returns the clusters with the unit at a version. It does not modify them.
func (u *unit) moved(clusters []Versions, version string) []Versions {
	clusters = slices.Clone(clusters)
	for _, slot := range u.Slots {
		if c := &clusters[slot.Cluster]; slot.Member == OperatorSlot {
			c.Operator = operator.Version(version)
		} else {
			c.Members = slices.Clone(c.Members)
			c.Members[slot.Member].Version = version
		}
	}
	return clusters
}

// between returns the candidates above a version, up to another.
func (u *unit) between(low, high string) []string {
	isOutside := func(v string) bool { return !Precedes(low, v) || Precedes(high, v) }
	return slices.DeleteFunc(slices.Clone(u.candidates), isOutside)
}

// Precedes reports whether going from one version to another is an upgrade. A rebuild counts as its release.
func Precedes(a, b string) bool {
	order := semver.Compare(imageref.BaseVersion(a), imageref.BaseVersion(b))
	return order < 0 || order == 0 && imageref.SameSeries(a, b) && semver.Compare(a, b) < 0
}
