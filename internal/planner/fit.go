package planner

import (
	"slices"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// Versions is the set of versions that one cluster runs. [Fit] and [Move] read nothing else of an input, so a search
// can change a copy of [Result.Versions] and judge it cheaply.
type Versions struct {
	// Operator is zero if the operator's version is unknown.
	Operator operator.Version
	Members  []Member
}

// Member is one installation of a provider.
type Member struct {
	Provider string
	// Version has its leading v. It is empty if the provider pins no version, and then no rule applies to it.
	Version string
	Via     Via
	// OwnComponents says that the components and their metadata.yaml may not be those that upstream published.
	OwnComponents bool
	// Object and Field say where the version is written.
	Object Ref
	Field  string

	warnOnly bool
}

// Owns reports whether an object that concerns a provider belongs to the member's installation.
func (m Member) Owns(provider string, object Ref) bool {
	own := m.Object.Namespace
	return provider == m.Provider && (object.Namespace == own || object.Namespace == "" || own == "")
}

// Via says what installs a [Member], which decides whether a rule is enforced or only a risk.
type Via int

const (
	// ViaManifests is anything that applies the components as they are, or an installer that is unknown.
	ViaManifests Via = iota
	// ViaOperator is the operator, by itself or inside Turtles.
	ViaOperator
	// ViaClusterctlInit is clusterctl init, which knows no earlier version.
	ViaClusterctlInit
	// ViaClusterctlUpgrade is clusterctl upgrade apply.
	ViaClusterctlUpgrade
)

// Misfit is a finding of [Fit] or [Move].
type Misfit struct {
	translate.Finding

	// Member is an index into the members of the set that was judged, which for a move is the new set.
	Member int
}

// Fit returns the reasons why a set of versions does not fit together.
func Fit(registry *translate.Registry, set Versions) (misfits []Misfit) {
	for i, m := range set.Members {
		if m.series() == "" {
			continue
		}
		c := candidate{m, registry, set, registry.Needs(m.Provider, m.Version)}
		misfits = appendMisfits(misfits, i, c.checkCore(), c.checkOperator(), c.checkSeries())
	}
	return misfits
}

// appendMisfits adds the findings of the rules that a member breaks. A rule that holds returns the zero finding.
func appendMisfits(misfits []Misfit, member int, findings ...translate.Finding) []Misfit {
	for _, f := range findings {
		if f.Code != "" {
			misfits = append(misfits, Misfit{f, member})
		}
	}
	return misfits
}

// series returns the member's minor series, such as v1.11, or "" if it has no version.
func (m Member) series() string { return semver.MajorMinor(imageref.CoreVersion(m.Version)) }

// release names the member's release in a message.
func (m Member) release() string { return text.Name(m.Provider) + " " + text.Name(m.Version) }

// coreBelow returns the set's core if it is older than a minor series. Of several cores the newest counts, because the
// input may mix clusters. A core of another major version is a fork with its own numbering.
func (set Versions) coreBelow(series string) (core Member, isBelow bool) {
	for _, m := range set.Members {
		if m.Provider != catalog.CoreProvider {
			continue
		}
		if m.series() == "" || semver.Major(m.series()) != semver.Major(series) ||
			semver.Compare(m.series(), series) >= 0 {
			return Member{}, false
		}
		core, isBelow = m, true
	}
	return core, isBelow
}

func (set Versions) has(provider string) bool {
	return slices.ContainsFunc(set.Members, func(m Member) bool { return m.Provider == provider })
}

// candidate is a member with a version, in the set that is being judged.
type candidate struct {
	Member

	registry *translate.Registry
	set      Versions
	needs    catalog.Needs
}

// checkCore finds a manager that reads an API which core does not serve yet. No installer notices this if the
// release declares an older contract than it imports.
func (c candidate) checkCore() translate.Finding {
	if c.Provider == catalog.CoreProvider || !c.set.has(catalog.CoreProvider) {
		return translate.Finding{}
	}
	oldest := c.registry.OldestCore(c.needs.API)
	core, isBelow := c.set.coreBelow(oldest)
	if !isBelow {
		return translate.Finding{}
	}
	fix := "upgrade core first"
	if older := c.newestWhere(func(n catalog.Needs) bool { return n.API != "" && n.API != c.needs.API }); older != "" {
		fix += ", or use " + older
	}
	return findingf(translate.Error, translate.CodeCoreTooOld, c.Field,
		"%s needs core %s or later, for the %s API, but core is %s; %s",
		c.release(), oldest, c.needs.API, text.Name(core.Version), fix)
}

// newestWhere returns the newest stable release before the candidate whose needs match, or "".
func (c candidate) newestWhere(matches func(catalog.Needs) bool) string {
	for _, version := range slices.Backward(c.registry.Versions(c.Provider)) {
		isOlder := semver.Compare(version, c.Version) < 0 && semver.Prerelease(version) == ""
		if isOlder && matches(c.registry.Needs(c.Provider, version)) {
			return version
		}
	}
	return ""
}

// checkOperator finds a release whose contract the operator refuses.
func (c candidate) checkOperator() translate.Finding {
	if c.Via != ViaOperator || c.set.Operator == "" || c.needs.Contract == "" {
		return translate.Finding{}
	}
	operators, running := c.registry.Operators(), c.set.Operator.String()
	contracts := operators.At(running).Contracts
	if len(contracts) == 0 || slices.Contains(contracts, c.needs.Contract) {
		return translate.Finding{}
	}
	fix := "use a newer release"
	for _, later := range slices.Backward(operators) {
		if semver.Compare(later.Version, running) > 0 && slices.Contains(later.Value.Contracts, c.needs.Contract) {
			fix = "upgrade the operator to " + later.Version + " or later"
		}
	}
	return findingf(c.refusal(), translate.CodeOperatorMismatch, c.Field,
		"the operator %s cannot install %s, which has the %s contract; %s", running, c.release(), c.needs.Contract, fix)
}

// refusal is the severity of a refusal that rests on upstream's metadata.yaml, which other components may replace.
func (c candidate) refusal() translate.Severity {
	if c.OwnComponents {
		return translate.Warning
	}
	return translate.Error
}

// checkSeries finds a release that its own metadata.yaml does not list. It only warns, because a published file can be
// replaced after the tag.
func (c candidate) checkSeries() translate.Finding {
	if !c.needs.NoSeries || c.Via == ViaManifests || c.OwnComponents {
		return translate.Finding{}
	}
	fix := "check the published file, or use another release"
	for _, version := range slices.Backward(c.registry.Versions(c.Provider)) {
		if semver.Compare(version, c.Version) > 0 && c.registry.Needs(c.Provider, version).Contract != "" {
			fix = "use " + version
		}
	}
	return findingf(translate.Warning, translate.CodeMissingSeries, c.Field,
		"the metadata.yaml in the source of %s lacks the series %s, so the installer may refuse it; %s",
		c.release(), c.series(), fix)
}
