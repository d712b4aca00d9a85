package upgrade

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/diff"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// carryChartValues takes the values of the operator's chart to its new version. It converts the strings that list
// providers, and reports any other value that the new chart refuses or drops.
func (c *cluster) carryChartValues(step *Step, change Change) {
	report := func(f translate.Finding, at yamledit.Position) {
		step.add(Finding{input.Finding{Finding: f, Place: input.NewPlace(at, input.Ref{})}, change.Provider})
	}
	for _, values := range c.chartValues() {
		if !takesMaps(change.From) && takesMaps(change.To) {
			for key, converted := range yamledit.Entries(sources.ListsAsMaps(values.Node)) {
				at := values.PositionOf(yamledit.Locate(values.Node, key.Value))
				report(c.convertList(step, change, at, key.Value, values.Text(key.Value), converted), at)
			}
		}
		old := chartProblems(values, change.From)
		for _, f := range chartProblems(values, change.To) {
			isSame := func(other manifest.Finding) bool { return other.Field == f.Field && other.Code == f.Code }
			if !slices.ContainsFunc(old, isSame) {
				report(planner.InRaisedChart(f.Finding), f.Position)
			}
		}
	}
}

// chartValues returns the values of each release of the operator's chart that lists providers.
func (c *cluster) chartValues() (releases []manifest.Document) {
	for i, r := range c.stored.Resources {
		if !r.InValues {
			continue
		}
		values := c.stored.Object(translate.SubjectResource, i).Values.Document
		if !slices.ContainsFunc(releases, func(other manifest.Document) bool { return other.Node == values.Node }) {
			releases = append(releases, values)
		}
	}
	return releases
}

func takesMaps(chart string) bool { return operator.Version(chart).AtLeast(sources.ChartTakesMaps) }

// chartProblems returns the findings on the values, in the form that a version of the chart takes.
func chartProblems(values manifest.Document, chart string) []manifest.Finding {
	if takesMaps(chart) {
		values = manifest.Merge(values, manifest.Assemble(sources.ListsAsMaps(values.Node), values))
	}
	return sources.RenderOperator(manifest.Source{Version: chart, Values: []manifest.Document{values}}).Findings
}

// convertList adds the edit that turns the list under a key into a map, and returns the note that says so. If the list
// cannot be edited, convertList returns an error with the map to write.
func (c *cluster) convertList(
	step *Step, change Change, at yamledit.Position, key, list string, converted *yaml.Node,
) translate.Finding {
	f := translate.Finding{
		Severity: translate.Note, Code: translate.CodeCarriedOver, Subject: translate.SubjectResource, Field: key,
		Message: "the string is rewritten as a map, which the operator's chart needs from " +
			string(sources.ChartTakesMaps),
	}
	spots := c.files.find(at, nameToken(key))
	if !change.ByHand && len(spots) > 0 && !isLocked(spots[0]) && strings.Contains(spots[0].after(), list) {
		e := edit{spot: spots[0], action: convertsList}
		// The list may be in a template, or in a parameter that only takes strings.
		if edited, err := e.file.apply([]edit{e}); err == nil && !bytes.Equal(edited, e.file.data) {
			step.edits = append(step.edits, e)
			return f
		}
	}
	f.Severity, f.Code = translate.Error, translate.CodeInvalidField
	f.Message = fmt.Sprintf("the operator's chart %s fails on a string, which cannot be converted here; "+
		"write %s in the values, and raise the chart to %s in the same commit",
		change.To, yamledit.JSON(converted), sources.ChartTakesMaps)
	return f
}

// checkConversions reports the providers that converted lists would add to a cluster. A string replaces the string in
// the values below it, but two maps are merged.
func (p *Plan) checkConversions(steps []*Step, changes *diff.Report) {
	isConversion := func(e edit) bool { return e.action == convertsList }
	i := slices.IndexFunc(steps, func(s *Step) bool { return slices.ContainsFunc(s.edits, isConversion) })
	if i < 0 {
		return
	}
	first := steps[i].edits[slices.IndexFunc(steps[i].edits, isConversion)]
	at := input.NewPlace(first.position(), input.Ref{})
	for _, provider := range changes.Providers {
		if provider.From != nil {
			continue
		}
		f := translate.Finding{
			Severity: translate.Error, Code: translate.CodeByHand, Subject: translate.SubjectResource,
			Message: fmt.Sprintf("a string replaces another string but maps are merged, so the converted values would "+
				"add %s to the cluster %s; convert them by hand, and raise the chart to %s in the same commit",
				provider.Provider, cmp.Or(provider.Cluster, steps[i].Cluster), sources.ChartTakesMaps),
		}
		p.Findings = append(p.Findings, Finding{Finding: input.Finding{Finding: f, Place: at}})
	}
}
