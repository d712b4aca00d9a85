package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/diff"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

const (
	addedTitle   = "New flags, at their defaults: "
	removedTitle = "Removed flags that were not set: "
)

// DiffText returns the new findings, which need a decision, and then what changes for each provider.
func DiffText(r *diff.Report, palette Palette) string {
	var out strings.Builder
	out.WriteString(Text(&input.Result{Findings: judged(r)}, palette))
	if len(r.Unchecked) > 0 {
		out.WriteString("Changed, but not checked:\n")
	}
	for _, f := range r.Unchecked {
		out.WriteString(palette.line(f) + "\n")
	}
	if out.Len() > 0 && len(r.Providers) > 0 {
		out.WriteString("\n")
	}
	for _, p := range r.Providers {
		title := palette.paint(bold, text.Escape(providerTitle(p)))
		fmt.Fprintf(&out, "%s: %s\n", title, text.Escape(versions(p, " -> ")))
		if line := restart(p); line != "" {
			out.WriteString("  " + line + "\n")
		}
		changed, added, removed := groupValues(p.Values)
		rows := [][]string{{"FLAG OR GATE", "BEFORE", "AFTER", ""}}
		for _, v := range changed {
			rows = append(rows, valueRow(v, func(cell string) string { return cell }))
		}
		if len(changed) > 0 {
			out.WriteString(Table("  ", rows))
		}
		out.WriteString(nameList("  "+addedTitle, added, text.Escape))
		out.WriteString(nameList("  "+removedTitle, removed, text.Escape) + "\n")
	}
	return out.String() + diffSummary(r) + "\n"
}

// judged returns the new findings that are not also listed as unchecked.
func judged(r *diff.Report) []input.Finding {
	isListed := func(f input.Finding) bool { return slices.Contains(r.Unchecked, f) }
	return slices.DeleteFunc(slices.Clone(r.Findings), isListed)
}

func diffSummary(r *diff.Report) string {
	findings := input.Result{Findings: r.Findings}
	if len(r.Providers)+len(r.Unchecked) == 0 && len(r.Findings) == findings.Count(translate.Note) {
		return "No provider changes, and there are no new findings."
	}
	restarts := 0
	for _, p := range r.Providers {
		if p.Restarts {
			restarts++
		}
	}
	summary := fmt.Sprintf("%s, %s.",
		count(findings.Count(translate.Error), "new error"), count(findings.Count(translate.Warning), "new warning"))
	if len(r.Providers) > 0 || len(r.Unchecked) == 0 {
		providers := count(len(r.Providers), "provider")
		summary = fmt.Sprintf("%s changed, %d with a restart: %s", providers, restarts, summary)
	}
	if len(r.Unchecked) > 0 {
		files := map[string]bool{}
		for _, f := range r.Unchecked {
			files[f.File] = true
		}
		summary += fmt.Sprintf(" The comparison is incomplete: %s changed and could not be checked.",
			count(len(files), "source"))
	}
	return summary
}

func providerTitle(p diff.Provider) string {
	title := p.Provider
	if p.Namespace != "" {
		title += " in " + p.Namespace
	}
	if p.Cluster != "" {
		title += ", cluster " + p.Cluster
	}
	return title
}

func versions(p diff.Provider, arrow string) string {
	switch {
	case p.From == nil:
		return "added at " + releaseName(p.To)
	case p.To == nil:
		return "removed, was " + releaseName(p.From)
	case *p.From == *p.To:
		return releaseName(p.To)
	}
	return releaseName(p.From) + arrow + releaseName(p.To)
}

func releaseName(r *diff.Release) string {
	switch name := cmp.Or(r.Version, "no pinned version"); r.Confidence {
	case translate.Unknown:
		return name + " (flags unknown)"
	case translate.Assumed:
		return name + " (flags assumed from " + r.Release + ")"
	default:
		return name
	}
}

func restart(p diff.Provider) string {
	switch {
	case p.From == nil || p.To == nil:
		return ""
	case p.Restarts:
		return "The pods restart, because " + p.Reason + "."
	}
	return "The pods do not restart."
}

