package input

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/text"
)

var ourKinds = []string{v1alpha1.ProviderTuningKind, v1alpha1.ProviderFlagSetKind, v1alpha1.DefaultTuningKind}

func group(apiVersion string) string {
	name, _, _ := strings.Cut(apiVersion, "/")
	return name
}

func isOurs(apiVersion, kind string) bool {
	return strings.EqualFold(group(apiVersion), v1alpha1.GroupVersion.Group) ||
		slices.ContainsFunc(ourKinds, func(ours string) bool { return strings.EqualFold(ours, kind) })
}

func isDeployment(apiVersion, kind string) bool {
	return kind == "Deployment" && (group(apiVersion) == "apps" || apiVersion == "")
}

// Wanted reports whether objects of this kind need to be parsed. One without a
// kind may be the values of the operator's chart.
func Wanted(apiVersion, kind string) bool {
	return kind == "" || kind == "Secret" || isDeployment(apiVersion, kind) || isOurs(apiVersion, kind) ||
		operator.Handles(apiVersion, kind) || misspelt(apiVersion, kind) != ""
}

// misspelt returns the apiVersion and kind that an object probably means, when
// it is nearly one that is read. Passing over it would be a silent no-op.
func misspelt(apiVersion, kind string) string {
	builtIn := !strings.Contains(strings.TrimRight(group(apiVersion), "."), ".")
	switch nearest := text.Nearest(kind, operator.Kinds()); {
	case strings.EqualFold(group(apiVersion), operator.Group) && !strings.HasSuffix(kind, "List"),
		nearest == kind && text.Nearest(group(apiVersion), []string{operator.Group}) != "":
		return "apiVersion " + operator.Group + "/" + operator.APIVersion + " and kind " + cmp.Or(nearest, strings.Join(operator.Kinds(), " or "))
	case builtIn && text.Nearest(norm.NFKC.String(kind), []string{"Deployment"}) != "":
		return "apiVersion apps/v1 and kind Deployment"
	case builtIn && strings.EqualFold(strings.Trim(norm.NFKC.String(kind), " ."), "List"):
		return "apiVersion v1 and kind List"
	default:
		return ""
	}
}
