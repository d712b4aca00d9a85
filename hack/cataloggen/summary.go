package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// summarize describes the changes to a provider in Markdown, or returns "" if there are none. A new release is
// compared with the previous release, and a recorded release with its recorded data.
func summarize(provider string, recorded map[string]release, releases []release) string {
	var text strings.Builder
	for i, r := range releases {
		before, known := recorded[r.Version]
		heading := "read again"
		if !known {
			heading, before = "new", releases[max(i-1, 0)]
		}
		changes := slices.Concat(
			compare("flags", before.Flags, r.Flags),
			compare("gates", before.Gates, r.Gates),
			compare("controllers of worker flags", before.workers, r.workers),
		)
		if !reflect.DeepEqual(before.manifest, r.manifest) {
			changes = append(changes, "the manifest changed")
		}
		if known && before.Commit != r.Commit {
			changes = append(changes, fmt.Sprintf("its tag moved from %s to %s", before.Commit, r.Commit))
		}
		if known && len(changes)+len(r.gaps) == 0 {
			continue
		}
		fmt.Fprintf(&text, "- %s (%s)\n", r.Version, heading)
		for _, line := range slices.Concat(changes, r.gaps) {
			fmt.Fprintf(&text, "  - %s\n", strings.Join(strings.Fields(line), " "))
		}
	}
	if text.Len() == 0 {
		return ""
	}
	return fmt.Sprintf("### %s\n\n%s\n", provider, &text)
}

// compare names the entries that were added, removed or changed.
func compare[T any](what string, before, after map[string]T) []string {
	names := map[string][]string{}
	for name, value := range after {
		if old, had := before[name]; !had {
			names["added"] = append(names["added"], name)
		} else if !reflect.DeepEqual(old, value) {
			names["changed"] = append(names["changed"], name)
		}
	}
	for name := range before {
		if _, has := after[name]; !has {
			names["removed"] = append(names["removed"], name)
		}
	}
	var lines []string
	for _, change := range slices.Sorted(maps.Keys(names)) {
		slices.Sort(names[change])
		lines = append(lines, fmt.Sprintf("%s %s: `%s`", what, change, strings.Join(names[change], "`, `")))
	}
	return lines
}
