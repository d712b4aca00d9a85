package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

var effectTitles = map[providermetrics.Effect]string{
	providermetrics.InEffect:     "took effect",
	providermetrics.NotInEffect:  "did NOT take effect",
	providermetrics.NoController: "drives no controller in this mode",
	providermetrics.Unproven:     "cannot be proved",
}

// Advice returns, for each provider, its busy controllers, the diagnosis with
// the change, and whether its worker counts took effect.
func Advice(all []providermetrics.Advice, palette Palette) string {
	var parts []string
	for _, a := range all {
		parts = append(parts,
			adviceHeading(a, palette), busyControllers(a, palette), diagnosis(a, palette), workerCounts(a, palette))
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// AdviceInBrief returns the diagnoses and any count that did not take effect. It
// accompanies the tunings of -o yaml.
func AdviceInBrief(all []providermetrics.Advice, palette Palette) string {
	var out strings.Builder
	for _, a := range all {
		out.WriteString(adviceHeading(a, palette) + diagnosis(a, palette) + notInEffect(a, palette))
	}
	return out.String()
}

func adviceHeading(a providermetrics.Advice, palette Palette) string {
	about := strings.TrimPrefix(a.Namespace+"/"+a.Deployment, "/")
	if a.Seconds > 0 {
		about += ", over " + text.Duration(time.Duration(math.Round(a.Seconds))*time.Second)
	}
	if a.Source != "" {
		about += ", from " + a.Source
	}
	title := text.Escape(strings.TrimSpace(a.Provider + " " + a.Version))
	return palette.paint(bold, title) + "  " + palette.paint(dim, text.Escape(about)) + "\n"
}

func busyControllers(a providermetrics.Advice, palette Palette) string {
	const leastBusy = 0.05 // Less would be shown as 0.0.
	busy := slices.DeleteFunc(slices.Clone(a.Controllers), func(c providermetrics.Controller) bool {
		return c.Busy < leastBusy && c.Backlog == 0 && c.FailureRate == 0
	})
	if len(busy) == 0 {
		return ""
	}
	rows := [][]string{{"CONTROLLER", "WORKERS BUSY", "BACKLOG", "WAIT", "RECONCILES"}}
	for _, c := range busy {
		reconciles := fmt.Sprintf("%.1f/s", c.ReconcileRate)
		if c.FailureRate > 0 && c.ReconcileRate > 0 {
			reconciles += fmt.Sprintf(", %.0f%% fail", 100*c.FailureRate/c.ReconcileRate)
		}
		rows = append(rows, []string{
			text.Clip(c.Name, 60), fmt.Sprintf("%s %.1f of %d", bar(c.Load()), c.Busy, c.Workers),
			fmt.Sprintf("%d → %d", c.BacklogBefore, c.Backlog), fmt.Sprintf("%.1fs", c.WaitSeconds), reconciles,
		})
	}
	lines := strings.Split(Table("  ", rows), "\n")
	for i, c := range busy {
		if c.Behind {
			lines[i+1] = palette.paint(yellow, lines[i+1])
		}
	}
	return strings.Join(lines, "\n")
}

func bar(share float64) string {
	const cells = 10
	filled := int(math.Round(cells * min(1, share)))
	return strings.Repeat("█", filled) + strings.Repeat("░", cells-filled)
}

func diagnosis(a providermetrics.Advice, palette Palette) string {
	look := boldYellow
	if a.Verdict == providermetrics.Healthy {
		look = boldGreen
	}
	title := strings.NewReplacer("-", " ", "cpu", "CPU").Replace(string(a.Verdict)) + ":"
	out := "  " + palette.paint(look, strings.ToUpper(title[:1])+title[1:]) + " " + text.Escape(a.Diagnosis) + ".\n"
	for _, c := range a.Changes {
		change := fmt.Sprintf("--%s from %s to %s", c.Flag, shortValue(cmp.Or(c.From, "unset")), c.To)
		out += "  Raise " + palette.paint(bold, text.Escape(change)) + " (" + c.Reason + ").\n"
	}
	for _, note := range a.Notes {
		out += "  " + text.Escape(note) + "\n"
	}
	return out
}

// workerCounts returns a table of the counts that were set, and summarizes the defaults.
func workerCounts(a providermetrics.Advice, palette Palette) string {
	rows := [][]string{{"FLAG", "ASKED", "RUNNING", "EFFECT"}}
	var idle []string
	defaults := 0
	for _, c := range a.WorkerCounts {
		switch {
		case c.Given || c.Effect == providermetrics.NotInEffect:
			running := "-"
			if c.Running > 0 {
				running = strconv.Itoa(c.Running)
			}
			rows = append(rows, []string{"--" + c.Flag, text.Clip(c.Asked, 20), running, effectTitles[c.Effect]})
		case c.Effect == providermetrics.InEffect:
			defaults++
		case c.Effect == providermetrics.NoController:
			idle = append(idle, "--"+c.Flag)
		}
	}
	out := ""
	if len(rows) > 1 {
		out = Table("  ", rows) + notInEffect(a, palette)
	}
	say := func(line string) { out += "  " + palette.paint(dim, text.Escape(line)) + "\n" }
	if defaults > 0 {
		say("In effect at the default: " + count(defaults, "worker flag") + ".")
	}
	if len(idle) > 0 {
		say("Driving no controller in this mode: " + strings.Join(idle, ", ") + ".")
	}
	var arguments []string
	for _, flag := range slices.Sorted(maps.Keys(a.FromArguments)) {
		arguments = append(arguments, "--"+flag+"="+shortValue(a.FromArguments[flag]))
	}
	if len(arguments) > 0 {
		say("Known from the arguments only: " + strings.Join(arguments, ", ") + ".")
	}
	return out
}

func notInEffect(a providermetrics.Advice, palette Palette) string {
	var differences []string
	for _, c := range a.WorkerCounts {
		if c.Effect == providermetrics.NotInEffect {
			differences = append(differences, fmt.Sprintf("--%s is %s but the pod runs %d", c.Flag, c.Asked, c.Running))
		}
	}
	if len(differences) == 0 {
		return ""
	}
	if more := len(differences) - 1; more > 0 {
		differences[0] += fmt.Sprintf(" (and %d more)", more)
	}
	return palette.item(translate.Error, differences[0]+"; see the rollout with `capiflags status`")
}

// Progress returns a line that shows how much of a sampling time has passed.
func Progress(passed, total time.Duration) string {
	passed = min(passed, total)
	left := math.Ceil((total - passed).Seconds())
	return fmt.Sprintf("Sampling %s %3.0fs left", bar(float64(passed)/float64(total)), left)
}
