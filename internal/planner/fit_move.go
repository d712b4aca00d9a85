package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// Move returns what is wrong with going from one set of versions to another in one step. It does not judge the new
// set itself, which is the job of [Fit].
func Move(registry *translate.Registry, from, to Versions) (misfits []Misfit) {
	for i, m := range to.Members {
		old := from.predecessor(m, to)
		if old.series() == "" || m.series() == "" || old.Version == m.Version {
			continue
		}
		s := step{m, old, registry, to}
		if f := s.checkDowngrade(); f.Code != "" {
			misfits = appendMisfits(misfits, i, f)
			continue
		}
		misfits = appendMisfits(misfits, i, append(s.checkCompanions(), s.checkSkip(), s.checkOldCore())...)
	}
	return misfits
}

// Moved returns the findings of [Move] between two plans of one cluster.
func Moved(registry *translate.Registry, before, after Result) (findings []Finding) {
	for _, misfit := range Move(registry, before.Versions, after.Versions) {
		m := after.Versions.Members[misfit.Member]
		misfit.Subject = m.Object.Subject
		f := Finding{Finding: misfit.Finding, Object: m.Object, Provider: m.Provider, Version: m.Version}
		if f.Severity == translate.Error && m.warnOnly {
			f.Severity, f.Relaxed = translate.Warning, true
		}
		findings = append(findings, f)
	}
	return findings
}

// predecessor returns the member of an old set that a member of the next set replaces, or the zero member. If either
// set has the provider several times, the namespace decides.
func (set Versions) predecessor(m Member, next Versions) Member {
	isOther := func(other Member) bool { return other.Provider != m.Provider }
	olds := slices.DeleteFunc(slices.Clone(set.Members), isOther)
	if len(olds) > 1 || len(slices.DeleteFunc(slices.Clone(next.Members), isOther)) > 1 {
		olds = slices.DeleteFunc(olds, func(old Member) bool { return old.Object.Namespace != m.Object.Namespace })
	}
	if len(olds) != 1 {
		return Member{}
	}
	return olds[0]
}

// step is one member's move from an old version. set is the set after the move.
type step struct {
	Member

	old      Member
	registry *translate.Registry
	set      Versions
}

// checkDowngrade finds a move to a lower minor version. A lower patch is allowed.
func (s step) checkDowngrade() translate.Finding {
	if semver.Compare(s.series(), s.old.series()) >= 0 {
		return translate.Finding{}
	}
	severity, cause := translate.Warning, "Cluster API does not support"
	if s.Via == ViaOperator && s.old.Via == ViaOperator && s.set.Operator.RefusesDowngrade() {
		severity, cause = translate.Error, "the operator refuses"
	}
	return findingf(severity, translate.CodeDowngrade, s.Field,
		"%s to %s is a downgrade to a lower minor version, which %s; stay on %s or later",
		s.old.release(), text.Name(s.Version), cause, s.old.series())
}

// checkSkip finds a move over more minor versions than the provider allows, and names the stop between.
func (s step) checkSkip() translate.Finding {
	facts, major := s.registry.UpgradeFacts(s.Provider), semver.Major(s.series())
	minors := minorOf(s.series()) - minorOf(s.old.series())
	if facts.MaxMinors == 0 || minors <= facts.MaxMinors || major != semver.Major(s.old.series()) {
		return translate.Finding{}
	}
	severity, limit := translate.Warning, "the provider supports"
	if facts.EnforcedFrom != "" && semver.Compare(imageref.BaseVersion(s.old.Version), facts.EnforcedFrom) >= 0 {
		switch {
		case s.Via == ViaOperator && s.set.Operator.RefusesSkips():
			severity, limit = translate.Error, "the operator allows"
		case s.Via == ViaClusterctlUpgrade:
			severity, limit = translate.Error, "clusterctl allows"
		}
	}
	stop := fmt.Sprintf("%s.%d", major, minorOf(s.old.series())+facts.MaxMinors)
	return findingf(severity, translate.CodeSkippedMinors, s.Field,
		"%s to %s advances %d minor versions, and %s at most %d at once; upgrade to %s first", s.old.release(),
		text.Name(s.Version), minors, limit, facts.MaxMinors, cmp.Or(s.registry.Newest(s.Provider, stop), stop))
}

func minorOf(series string) int {
	_, digits, _ := strings.Cut(series, ".")
	minor, _ := strconv.Atoi(digits) // A series is a valid version.
	return minor
}

// checkOldCore finds an upgrade that the operator cannot make, because its clusterctl library requires core to end on
// the library's own contract.
func (s step) checkOldCore() translate.Finding {
	if s.Via != ViaOperator || s.old.Via != ViaOperator || s.set.Operator == "" {
		return translate.Finding{}
	}
	contract := s.registry.Operators().At(s.set.Operator.String()).Library
	oldest := s.registry.OldestCore(contract)
	core, isBelow := s.set.coreBelow(oldest)
	if !isBelow {
		return translate.Finding{}
	}
	return findingf(translate.Error, translate.CodeOperatorMismatch, s.Field,
		"the operator %s upgrades nothing while core is %s, as it needs core on the %s contract; "+
			"upgrade core to %s or later", s.set.Operator, text.Name(core.Version), contract, oldest)
}

// checkCompanions finds the programs that the old release shipped, and that must be installed separately from now on.
func (s step) checkCompanions() (findings []translate.Finding) {
	for _, companion := range s.registry.UpgradeFacts(s.Provider).Companions {
		ships := func(m Member) bool { return semver.Compare(imageref.CoreVersion(m.Version), companion.DroppedIn) < 0 }
		if ships(s.old) && !ships(s.Member) && !s.set.has(companion.Provider) {
			findings = append(findings, findingf(translate.Warning, translate.CodeCompanion, s.Field,
				"from %s, %s no longer ships %s, and its manager fails without it; install it with this upgrade",
				companion.DroppedIn, s.Provider, companion.Name))
		}
	}
	return findings
}
