package providerflags

import (
	"maps"
	"slices"
	"sort"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// config is a program with overrides on top of the installer's arguments. A
// later override hides an earlier one, and only the last is written.
type config struct {
	*program

	flags, gates map[string]*override
	// reported holds the generic flags that could not be translated, and have a finding already.
	reported []string
	// gateList caches installerGates.
	gateList []namedValue
}

// override is a value, or a removal, that a setting asks of a flag or a gate.
type override struct {
	origin

	value  string
	remove bool
	// previous is the override that this one hides. It returns if this one is withdrawn.
	previous *override
}

// namedValue is a value for a flag, a gate or a Kind, and the place that gives
// it. The origin's subject is empty for a default.
type namedValue struct {
	origin

	name, value string
}

// stageGates are built into component-base, and move every gate of a stage.
var stageGates = map[v1alpha1.Stage]string{v1alpha1.StageAlpha: "AllAlpha", v1alpha1.StageBeta: "AllBeta"}

func isStageGate(name string) bool {
	return name == stageGates[v1alpha1.StageAlpha] || name == stageGates[v1alpha1.StageBeta]
}

func newConfig(p *program) *config {
	return &config{program: p, flags: make(map[string]*override, 16), gates: map[string]*override{}}
}

func (c *config) setFlag(name, value string, at origin) {
	c.flags[name] = &override{origin: at.ofFlag(name), value: value, previous: c.flags[name]}
}

func (c *config) removeFlag(name string, at origin) {
	c.flags[name] = &override{origin: at.ofFlag(name), remove: true, previous: c.flags[name]}
}

func (c *config) setGate(name, value string, at origin) {
	c.gates[name] = &override{origin: at.ofGate(name), value: value, previous: c.gates[name]}
}

// withdraw takes back the last override of the flag or gate that an origin names.
func (c *config) withdraw(at origin) {
	name, overrides := at.flag, c.flags
	if at.gate != "" {
		name, overrides = at.gate, c.gates
	}
	if overrides[name] = overrides[name].previous; overrides[name] == nil {
		delete(overrides, name)
	}
}

// isGiven reports whether an override or an argument names a flag.
func (c *config) isGiven(name string) bool {
	return name != "" && (c.flags[name] != nil || c.line.Last(name) != nil)
}

// flagValue returns the value that a flag ends up with.
func (c *config) flagValue(name string) namedValue {
	if o := c.flags[name]; o != nil && o.remove {
		return namedValue{o.origin, name, c.definition(name).Default}
	} else if o != nil {
		return namedValue{o.origin, name, o.value}
	}
	if a := c.line.Last(name); a != nil {
		return namedValue{c.originOf(a), name, a.Value}
	}
	if shipped, ok := c.release.shipped[name]; ok && c.Alone {
		return namedValue{name: name, value: shipped}
	}
	return namedValue{name: name, value: c.definition(name).Default}
}

// gateValue returns the value that a gate ends up with. Its name is that of
// AllAlpha or AllBeta, where one of those decides.
func (c *config) gateValue(name string) namedValue {
	gate := c.release.gates[name]
	for _, name := range []string{name, stageGates[gate.Stage]} {
		if o := c.gates[name]; o != nil {
			return namedValue{o.origin, name, o.value}
		}
		for _, given := range slices.Backward(c.installerGates()) {
			if given.name == name && name != "" {
				return given
			}
		}
	}
	return namedValue{name: name, value: strconv.FormatBool(gate.Default)}
}

// isOn reports whether a boolean flag ends up true.
func (c *config) isOn(name string) bool {
	value, _ := c.variables().AtDefaults(c.flagValue(name).value)
	on, _ := strconv.ParseBool(value)
	return on
}

func (c *config) hasGatesFlag() bool {
	f := c.gatesFlag()
	return f != nil && (c.flags[f.Name] == nil || !c.flags[f.Name].remove)
}

// gateArguments returns the installer's uses of the gates flag that count.
func (c *config) gateArguments() []*cmdline.Argument {
	if !c.hasGatesFlag() {
		return nil
	}
	uses := c.line.Uses(c.gatesFlag().Name)
	if c.gatesFlag().Type == v1alpha1.TypeString && len(uses) > 1 {
		return uses[len(uses)-1:]
	}
	return uses
}

// installerGates returns the gates in the installer's arguments, in order.
func (c *config) installerGates() []namedValue {
	if !c.hasGatesFlag() {
		return nil
	}
	if c.gateList != nil {
		return c.gateList
	}
	for _, a := range c.gateArguments() {
		inArgument, gates := c.originOf(a), cmdline.SplitGates(a.Value)
		c.gateList = slices.Grow(c.gateList, len(gates))
		for _, gate := range gates {
			if gate.Entry == "" || c.variables().In(gate.Name) || !c.gatesAreStrict() && c.variables().IsBlank(gate.Entry) {
				continue
			}
			at := inArgument
			if field, ok := c.Origins.Gates[gate.Name]; ok {
				at = origin{subject: SubjectResource, field: field}
			}
			c.gateList = append(c.gateList, namedValue{at.ofGate(gate.Name), gate.Name, gate.Value})
		}
	}
	return c.gateList
}

// settings lists the flags and gates that an override or the installer's resource decides.
func (c *config) settings() []Setting {
	flags, gates := c.flags, c.gates
	if len(c.Origins.Args)+len(c.Origins.Gates) > 0 {
		flags, gates = maps.Clone(flags), maps.Clone(gates)
		c.addResourceSettings(flags, gates)
	}
	settings := make([]Setting, 0, len(flags)+len(gates))
	for _, name := range sortedKeys(flags) {
		f, o := c.definition(name), flags[name]
		settings = append(settings, Setting{
			Flag: name, Value: o.value, Default: f.Default, Role: f.Role, Removed: o.remove,
			Subject: o.subject, Source: o.source(),
		})
	}
	for _, name := range sortedKeys(gates) {
		o := gates[name]
		s := Setting{Flag: c.gatesFlag().Name, Gate: name, Value: o.value, Role: c.gatesFlag().Role, Subject: o.subject, Source: o.source()}
		if gate, ok := c.release.gates[name]; ok {
			s.Default = strconv.FormatBool(gate.Default)
		}
		after := sort.Search(len(settings), func(i int) bool { return settings[i].Flag > s.Flag })
		settings = slices.Insert(settings, after, s)
	}
	return settings
}

// addResourceSettings adds what the installer's resource asks for and gets as it is.
func (c *config) addResourceSettings(flags, gates map[string]*override) {
	for _, a := range slices.Backward(c.line.Arguments) {
		if c.subjectOf(&a) == SubjectResource && flags[a.Name] == nil && !c.line.Removed(&a) && !c.setsGates(&a) && validName(a.Name) {
			flags[a.Name] = &override{origin: c.originOf(&a), value: a.Value}
		}
	}
	for _, gate := range slices.Backward(c.installerGates()) {
		if gate.subject == SubjectResource && gates[gate.name] == nil && validName(gate.name) {
			gates[gate.name] = &override{origin: gate.origin, value: gate.value}
		}
	}
}

// write puts the overrides into the command line, and returns it.
func (c *config) write() (command, args []string) {
	for name, o := range c.flags {
		f, uses := c.definition(name), c.line.Uses(name)
		if !o.remove && len(uses) == 0 {
			c.line.Add(name, o.value)
		}
		for i, a := range uses {
			switch last := i == len(uses)-1; {
			case o.remove || !last && (cmdline.Accumulates(f.Type) || a.Flag == nil || c.parseError(a) != ""):
				c.line.Remove(a)
			case last && (a.OneDash || a.Form == cmdline.Valueless || !f.same(a.Value, o.value)):
				c.line.Replace(a, o.value)
			}
		}
	}
	if len(c.gates) > 0 {
		c.writeGates()
	}
	return c.line.Result()
}

// writeGates changes each gate where it stands, and adds new ones to the last list.
func (c *config) writeGates() {
	uses := c.gateArguments()
	missing := make(map[string]string, len(c.gates))
	for name, o := range c.gates {
		missing[name] = o.value
	}
	if len(uses) == 0 {
		c.line.Add(c.gatesFlag().Name, MergeGates("", missing))
	}
	for i, a := range uses {
		here := map[string]string{}
		for _, gate := range cmdline.SplitGates(a.Value) {
			if o := c.gates[gate.Name]; o != nil {
				here[gate.Name] = o.value
				delete(missing, gate.Name)
			}
		}
		list := a.Value
		if i == len(uses)-1 {
			maps.Copy(here, missing)
			if len(missing) > 0 && !c.gatesAreStrict() && c.variables().IsBlank(list) {
				list = ""
			}
		}
		if merged := MergeGates(list, here); merged != a.Value {
			c.line.Replace(a, merged)
		}
	}
}

// MergeGates sets gates in a list such as "A=true,B=${B:=false}". Other entries
// keep their place and spelling, and new ones follow in order.
func MergeGates(list string, gates map[string]string) string { return cmdline.MergeGates(list, gates) }
