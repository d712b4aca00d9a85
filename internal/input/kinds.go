package input

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/input/sources"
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

// deployerKinds are read to find out what is deployed, and builtKinds are all the kinds that a build keeps.
var (
	deployerKinds = sources.Kinds()
	builtKinds    = slices.Concat([]string{"Deployment", operator.TurtlesKind}, operator.Kinds(),
		ourKinds, deployerKinds)
)

// isParsed reports whether a deployer or the planner needs objects of this kind.
func isParsed(apiVersion, kind string) bool {
	return slices.Contains(deployerKinds, kind) || isPlanned(apiVersion, kind)
}

// isPlanned reports whether the planner needs objects of this kind. An object without a
// kind may be the values of the operator's chart.
func isPlanned(apiVersion, kind string) bool {
	return kind == "" || kind == "Secret" || isDeployment(apiVersion, kind) || isOurs(apiVersion, kind) ||
		operator.Handles(apiVersion, kind) || intendedKind(apiVersion, kind) != ""
}

// intendedKind returns the apiVersion and kind that a misspelled object probably means, or "".
// Without this check, a typo would silently leave the object unchecked.
func intendedKind(apiVersion, kind string) string {
	builtIn := !strings.Contains(strings.TrimRight(group(apiVersion), "."), ".")
	switch nearest := text.Nearest(kind, operator.Kinds()); {
	case strings.EqualFold(group(apiVersion), operator.Group) && !strings.HasSuffix(kind, "List"),
		nearest == kind && text.Nearest(group(apiVersion), []string{operator.Group}) != "":
		return "apiVersion " + operator.Group + "/" + operator.APIVersion + " and kind " +
			cmp.Or(nearest, strings.Join(operator.Kinds(), " or "))
	case builtIn && text.Nearest(norm.NFKC.String(kind), []string{"Deployment"}) != "":
		return "apiVersion apps/v1 and kind Deployment"
	case builtIn && strings.EqualFold(strings.Trim(norm.NFKC.String(kind), " ."), "List"):
		return "apiVersion v1 and kind List"
	default:
		return ""
	}
}
