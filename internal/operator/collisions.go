package operator

import (
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/translate"
)

// collides reports an entry of additionalArgs that makes the operator stop.
func (c *customizer) collides(container int, argument Argument) bool {
	existing := ""
	if i := c.find(container, argument.Flag); i >= 0 {
		existing = (*c.args(container))[i]
	}
	severity, why := translate.Error, ""
	switch field, isOurs := c.Origins.Args[existing]; {
	case isOurs && existing != "":
		why = field + " sets it too"
	case c.Forced != nil && c.Forced.Flag == argument.Flag:
		why = "it sets this one itself"
	case container == c.deployment.Manager && (existing != "" || c.deployment.Node == nil) &&
		ships(c.release, argument.Flag):
		why = c.release.String() + " ships it"
	case existing != "" && c.deployment.Node == nil:
		severity, why = translate.Warning, "the provider's manifest may have it"
	case existing != "" && existing != argument.String():
		why = "the Deployment has it"
	default:
		// An identical argument that no other field sets was left by an earlier render.
		return false
	}
	c.report(severity, translate.CodeArgCollision, argument.Field,
		"the operator refuses a flag that is already there, and "+why+"; move it to deployment.containers[].args")
	return severity == translate.Error
}

// ships reports whether a release, which may be nil, ships a flag with a value.
func ships(release *translate.Release, flag string) bool {
	name, dashed := strings.CutPrefix(flag, "--")
	if release == nil || !dashed {
		return false
	}
	_, shipped := release.Shipped(name)
	return shipped
}

// noteUnstableOrder reports a map from which the operator appends more than one flag.
func (c *customizer) noteUnstableOrder() {
	var previous *Argument
	for _, argument := range c.Arguments {
		if !argument.FromMap || ships(c.release, argument.Flag) {
			continue
		}
		if previous != nil && slices.Equal(previous.Path[:len(previous.Path)-1], argument.Path[:len(argument.Path)-1]) {
			fix := "run `capiflags expand --ordered`"
			if !c.resource.operator.HasPatches() || c.resource.form.LacksPatches {
				fix = "install capiflags"
			}
			c.report(translate.Note, translate.CodeUnstableOrder, previous.Field,
				"a stock operator appends these in random order, so any edit can restart the provider; "+fix)
			return
		}
		previous = &argument
	}
}
