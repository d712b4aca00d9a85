package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/diff"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags"
)

const noChange = "No provider changes, and there are no new findings."

// DiffText writes what changes for each provider, and then the new findings.
func DiffText(w io.Writer, r *diff.Report, palette Palette) error {
	var out strings.Builder
	for _, p := range r.Providers {
		fmt.Fprintf(&out, "%s: %s\n", palette.paint(bold, text.Escape(providerTitle(p))), text.Escape(versions(p, " -> ")))
		if line := restart(p); line != "" {
			out.WriteString("  " + line + "\n")
		}
		changed, added, removed := groupValues(p.Values)
		rows := [][]string{{"FLAG OR GATE", "BEFORE", "AFTER", ""}}
		for _, v := range changed {
			plain := func(value string) string { return value }
			rows = append(rows, []string{valueName(v), stateCell(v.From, plain), stateCell(v.To, plain), remark(v)})
		}
		if len(changed) > 0 {
			out.WriteString(Table("  ", rows))
		}
		out.WriteString(nameList("  New flags, at their defaults: ", added, text.Escape) + nameList("  Flags that go, and were not set: ", removed, text.Escape) + "\n")
	}
	if err := Text(&out, &input.Result{Findings: r.Findings}, palette); err != nil {
		return err
	}
	return write(w, out.String()+diffSummary(r)+"\n")
}

// DiffMarkdown writes what [DiffText] does, for a pull request's comment.
func DiffMarkdown(w io.Writer, r *diff.Report) error {
	var out strings.Builder
	fmt.Fprintf(&out, "## Cluster API providers\n\n%s\n", diffSummary(r))
	if len(r.Findings) > 0 {
		out.WriteString("\n| New finding | Place | Cause and fix |\n|---|---|---|\n")
	}
	for _, f := range r.Findings {
		fmt.Fprintf(&out, "| **%s** %s | %s | %s |\n", f.Severity, f.Code, code(fmt.Sprintf("%s:%d", f.File, f.Line)), code(f.String()))
	}
	for _, p := range r.Providers {
		fmt.Fprintf(&out, "\n### %s\n\n%s\n", code(providerTitle(p)), strings.TrimSpace(code(versions(p, " → "))+". "+restart(p)))
		changed, added, removed := groupValues(p.Values)
		if len(changed) > 0 {
			out.WriteString("\n| Flag or gate | Before | After | |\n|---|---|---|---|\n")
		}
		for _, v := range changed {
			fmt.Fprintf(&out, "| %s | %s | %s | %s |\n", code(valueName(v)), stateCell(v.From, code), stateCell(v.To, code), remark(v))
		}
		out.WriteString(nameList("\nNew flags, at their defaults: ", added, code) + nameList("\nFlags that go, and were not set: ", removed, code))
	}
	return write(w, out.String())
}

// code returns a Markdown code span, in which a user's text is neither markup
// nor a mention, and does not end a table's cell.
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

func diffSummary(r *diff.Report) string {
	if len(r.Providers)+len(r.Findings) == 0 {
		return noChange
	}
	restarts := 0
	for _, p := range r.Providers {
		if p.Restarts {
			restarts++
		}
	}
	findings := input.Result{Findings: r.Findings}
	return fmt.Sprintf("%s changed, %d with a restart: %s, %s.", count(len(r.Providers), "provider"), restarts,
		count(findings.Count(providerflags.Error), "new error"), count(findings.Count(providerflags.Warning), "new warning"))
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
	case providerflags.Unknown:
		return name + " (flags unknown)"
	case providerflags.Assumed:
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

// groupValues keeps the table short: a flag that only comes or goes, and that
// nobody sets, is just named, unless it counts workers.
func groupValues(values []diff.Value) (changed []diff.Value, added, removed []string) {
	for _, v := range values {
		switch {
		case v.From != nil && v.To != nil || v.Given() || v.Gate != "" || v.Role == v1alpha1.RoleReconciler:
			changed = append(changed, v)
		case v.From == nil:
			added = append(added, valueName(v))
		default:
			removed = append(removed, valueName(v))
		}
	}
	return changed, added, removed
}

func nameList(title string, names []string, spell func(string) string) string {
	if len(names) == 0 {
		return ""
	}
	for i, name := range names {
		names[i] = spell(name)
	}
	return title + strings.Join(names, ", ") + "\n"
}

func valueName(v diff.Value) string { return cmp.Or(v.Gate, "--"+v.Flag) }

func stateCell(s *diff.State, spell func(string) string) string {
	switch {
	case s == nil:
		return "-"
	case s.Default:
		return spell(cmp.Or(s.Value, `""`)) + " (default)"
	}
	return spell(cmp.Or(s.Value, `""`))
}

func remark(v diff.Value) string {
	noun := "flag"
	if v.Gate != "" {
		noun = "gate"
	} else if v.Role == v1alpha1.RoleReconciler {
		noun = "worker flag"
	}
	switch {
	case v.From == nil:
		return "new " + noun
	case v.To == nil:
		return "the " + noun + " goes"
	case v.Gate != "":
		return "the gate flips"
	}
	return ""
}
