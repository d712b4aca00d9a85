package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/upgrade"
)

// markup writes the parts of an upgrade plan in one format.
type markup struct {
	cluster, step func(title string) string
	table         func(rows [][]string) string
	list          func(title string, items []string) string
	finding       func(upgrade.Finding) string
	// quote makes text from the input safe.
	quote func(string) string
}

// UpgradeText returns a table of the steps for each cluster, and then what each step needs. write says that the user
// asked for the first step to be written.
func UpgradeText(plan *upgrade.Plan, write bool, palette Palette) string {
	m := markup{
		cluster: func(title string) string { return palette.paint(bold, title) + "\n\n" },
		step:    func(title string) string { return "\n" + palette.paint(bold, title) + "\n" },
		table: func(rows [][]string) string {
			for i, title := range rows[0] {
				rows[0][i] = strings.ToUpper(title)
			}
			return Table("", rows)
		},
		list: func(title string, items []string) string {
			return "  " + title + ":\n    " + strings.Join(items, "\n    ") + "\n"
		},
		finding: func(f upgrade.Finding) string { return palette.line(f.Finding) },
		quote:   text.Escape,
	}
	return m.plan(plan) + upgradeSummary(plan, write) + "\n"
}

// UpgradeMarkdown returns the same information as [UpgradeText], for a pull request.
func UpgradeMarkdown(plan *upgrade.Plan, write bool) string {
	m := markup{
		cluster: func(title string) string { return "### " + title + "\n\n" },
		step:    func(title string) string { return "\n#### " + title + "\n" },
		table: func(rows [][]string) string {
			table := "| " + strings.Join(rows[0], " | ") + " |\n" + strings.Repeat("|---", len(rows[0])) + "|\n"
			for _, row := range rows[1:] {
				table += "| " + strings.Join(row, " | ") + " |\n"
			}
			return table
		},
		list: func(title string, items []string) string {
			return "\n**" + title + "**\n\n- " + strings.Join(items, "\n- ") + "\n"
		},
		finding: func(f upgrade.Finding) string {
			return fmt.Sprintf("%s: %s", code(fmt.Sprintf("%s:%d", f.File, f.Line)), code(f.String()))
		},
		quote: code,
	}
	return strings.TrimSpace("## Cluster API upgrade\n\n"+upgradeSummary(plan, write)+"\n\n"+m.plan(plan)) + "\n"
}

// plan writes the clusters. Those with the same plan are written once.
func (m markup) plan(plan *upgrade.Plan) string {
	var clusters, bodies []string
	for _, p := range plan.Providers {
		clusters = append(clusters, p.Cluster)
	}
	clusters = slices.Compact(clusters)
	names := map[string][]string{}
	for _, name := range clusters {
		body := m.clusterBody(plan, name)
		if names[body] == nil {
			bodies = append(bodies, body)
		}
		names[body] = append(names[body], name)
	}
	var out strings.Builder
	for _, body := range bodies {
		if len(clusters) > 1 {
			out.WriteString(m.cluster("Cluster " + m.quote(firstFew(names[body], 8))))
		}
		out.WriteString(body + "\n")
	}
	others := slices.DeleteFunc(slices.Clone(plan.Findings), func(f upgrade.Finding) bool { return f.Provider != "" })
	if len(others) > 0 {
		out.WriteString(strings.TrimPrefix(m.step("The repository"), "\n") + m.findings(others) + "\n")
	}
	return out.String()
}

func (m markup) clusterBody(plan *upgrade.Plan, cluster string) string {
	steps := slices.DeleteFunc(slices.Clone(plan.Steps), func(s *upgrade.Step) bool { return s.Cluster != cluster })
	providers := slices.DeleteFunc(slices.Clone(plan.Providers), func(p *upgrade.Provider) bool {
		return p.Cluster != cluster
	})
	body := m.table(m.rows(providers, steps))
	for _, step := range steps {
		if findings := m.findings(step.Findings); findings != "" {
			body += m.step("Step "+strconv.Itoa(step.Number)) + findings
		}
	}
	own := slices.DeleteFunc(slices.Clone(plan.Findings), func(f upgrade.Finding) bool {
		return f.Provider == "" || f.Cluster != cluster
	})
	if len(own) > 0 {
		body += m.step("The whole upgrade") + m.findings(own)
	}
	return body
}

