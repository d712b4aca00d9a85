package source

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
)

// entries returns what a group holds at the version that the program builds against.
func (in *interpreter) entries(name string) (entries []libraryEntry, gaps []string) {
	group := libraries().Groups[name]
	version, gap := in.libraryVersion(group)
	if gap != "" {
		gaps = append(gaps, gap)
	}
	for _, entry := range group.Entries {
		switch {
		case !entry.Versions.Contains(version) || entry.Linked != "" && !in.imported[entry.Linked]:
		case entry.Gap != "":
			gaps = append(gaps, in.describeGap("%s", entry.Gap))
		case entry.Group != "":
			inner, innerGaps := in.entries(entry.Group)
			for i := range inner {
				inner[i].Deprecated = inner[i].Deprecated || entry.Deprecated
			}
			entries, gaps = append(entries, inner...), append(gaps, innerGaps...)
		default:
			entries = append(entries, entry)
		}
	}
	return entries, gaps
}

// libraryVersion gives the release to look a group up at, and says so if that is a guess.
func (in *interpreter) libraryVersion(group libraryGroup) (version, gap string) {
	checked, ok := libraries().Modules[group.Module]
	if !ok {
		return "", ""
	}
	used, required := in.program.modules[group.Module]
	version = nearestRelease(used.version)
	switch {
	case !required:
		return checked.Before, in.describeGap("go.mod does not give the version of %s", group.Module)
	case used.fork != "":
		gap = fmt.Sprintf("%s is replaced by %s, whose flags are not known", used.path, used.fork)
	case !checked.Contains(version):
		gap = fmt.Sprintf("%s %s is not among the versions whose flags are known", used.path, used.version)
	case group.changesInNextMinor(used.version):
		gap = fmt.Sprintf("%s %s lies between releases whose flags differ", used.path, used.version)
	default:
		return version, ""
	}
	return version, used.position + ": " + gap
}

// nearestRelease maps a pre-release to the release that it leads to, and a
// pseudo-version to that of the tag before it.
func nearestRelease(version string) string {
	if base, err := module.PseudoVersionBase(version); err == nil && base != "" {
		version = base
	}
	version = semver.Canonical(version)
	return strings.TrimSuffix(version, semver.Prerelease(version))
}

// changesInNextMinor reports whether version is an untagged commit after which the
// next minor release changes the group. Commits after a patch release are on a
// release branch, and do not lead there.
func (g libraryGroup) changesInNextMinor(version string) bool {
	base := nearestRelease(version)
	var major, minor, patch int
	if _, err := fmt.Sscanf(base, "v%d.%d.%d", &major, &minor, &patch); err != nil || patch > 0 || !module.IsPseudoVersion(version) {
		return false
	}
	next := fmt.Sprintf("v%d.%d.0", major, minor+1)
	return slices.ContainsFunc(g.Entries, func(e libraryEntry) bool { return e.Versions.Contains(base) != e.Versions.Contains(next) })
}
