package operator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags"
)

const gatesFlag = "--" + cmdline.GatesFlag

// setGates applies manager.featureGates, whose path is field.
func (c *customizer) setGates(container int, gates []Argument, field string) {
	if len(gates) == 0 {
		return
	}
	isManager, values := container == c.deployment.Manager, map[string]string{}
	for _, gate := range gates {
		if values[gate.Flag] = gate.Value; isManager {
			c.Origins.Gates[gate.Flag] = gate.Field
		}
	}
	args := c.args(container)
	i := c.find(container, gatesFlag)
	origin, list := gates[0].Field, ""
	switch {
	case i < 0:
		i, *args = len(*args), append(*args, "")
	case c.resource.operator.atLeast(mergesGates):
		origin, list = c.Origins.Args[(*args)[i]], c.respellGates((*args)[i][len(cmdline.GatesPrefix):], values, field)
	case isManager:
		c.warnOfResetGates((*args)[i][len(cmdline.GatesPrefix):], values, field)
	}
	if (*args)[i] = cmdline.GatesPrefix + cmdline.MergeGates(list, values); origin != "" {
		c.setOrigin(container, (*args)[i], origin)
	}
	c.ReplacesGates = c.ReplacesGates || isManager && !c.resource.operator.atLeast(mergesGates)
}

// respellGates returns a list of gates as the operator reads it before merging.
func (c *customizer) respellGates(list string, own map[string]string, field string) string {
	var entries []string
	for _, gate := range cmdline.SplitGates(list) {
		entry := gate.Entry
		name, value, isPair := strings.Cut(c.resource.valueOf(entry), "=")
		if on, _ := strconv.ParseBool(value); on && value != "true" && own[name] == "" {
			c.report(providerflags.Warning, providerflags.CodeOverridden, field, fmt.Sprintf(
				"the operator's merge reads %s=%s as false; write true, or set the gate here", text.Name(name), value))
		}
		if isPair && !hasVariable(entry) {
			entry = mergedGate(entry)
		}
		entries = append(entries, entry)
	}
	return strings.Join(entries, ",")
}

// mergedGate returns an entry as the operator's merge leaves it: anything but "true" is false.
func mergedGate(entry string) string {
	name, value, _ := strings.Cut(entry, "=")
	return name + "=" + strconv.FormatBool(value == "true")
}

// warnOfResetGates reports the gates that change because an older operator replaces the whole list.
func (c *customizer) warnOfResetGates(list string, own map[string]string, field string) {
	if c.release == nil {
		return
	}
	known := c.release.FlagSet().FeatureGates
	var reset []string
	// A shipped value that nobody chose is only worth a note.
	severity := providerflags.Note
	for _, written := range cmdline.SplitGates(list) {
		name, value, _ := strings.Cut(c.resource.valueOf(written.Entry), "=")
		on, err := strconv.ParseBool(value)
		if err != nil || own[name] != "" || !slices.ContainsFunc(known, func(g v1alpha1.FeatureGate) bool { return g.Name == name && g.Default != on }) {
			continue
		}
		reset = append(reset, name+"="+value)
		if filled, _ := c.resource.fill(written.Entry, KeepOthers); filled != written.Entry || c.Origins.Args[cmdline.GatesPrefix+list] != "" {
			severity = providerflags.Warning
		}
	}
	if len(reset) > 0 {
		c.report(severity, providerflags.CodeCaution, field, fmt.Sprintf(
			"the operator %s replaces all gates, which loses %s; add what you need here", c.resource.operator, text.List(reset)))
	}
}

// warnOfReplacedGates reports a --feature-gates argument that replaces a longer list.
func (c *customizer) warnOfReplacedGates(container int, argument Argument) {
	i := c.find(container, gatesFlag)
	if argument.Flag != gatesFlag || i < 0 || strings.Count((*c.args(container))[i], ",") <= strings.Count(argument.Value, ",") {
		return
	}
	fix := "use manager.featureGates, which merges"
	if !c.resource.operator.atLeast(mergesGates) {
		fix = "list all that you need"
	}
	c.report(providerflags.Warning, providerflags.CodeCaution, argument.Field, "replaces the shipped gates, so the others return to their defaults; "+fix)
}
