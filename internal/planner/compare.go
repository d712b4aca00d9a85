package planner

import (
	"regexp"
	"slices"

	"github.com/capiflags/capiflags/internal/translate"
)

// Introduced returns the findings of after that before did not have.
func Introduced(before, after Result) []Finding {
	return slices.DeleteFunc(slices.Clone(after.Findings), existedIn(before, after))
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// existedIn returns a function that reports whether before has a finding of after. Messages contain the value and the
// release, so comparing them tells a new bad value from an old bad value, unless the release has changed too.
func existedIn(before, after Result) func(Finding) bool {
	type key struct {
		object                   Ref
		severity                 translate.Severity
		code                     translate.Code
		provider, field, message string
	}
	keyOf := func(f Finding, field, message string) key {
		f.Object.Index = 0
		return key{f.Object, f.Severity, f.Code, f.Provider, field, message}
	}
	statement := func(f Finding) key {
		if f.Code == translate.CodeNotApplied {
			f.Message += f.Detail // An edit of a tuning that nothing applies shows only in the detail.
		}
		return keyOf(f, f.Field, f.Message)
	}
	// Adding or removing an item of a list renumbers the rest. Any other change of the field is a change of setting.
	unnumbered := func(f Finding) key {
		f.Field = listIndex.ReplaceAllString(f.Field, "[]")
		return statement(f)
	}
	versions, stated, gained := map[key]string{}, map[key]bool{}, map[key]int{}
	for _, f := range before.Findings {
		versions[keyOf(f, f.Field, "")], stated[statement(f)] = f.Version, true
		gained[unnumbered(f)]--
	}
	for _, f := range after.Findings {
		gained[unnumbered(f)]++
	}
	return func(f Finding) bool {
		version, samePlace := versions[keyOf(f, f.Field, "")]
		return stated[statement(f)] || gained[unnumbered(f)] <= 0 || samePlace && version != f.Version
	}
}

// losses are the codes that mean that a setting no longer does its job.
var losses = []translate.Code{
	translate.CodeUnknownFlag, translate.CodeUnknownGate, translate.CodeUnknownKind, translate.CodeLockedGate,
	translate.CodeNoEquivalent, translate.CodeNoEffect, translate.CodeDroppedFlag,
	translate.CodeUnknownContainer, translate.CodeIgnoredField,
}

// Stepped returns the findings that a step of an upgrade introduces. The two plans have the same members. A setting
// that an upgraded provider loses is an error, even where [Plan] only warns.
func Stepped(registry *translate.Registry, before, after Result) []Finding {
	var upgraded []Member
	for i, m := range before.Versions.Members {
		if m.Version != after.Versions.Members[i].Version {
			upgraded = append(upgraded, m)
		}
	}
	findings := append(Introduced(before, after), Moved(registry, before, after)...)
	for i, f := range findings {
		isUpgraded := slices.ContainsFunc(upgraded, func(m Member) bool { return m.Owns(f.Provider, f.Object) })
		if isUpgraded && f.Object.Subject != translate.SubjectDefaults && slices.Contains(losses, f.Code) {
			findings[i].Severity, findings[i].Incomplete = translate.Error, false
		}
	}
	return findings
}

// InRaisedChart returns a finding that only the new version of the operator's chart has on some values, with its final
// severity. It is an error, because the step would lose or change a value that works today.
func InRaisedChart(f translate.Finding) translate.Finding {
	f.Severity, f.Message = translate.Error, f.Message+", and raise the chart in the same commit"
	return f
}

// AfterEdits returns a finding that an upgrade's edits introduce, with its final severity. Edits that skip a step, or
// that hide a provider from the check, are errors.
func AfterEdits(f translate.Finding) translate.Finding {
	if f.Code == translate.CodeSkippedMinors || f.Code == translate.CodeBuildFailed {
		f.Severity, f.Incomplete = translate.Error, false
	}
	return f
}
