// Package report presents results: as text for people, and as JSON, SARIF and
// JUnit for programs. Text from the input stays text in each of them.
package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags"
)

func (p Palette) line(f input.Finding) string {
	return fmt.Sprintf("%s: %s: %s %s", p.paint(bold, text.Escape(f.Position.String())), p.Severity(f.Severity),
		text.Escape(f.String()), p.paint(dim, "["+string(f.Code)+"]"))
}

// Text writes one line for each finding, in the form that editors can follow.
// A warning or note that repeats is written once, with its other places.
func Text(w io.Writer, result *input.Result, palette Palette) error {
	repeats := map[providerflags.Finding][]string{}
	for _, f := range result.Findings {
		repeats[f.Finding] = append(repeats[f.Finding], fmt.Sprintf("%s:%d", f.File, f.Line))
	}
	var out strings.Builder
	for _, f := range result.Findings {
		if places := repeats[f.Finding]; f.Severity != providerflags.Error {
			if places == nil {
				continue
			}
			delete(repeats, f.Finding)
			if others := slices.Compact(places)[1:]; len(others) > 0 {
				f.Message, f.Cluster = f.Message+alsoAt(others), ""
			}
		}
		// A base may be wrong in only some of the clusters that use it.
		if f.Cluster != "" && !tree.Within(f.File, f.Cluster) && f.Cluster != strings.Join(result.Clusters, ", ") {
			f.Message += " (in " + f.Cluster + ")"
		}
		out.WriteString(palette.line(f) + "\n")
	}
	return write(w, out.String())
}

func alsoAt(places []string) string {
	if len(places) == 1 {
		return " (also at " + places[0] + ")"
	}
	return fmt.Sprintf(" (also at %s and %d more)", places[0], len(places)-1)
}

// Summary counts what was examined and what was found.
func Summary(result *input.Result) string {
	if len(result.Examined) == 0 && len(result.Findings) == 0 {
		return "Nothing to check: the input has no provider Deployment, tuning, flag set or operator resource."
	}
	summary := fmt.Sprintf("%s checked: %s, %s, %s.", count(len(result.Examined), "object"),
		count(result.Count(providerflags.Error), "error"), count(result.Count(providerflags.Warning), "warning"),
		count(result.Count(providerflags.Note), "note"))
	if len(result.Clusters) > 0 {
		summary += "\n" + text.Escape(count(len(result.Clusters), "cluster")+", each judged on its own: "+firstFew(result.Clusters)+".")
	}
	if len(result.Skipped) > 0 {
		summary += "\nPassed over " + count(len(result.Skipped), "file") + " that cannot be read, with no sign of a provider; --verbose lists them."
	}
	return summary
}

// firstFew lists the first names, and counts the rest.
func firstFew(names []string) string {
	const limit = 8
	if len(names) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), len(names)-limit)
	}
	return strings.Join(names, ", ")
}