// rows returns a row for each provider, with a column for each step.
func (m markup) rows(providers []*upgrade.Provider, steps []*upgrade.Step) [][]string {
	rows := [][]string{{"Provider", "Now"}}
	for _, step := range steps {
		rows[0] = append(rows[0], "Step "+strconv.Itoa(step.Number))
	}
	rows[0] = append(rows[0], "Written at")
	for _, p := range providers {
		name := p.Provider
		if slices.ContainsFunc(providers, func(o *upgrade.Provider) bool { return o != p && o.Provider == name }) {
			name += " in " + p.Namespace
		}
		version := cmp.Or(p.Version, "unpinned")
		if p.VersionUnknown {
			version = "unknown"
		}
		row := []string{m.quote(name), m.quote(version)}
		for _, step := range steps {
			cell := "-"
			if i := slices.IndexFunc(step.Changes, func(c upgrade.Change) bool { return c.Of == p }); i >= 0 {
				cell = m.quote(step.Changes[i].To)
			}
			row = append(row, cell)
		}
		place := m.quote(fmt.Sprintf("%s:%d", p.File, p.Line))
		if p.LeftAlone != "" {
			place += " (left alone: " + p.LeftAlone + ")"
		} else if p.File == "" {
			place = "-"
		}
		rows = append(rows, append(row, place))
	}
	return rows
}

// The titles under which findings are listed, in the order of their need for a decision.
const (
	titleErrors   = "Errors"
	titleByHand   = "To do by hand"
	titleSettings = "Settings that are carried over"
	titleDefaults = "Defaults and gates that move"
	titleNotes    = "Notes"
)

func titleOf(f upgrade.Finding) string {
	switch {
	case f.Severity == translate.Error:
		return titleErrors
	case f.Code == translate.CodeCarriedOver:
		return titleSettings
	case f.Code == translate.CodeDefaultMoves:
		return titleDefaults
	case f.Severity == translate.Note || f.Incomplete:
		return titleNotes
	}
	return titleByHand
}

func (m markup) findings(findings []upgrade.Finding) (out string) {
	for _, title := range []string{titleErrors, titleByHand, titleSettings, titleDefaults, titleNotes} {
		own := slices.DeleteFunc(slices.Clone(findings), func(f upgrade.Finding) bool { return titleOf(f) != title })
		var items []string
		for _, f := range own {
			item := m.finding(f)
			if title == titleDefaults {
				item = m.movedDefault(f, own)
			}
			if !slices.Contains(items, item) {
				items = append(items, item)
			}
		}
		if len(items) > 0 {
			out += m.list(title, items)
		}
	}
	return out
}

// movedDefault names all the providers in which a default moves in the same way.
func (m markup) movedDefault(f upgrade.Finding, all []upgrade.Finding) string {
	var providers []string
	for _, other := range all {
		if other.Message == f.Message && other.Detail == f.Detail {
			providers = append(providers, other.Provider)
		}
	}
	if f.Detail != "" {
		f.Message += " (" + f.Detail + ")"
	}
	return join(slices.Compact(providers), ", ", m.quote) + ": " + m.quote(f.Message)
}

func upgradeSummary(plan *upgrade.Plan, write bool) string {
	steps := 0
	for _, step := range plan.Steps {
		steps = max(steps, step.Number)
	}
	isLeft := func(s *upgrade.Step) bool {
		return s.Number == 1 && slices.ContainsFunc(s.Changes, func(c upgrade.Change) bool { return c.ByHand })
	}
	isEditable := func(s *upgrade.Step) bool {
		return s.Number == 1 && slices.ContainsFunc(s.Changes, func(c upgrade.Change) bool { return !c.ByHand })
	}
	switch {
	case plan.Rejected() && write:
		return "The upgrade has errors, so no file was changed."
	case plan.Rejected():
		return "The upgrade has errors."
	case steps == 0 && slices.ContainsFunc(plan.Findings, func(f upgrade.Finding) bool { return f.Incomplete }):
		return "No upgrade is planned, but some sources were not read; see the notes above."
	case len(plan.Providers) == 0:
		return "Nothing to upgrade: the input has no provider."
	case steps == 0:
		return "Nothing to upgrade."
	case !slices.ContainsFunc(plan.Steps, isEditable):
		return count(steps, "step") + ". The versions of step 1 must be set by hand."
	case write && slices.ContainsFunc(plan.Steps, isLeft):
		return fmt.Sprintf("Step 1 of %d is written in part. Set the other versions by hand, and roll it out.", steps)
	case write && steps == 1:
		return "The only step is written."
	case write:
		return fmt.Sprintf("Step 1 of %d is written. Roll it out, and run the same command for the next.", steps)
	}
	return count(steps, "step") + ". Add --write to make the edits of step 1."
}
