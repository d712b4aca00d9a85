package report

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/audit"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// Status returns a table of the providers, and below it what is wrong with each.
func Status(r *audit.Report, palette Palette) string {
	rows := [][]string{
		{"NAMESPACE", "DEPLOYMENT", "PROVIDER", "VERSION", "CONFIDENCE", "WORKERS", "SYNC PERIOD", "ROLLOUT"},
	}
	var details string
	for _, p := range r.Providers {
		rows = append(rows, []string{
			p.Namespace, p.Deployment, p.Provider, cmp.Or(p.Version, "?"), string(p.Confidence),
			valuesOf(&p, v1alpha1.RoleReconciler), valuesOf(&p, v1alpha1.RoleSyncPeriod), string(p.Rollout.State),
		})
		if lines := palette.problems(&p); lines != "" {
			details += fmt.Sprintf("\n%s:\n%s", text.Escape(p.Namespace+"/"+p.Deployment), lines)
		}
	}
	for _, t := range r.Tunings {
		name := text.Escape(path.Join(t.Namespace, t.Name))
		details += fmt.Sprintf("\n%s %s:\n%s", t.Kind, name, palette.items("", t.Findings))
	}
	if len(r.Providers) == 0 {
		return "No Cluster API provider was found.\n" + details
	}
	return Table("", rows) + details
}

// valuesOf lists the different values of a role's flags, the most common first.
func valuesOf(p *audit.Provider, role v1alpha1.Role) string {
	if p.Confidence == translate.Unknown {
		return "?"
	}
	var values []string
	counts := map[string]int{}
	for _, s := range p.Settings {
		if s.Role != role {
			continue
		}
		value := shortValue(cmp.Or(s.Value, "?"))
		if counts[value]++; counts[value] == 1 {
			values = append(values, value)
		}
	}
	slices.SortStableFunc(values, func(a, b string) int { return counts[b] - counts[a] })
	return cmp.Or(strings.Join(values, ","), "-")
}

func (p Palette) problems(provider *audit.Provider) (lines string) {
	if rollout := provider.Rollout; rollout.State == v1alpha1.RolloutFailed {
		lines = p.item(translate.Error, "the rollout is stuck: "+workload.DescribeFailure(rollout))
	} else if rollout.Message != "" {
		lines = p.item(translate.Note, rollout.Message)
	}
	lines += p.items("", provider.Findings)
	if u := provider.Upgrade; u != nil {
		at := "at " + u.Version + ": "
		lines += cmp.Or(p.items(at, u.Findings), p.item(translate.Note, at+"the settings work as they are"))
	}
	return lines
}

// item returns an indented line that starts with a severity.
func (p Palette) item(severity translate.Severity, message string) string {
	return "  " + p.Severity(severity) + ": " + text.Escape(message) + "\n"
}

func (p Palette) items(prefix string, findings translate.Findings) (lines string) {
	for _, f := range findings {
		lines += p.item(f.Severity, fmt.Sprintf("%s%s [%s]", prefix, f, f.Code))
	}
	return lines
}
