package operator

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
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
	case c.resource.operator.AtLeast(mergesGates):
		origin, list = c.Origins.Args[(*args)[i]], c.respellGates((*args)[i][len(cmdline.GatesPrefix):], values, field)
	case isManager:
		c.warnOfResetGates((*args)[i][len(cmdline.GatesPrefix):], values, field)
	}
	if (*args)[i] = cmdline.GatesPrefix + cmdline.MergeGates(list, values); origin != "" {
		c.setOrigin(container, (*args)[i], origin)
	}
	c.ReplacesGates = c.ReplacesGates || isManager && !c.resource.operator.AtLeast(mergesGates)
}

// respellGates returns a list of gates as the operator reads it before merging.
func (c *customizer) respellGates(list string, own map[string]string, field string) string {
	var entries []string
	for _, gate := range cmdline.SplitGates(list) {
		entry := gate.Entry
		name, value, isPair := strings.Cut(c.resource.valueOf(entry), "=")
		if on, _ := strconv.ParseBool(value); on && value != "true" && own[name] == "" {
			c.report(translate.Warning, translate.CodeOverridden, field, fmt.Sprintf(
				"the operator's merge reads %s=%s as false; write true, or set the gate here", text.Name(name), value))
		}
		if isPair && !cmdline.HasPlaceholder(entry) {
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
	if lost, severity := c.lostGates(list, own); len(lost) > 0 {
		c.report(severity, translate.CodeCaution, field, fmt.Sprintf(
			"the operator %s replaces all gates, which loses %s; add what you need here", c.resource.operator,
			text.List(lost)))
	}
}

// lostGates returns the entries of a list that differ from their gates' defaults, and that own does not set.
func (c *customizer) lostGates(list string, own map[string]string) (lost []string, severity translate.Severity) {
	// A shipped value that nobody chose is only worth a note.
	severity = translate.Note
	if c.release == nil || list == "" {
		return nil, severity
	}
	known := c.release.FlagSet().FeatureGates
	for _, written := range cmdline.SplitGates(list) {
		name, value, _ := strings.Cut(c.resource.valueOf(written.Entry), "=")
		on, err := strconv.ParseBool(value)
		changesDefault := func(g v1alpha1.FeatureGate) bool { return g.Name == name && g.Default != on }
		if err != nil || own[name] != "" || !slices.ContainsFunc(known, changesDefault) {
			continue
		}
		lost = append(lost, name+"="+value)
		filled, _ := c.resource.fill(written.Entry, KeepOthers)
		if filled != written.Entry || c.Origins.Args[cmdline.GatesPrefix+list] != "" {
			severity = translate.Warning
		}
	}
	return lost, severity
}

// warnOfReplacedGates reports the gates that change because a --feature-gates argument replaces the whole list.
func (c *customizer) warnOfReplacedGates() {
	own := map[string]string{}
	for _, gate := range cmdline.SplitGates(c.gatesArgument.Value) {
		name, value, _ := strings.Cut(gate.Entry, "=")
		own[name] = value
	}
	fix := "use manager.featureGates, which merges"
	if !c.resource.operator.AtLeast(mergesGates) {
		fix = "list all that you need"
	}
	if lost, _ := c.lostGates(c.replacedGates, own); len(lost) > 0 {
		c.report(translate.Warning, translate.CodeCaution, c.gatesArgument.Field,
			"replaces the shipped gates, which loses "+text.List(lost)+"; "+fix)
	}
}