// groupValues keeps the table short: an added or removed flag that no argument
// sets is only listed by name, unless it is a worker count.
func groupValues(values []diff.Value) (changed []diff.Value, added, removed []string) {
	for _, v := range values {
		switch {
		case v.From != nil && v.To != nil || v.Explicit() || v.Gate != "" || v.Role == v1alpha1.RoleReconciler:
			changed = append(changed, v)
		case v.From == nil:
			added = append(added, valueName(v))
		default:
			removed = append(removed, valueName(v))
		}
	}
	// A value that changes or goes may need a decision. Something new rarely does.
	isNew := func(v diff.Value) bool { return v.From == nil }
	old := slices.DeleteFunc(slices.Clone(changed), isNew)
	return append(old, slices.DeleteFunc(changed, func(v diff.Value) bool { return !isNew(v) })...), added, removed
}

func nameList(title string, names []string, quote func(string) string) string {
	if len(names) == 0 {
		return ""
	}
	return title + join(names, ", ", quote) + "\n"
}

func valueName(v diff.Value) string { return cmp.Or(v.Gate, "--"+v.Flag) }

func valueRow(v diff.Value, quote func(string) string) []string {
	return []string{quote(valueName(v)), stateCell(v.From, quote), stateCell(v.To, quote), remark(v)}
}

func stateCell(s *diff.State, quote func(string) string) string {
	switch {
	case s == nil:
		return "-"
	case s.Default:
		return quote(cmp.Or(s.Value, `""`)) + " (default)"
	}
	return quote(cmp.Or(s.Value, `""`))
}

func remark(v diff.Value) string {
	noun := "flag"
	if v.Gate != "" {
		noun = "gate"
	} else if v.Role == v1alpha1.RoleReconciler {
		noun = "worker flag"
	}
	switch {
	case v.Ignored && v.From == nil:
		return "now has an effect"
	case v.Ignored:
		return "no longer has an effect"
	case v.From == nil:
		return "new " + noun
	case v.To == nil:
		return "removed " + noun
	case v.Gate != "":
		return "the gate flips"
	}
	return ""
}

// DiffMarkdown returns the same information as [DiffText], for a pull request comment.
func DiffMarkdown(r *diff.Report) string {
	var out strings.Builder
	fmt.Fprintf(&out, "## Cluster API providers\n\n%s\n", diffSummary(r))
	out.WriteString(findingTable("New finding", judged(r)) + findingTable("Changed, but not checked", r.Unchecked))
	for _, p := range r.Providers {
		summary := strings.TrimSpace(code(versions(p, " → ")) + ". " + restart(p))
		fmt.Fprintf(&out, "\n### %s\n\n%s\n", code(providerTitle(p)), summary)
		changed, added, removed := groupValues(p.Values)
		if len(changed) > 0 {
			out.WriteString("\n| Flag or gate | Before | After | |\n|---|---|---|---|\n")
		}
		for _, v := range changed {
			fmt.Fprintf(&out, "| %s |\n", strings.Join(valueRow(v, code), " | "))
		}
		out.WriteString(nameList("\n"+addedTitle, added, code) + nameList("\n"+removedTitle, removed, code))
	}
	return out.String()
}

func findingTable(title string, findings []input.Finding) string {
	if len(findings) == 0 {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "\n| %s | Place | Cause and fix |\n|---|---|---|\n", title)
	for _, f := range findings {
		place, severity := fmt.Sprintf("%s:%d", f.File, f.Line), string(f.Severity)
		if f.Accepted {
			severity = "accepted"
		}
		fmt.Fprintf(&out, "| **%s** %s | %s | %s |\n", severity, f.Code, code(place), code(f.String()))
	}
	return out.String()
}

// code returns a Markdown code span, so that text from the input cannot become
// markup or an @mention, or end a table cell.
func code(s string) string {
	s, fence := strings.ReplaceAll(text.Escape(s), "|", `\|`), "`"
	for strings.Contains(s, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		s = " " + s + " "
	}
	return fence + s + fence
}
