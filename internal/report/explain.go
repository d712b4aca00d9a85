package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// Explain returns, for each target, every flag that differs from the release's manifest, with
// its value, default and source.
func Explain(result *input.Result) string {
	var parts []string
	for _, target := range result.Targets {
		title := target.Place.Object.String()
		if target.Container != "" {
			title += ", container " + target.Container
		}
		if len(result.Clusters) > 0 {
			title = target.Cluster + ": " + title
		}
		part := text.Escape(title+": "+release(target.Plan)) + "\n"
		rows := [][]string{{"FLAG", "VALUE", "DEFAULT", "SOURCE"}}
		for _, s := range target.Departures() {
			name, value := "--"+s.Flag, cmp.Or(s.Value, `""`)
			if s.Gate != "" {
				name += " " + s.Gate
			}
			if s.Removed {
				value = "(removed)"
			}
			rows = append(rows, []string{name, value, cmp.Or(s.Default, "-"), source(target, s)})
		}
		if len(rows) == 1 {
			rows = [][]string{{"Nothing is tuned."}}
		}
		parts = append(parts, part+Table("  ", rows))
	}
	if len(parts) == 0 {
		return "The input has no provider Deployment, tuning or operator resource.\n"
	}
	var details string // These explanations do not fit on a finding's single line.
	for _, f := range result.Findings {
		if f.Detail != "" {
			details += "  " + text.Escape(f.Position.String()+": "+f.Field+": "+f.Detail) + "\n"
		}
	}
	if details != "" {
		parts = append(parts, "Details of the findings:\n"+details)
	}
	return strings.Join(parts, "\n")
}

func source(target input.Target, s translate.Setting) string {
	if s.Subject == translate.SubjectDefaults && target.Defaults != nil {
		return target.Defaults.Sources[s.Source].String() + " " + s.Source
	}
	if s.Subject == translate.SubjectResource && target.Command != nil {
		return "clusterctl " + s.Source
	}
	return sourceNames[s.Subject] + " " + s.Source
}

var sourceNames = map[translate.Subject]string{
	translate.SubjectDeployment: "installer",
	translate.SubjectResource:   "operator",
	translate.SubjectDefaults:   "DefaultTuning",
	translate.SubjectTuning:     "tuning",
}

func release(plan translate.Plan) string {
	name := strings.TrimSpace(plan.Provider + " " + plan.Version)
	if plan.Release != "" && plan.Release != plan.Version {
		return fmt.Sprintf("%s (%s, as %s)", name, plan.Confidence, plan.Release)
	}
	return fmt.Sprintf("%s (%s)", name, plan.Confidence)
}

// Explanation is the JSON form of one target of [Explain].
type Explanation struct {
	input.Place

	Cluster    string               `json:"cluster"`
	Container  string               `json:"container,omitempty"`
	Provider   string               `json:"provider"`
	Version    string               `json:"version,omitempty"`
	Release    string               `json:"release,omitempty"`
	Confidence translate.Confidence `json:"confidence"`
	Settings   []translate.Setting  `json:"settings"`
}

// Explanations returns the same information as [Explain], for JSON.
func Explanations(result *input.Result) []Explanation {
	targets := []Explanation{}
	for _, t := range result.Targets {
		targets = append(targets, Explanation{
			t.Place, t.Cluster, t.Container, t.Plan.Provider, t.Version, t.Plan.Release, t.Plan.Confidence,
			append([]translate.Setting{}, t.Departures()...),
		})
	}
	return targets
}
