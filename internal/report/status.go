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
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// Status returns a table of the providers, and below it what is wrong with each.
func Status(r *audit.Report, palette Palette) string {
	var tunings strings.Builder
	for _, t := range r.Tunings {
		fmt.Fprintf(&tunings, "\n%s %s:\n", t.Kind, text.Escape(path.Join(t.Namespace, t.Name)))
		for _, f := range t.Findings {
			fmt.Fprintf(&tunings, "  %s: %s [%s]\n", palette.Severity(f.Severity), text.Escape(f.String()), f.Code)
		}
	}
	if len(r.Providers) == 0 {
		return "No Cluster API provider was found.\n" + tunings.String()
	}
	rows := [][]string{{"NAMESPACE", "DEPLOYMENT", "PROVIDER", "VERSION", "CONFIDENCE", "WORKERS", "SYNC PERIOD", "ROLLOUT"}}
	var details strings.Builder
	for _, p := range r.Providers {
		rows = append(rows, []string{
			p.Namespace, p.Deployment, p.Provider, cmp.Or(p.Version, "?"), string(p.Confidence),
			valuesOf(&p, v1alpha1.RoleReconciler), valuesOf(&p, v1alpha1.RoleSyncPeriod), string(p.Rollout.State),
		})
		if lines := problemLines(&p, palette); len(lines) > 0 {
			fmt.Fprintf(&details, "\n%s:\n  %s\n", text.Escape(p.Namespace+"/"+p.Deployment), strings.Join(lines, "\n  "))
		}
	}
	return Table("", rows) + details.String() + tunings.String()
}

// valuesOf lists the different values of a role's flags, the commonest first.
func valuesOf(p *audit.Provider, role v1alpha1.Role) string {
	if p.Confidence == providerflags.Unknown {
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

func problemLines(p *audit.Provider, palette Palette) []string {
	var lines []string
	say := func(severity providerflags.Severity, message string) {
		lines = append(lines, palette.Severity(severity)+": "+text.Escape(message))
	}
	if p.Rollout.State == v1alpha1.RolloutFailed {
		say(providerflags.Error, "the rollout is stuck: "+workload.DescribeFailure(p.Rollout))
	} else if p.Rollout.Message != "" {
		say(providerflags.Note, p.Rollout.Message)
	}
	for _, f := range p.Findings {
		say(f.Severity, fmt.Sprintf("%s [%s]", f, f.Code))
	}
	if u := p.Upgrade; u != nil {
		for _, f := range u.Findings {
			say(f.Severity, fmt.Sprintf("at %s: %s [%s]", u.Version, f, f.Code))
		}
		if len(u.Findings) == 0 {
			say(providerflags.Note, fmt.Sprintf("at %s: the settings work as they are", u.Version))
		}
	}
	return lines
}
