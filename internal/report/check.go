package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

func (p Palette) line(f input.Finding) string {
	severity := p.Severity(f.Severity)
	if f.Accepted {
		severity = "accepted"
	}
	return fmt.Sprintf("%s: %s: %s %s", p.paint(bold, text.Escape(f.Position.String())), severity,
		text.Escape(f.String()), p.paint(dim, "["+string(f.Code)+"]"))
}

// Text returns one line for each finding, starting with file:line:column so that editors can link to it.
// A repeated warning or note is written once, and names its other locations. Accepted findings are left out.
func Text(result *input.Result, palette Palette) string {
	findings := slices.DeleteFunc(slices.Clone(result.Findings), func(f input.Finding) bool { return f.Accepted })
	repeats := map[translate.Finding][]string{}
	for _, f := range findings {
		repeats[f.Finding] = append(repeats[f.Finding], fmt.Sprintf("%s:%d", f.File, f.Line))
	}
	var out strings.Builder
	for _, f := range findings {
		if places := repeats[f.Finding]; f.Severity != translate.Error {
			if places == nil {
				continue
			}
			delete(repeats, f.Finding)
			if others := slices.Compact(places)[1:]; len(others) > 0 {
				shown := 1
				if f.Incomplete { // Every source that was not checked is named.
					shown = len(others)
				}
				f.Message, f.Cluster = f.Message+" (also at "+firstFew(others, shown)+")", ""
			}
		}
		// A shared base may be invalid in only some of the clusters that use it, so name those clusters.
		if f.Cluster != "" && !tree.Within(f.File, f.Cluster) && f.Cluster != strings.Join(result.Clusters, ", ") {
			f.Message += " (in " + f.Cluster + ")"
		}
		out.WriteString(palette.line(f) + "\n")
	}
	return out.String()
}

// Accepted returns one line for each accepted finding.
func Accepted(result *input.Result, palette Palette) (lines string) {
	for _, f := range result.Findings {
		if f.Accepted {
			lines += palette.line(f) + "\n"
		}
	}
	return lines
}

// Summary counts what was examined and what was found.
func Summary(result *input.Result) string {
	if len(result.Examined) == 0 && len(result.Findings) == 0 {
		return "Nothing to check: the input has no provider Deployment, tuning, flag set or operator resource."
	}
	summary := fmt.Sprintf("%s checked: %s, %s, %s", count(len(result.Examined), "object"),
		count(result.Count(translate.Error), "error"), count(result.Count(translate.Warning), "warning"),
		count(result.Count(translate.Note), "note"))
	if accepted := result.Accepted(); accepted > 0 {
		summary += fmt.Sprintf(", %d accepted", accepted)
	}
	summary += "."
	if incomplete := result.Incomplete(); incomplete > 0 {
		summary += fmt.Sprintf("\nThe check is incomplete: %s about something that was not checked. "+
			"Fix the cause, or run `capiflags check --accept`.", count(incomplete, "warning"))
	}
	if len(result.Clusters) > 0 {
		summary += fmt.Sprintf("\n%s, each checked separately: %s.",
			count(len(result.Clusters), "cluster"), text.Escape(firstFew(result.Clusters, 8)))
	}
	if len(result.Skipped) > 0 {
		summary += fmt.Sprintf("\nSkipped %s that cannot be read, with no mention of a provider; --verbose lists them.",
			count(len(result.Skipped), "file"))
	}
	return summary
}

// firstFew lists the first names, and counts the rest.
func firstFew(names []string, limit int) string {
	if len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	return strings.Join(names, ", ")
}

// Check is the JSON form of a result.
type Check struct {
	Findings []input.Finding `json:"findings"`
	Summary  struct {
		Objects  int `json:"objects"`
		Errors   int `json:"errors"`
		Warnings int `json:"warnings"`
		Notes    int `json:"notes"`
		// Incomplete counts the warnings about something that was not checked. Accepted is not part of any other count.
		Incomplete int `json:"incomplete"`
		Accepted   int `json:"accepted"`
		Skipped    int `json:"skipped,omitempty"`
		// Clusters is left out unless there are several.
		Clusters []string `json:"clusters,omitempty"`
	} `json:"summary"`
	// Skipped are the files that cannot be read and do not mention a provider.
	Skipped []input.Skipped `json:"skipped,omitempty"`
}

// CheckOf returns the findings and their counts.
func CheckOf(result *input.Result) Check {
	c := Check{Findings: append([]input.Finding{}, result.Findings...), Skipped: result.Skipped}
	s := &c.Summary
	s.Objects, s.Skipped, s.Clusters = len(result.Examined), len(result.Skipped), result.Clusters
	s.Errors, s.Warnings = result.Count(translate.Error), result.Count(translate.Warning)
	s.Notes, s.Incomplete, s.Accepted = result.Count(translate.Note), result.Incomplete(), result.Accepted()
	return c
}
