package sources

import (
	"slices"

	"github.com/Masterminds/semver/v3"

	"github.com/capiflags/capiflags/internal/operator"
)

// newestIn returns the release that Helm picks for a range, among releases that are sorted oldest first. It returns
// any other text as it is, and so too a range that has no upper bound or fits no release.
func newestIn(version string, releases []operator.Version) string {
	constraint, err := semver.NewConstraint(version)
	if err != nil || isOpenRange(version) {
		return version
	}
	for _, release := range slices.Backward(releases) {
		if constraint.Check(semver.MustParse(string(release))) {
			return string(release)
		}
	}
	return version
}

// isOpenRange reports whether a version is a range with no upper bound.
func isOpenRange(version string) bool {
	constraint, err := semver.NewConstraint(version)
	return version != "" && err == nil && constraint.Check(semver.New(1000, 0, 0, "", ""))
}
