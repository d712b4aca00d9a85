package text

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate closest to name, ignoring letter case, or "" if none is close. A tie goes to the
// candidate that sorts first.
func Nearest(name string, candidates []string) string {
	name = strings.ToLower(name)
	best, bestDistance := "", min(max(2, len(name)/4), len(name)/2)+1
	for _, candidate := range candidates {
		if gap := len(candidate) - len(name); gap > bestDistance || -gap > bestDistance {
			continue
		}
		distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate))
		if distance < bestDistance || distance == bestDistance && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	return best
}

// IsTypo reports whether name differs from meant by at most two letters. [Nearest]
// allows more, and so also matches distinct names, such as awsmachinepool and awsmachine.
func IsTypo(name, meant string) bool {
	return meant != "" && levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(meant)) <= 2
}

// Choice returns the fix for a wrong name. It suggests the nearest candidate, or else lists all candidates.
func Choice[T ~string](name T, candidates []T) string {
	names := make([]string, len(candidates))
	for i, candidate := range candidates {
		names[i] = string(candidate)
	}
	if nearest := Nearest(string(name), names); nearest != "" {
		return `did you mean "` + nearest + `"?`
	}
	return "use one of " + strings.Join(names, ", ")
}
