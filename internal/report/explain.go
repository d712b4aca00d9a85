package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags"
)

// Explain writes, for each target, every tuned flag with its value, default and source.
func Explain(w io.Writer, result *input.Result) error {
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
		for _, s := range target.Plan.Settings {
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
		return write(w, "The input has no provider Deployment, tuning or operator resource.\n")
	}
	if details := details(result.Findings); details != "" {
		parts = append(parts, "Details of the findings:\n"+details)
	}
	return write(w, strings.Join(parts, "\n"))
}

// details returns what is too long for a finding's one line.
func details(findings []input.Finding) string {
	var out strings.Builder
	for _, f := range findings {
		if f.Detail != "" {
			out.WriteString("  " + text.Escape(f.Position.String()+": "+f.Field+": "+f.Detail) + "\n")
		}
	}
	return out.String()
}

func source(target input.Target, s providerflags.Setting) string {
	if s.Subject == providerflags.SubjectDefaults && target.Defaults != nil {
		return target.Defaults.Sources[s.Source].String() + " " + s.Source
	}
	return sourceNames[s.Subject] + " " + s.Source
}

var sourceNames = map[providerflags.Subject]string{
	providerflags.SubjectDeployment: "installer",
	providerflags.SubjectResource:   "operator",
	providerflags.SubjectDefaults:   "DefaultTuning",
	providerflags.SubjectTuning:     "tuning",
}

func release(plan providerflags.Plan) string {
	name := strings.TrimSpace(plan.Provider + " " + plan.Version)
	if plan.Release != "" && plan.Release != plan.Version {
		return fmt.Sprintf("%s (%s, as %s)", name, plan.Confidence, plan.Release)
	}
	return fmt.Sprintf("%s (%s)", name, plan.Confidence)
}

type explanation struct {
	input.Place

	Cluster    string                   `json:"cluster"`
	Container  string                   `json:"container,omitempty"`
	Provider   string                   `json:"provider"`
	Version    string                   `json:"version,omitempty"`
	Release    string                   `json:"release,omitempty"`
	Confidence providerflags.Confidence `json:"confidence"`
	Settings   []providerflags.Setting  `json:"settings"`
}

// ExplainJSON writes what [Explain] does, as JSON.
func ExplainJSON(w io.Writer, result *input.Result) error {
	targets := []explanation{}
	for _, t := range result.Targets {
		targets = append(targets, explanation{
			t.Place, t.Cluster, t.Container, t.Plan.Provider, t.Version, t.Plan.Release, t.Plan.Confidence,
			append([]providerflags.Setting{}, t.Plan.Settings...),
		})
	}
	return WriteJSON(w, struct {
		Targets []explanation `json:"targets"`
	}{targets})
}
