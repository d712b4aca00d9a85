package translate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// config is the installer's parsed arguments with edits on top. The override step builds it, and the later steps
// only read it.
type config struct {
	*program

	line         *cmdline.Line
	flags, gates map[string]*edit
	// rejected holds the generic flags that could not be translated. They already have a finding.
	rejected []string
	// gateList caches installerGates.
	gateList []namedValue
}

// edit is a new value for a flag or a gate, or the removal of a flag.
type edit struct {
	origin

	value  string
	remove bool
	// previous is the earlier edit of the same name, which applies again if this edit is reverted.
	previous *edit
}

// namedValue is a value for a flag, a gate or a Kind, and its origin. The origin's subject is empty for a default.
type namedValue struct {
	origin

	name, value string
}

// is reports whether the value is a spelling of the given boolean.
func (v namedValue) is(on bool) bool {
	return cmdline.Same(v1alpha1.TypeBool, v.value, strconv.FormatBool(on))
}

// stageGates are built into component-base. Each sets all the gates of one stage.
var stageGates = map[v1alpha1.Stage]string{v1alpha1.StageAlpha: "AllAlpha", v1alpha1.StageBeta: "AllBeta"}

func isStageGate(name string) bool {
	return name == stageGates[v1alpha1.StageAlpha] || name == stageGates[v1alpha1.StageBeta]
}

// newConfig parses a container's arguments as the program's release does.
func newConfig(p program, container Container) *config {
	line := cmdline.Parse(container.Command, container.Args, p.variables(), cmdline.Syntax{
		Parser: p.release.parser, IsSwitch: isGenericSwitch,
		Flag:      func(name string) *v1alpha1.Flag { return p.release.lookup(name).public() },
		Shorthand: func(letter string) *v1alpha1.Flag { return p.release.shorthands[letter].public() },
	})
	return &config{program: &p, line: line, flags: map[string]*edit{}, gates: map[string]*edit{}}
}

// clone returns a copy with its own edits. The copy shares the parsed arguments.
func (c *config) clone() *config {
	clone := *c
	clone.flags, clone.gates = maps.Clone(c.flags), maps.Clone(c.gates)
	return &clone
}

func (c *config) setFlag(name, value string, at origin) {
	c.flags[name] = &edit{origin: at.ofFlag(name), value: value, previous: c.flags[name]}
}

func (c *config) removeFlag(name string, at origin) {
	c.flags[name] = &edit{origin: at.ofFlag(name), remove: true, previous: c.flags[name]}
}

func (c *config) setGate(name, value string, at origin) {
	c.gates[name] = &edit{origin: at.ofGate(name), value: value, previous: c.gates[name]}
}

// without returns a copy that lacks the last edit of the flag or gate that an origin names.
func (c *config) without(at origin) *config {
	c = c.clone()
	name, edits := at.flag, c.flags
	if at.gate != "" {
		name, edits = at.gate, c.gates
	}
	if edits[name] = edits[name].previous; edits[name] == nil {
		delete(edits, name)
	}
	return c
}

// subjectOf says whether the installer's resource requests an argument, or only the Deployment has it.
func (c *config) subjectOf(a *cmdline.Argument) Subject {
	if _, ok := c.Origins.Args[c.line.Tokens[a.Index]]; ok {
		return SubjectResource
	}
	return SubjectDeployment
}

func (c *config) originOf(a *cmdline.Argument) origin { return c.originAt(a.Index).ofFlag(a.Name) }

// originAt traces a token to the installer's resource, or else to its position in the Deployment.
func (c *config) originAt(index int) origin {
	if field, ok := c.Origins.Args[c.line.Tokens[index]]; ok {
		return origin{subject: SubjectResource, field: field}
	}
	at, list := origin{subject: SubjectDeployment}, ".command["
	if index >= c.line.InCommand {
		list, index = ".args[", index-c.line.InCommand
		at.inArgs, at.argIndex = true, index
	}
	at.field = c.containerField + list + strconv.Itoa(index) + "]"
	return at
}

// parseError returns the reason why the parser refuses an argument of a known flag, or "".
func (c *config) parseError(a *cmdline.Argument) string {
	switch {
	case a.OneDash:
		return fmt.Sprintf("%s reads one dash as a run of letters; write --%s", c.release, a.Name)
	case a.Form == cmdline.Valueless:
		return fmt.Sprintf("--%s needs a value; write --%[1]s=VALUE", a.Name)
	}
	if value, known := c.variables().AtDefaults(a.Value); known {
		if expected := c.validateSyntax(c.definition(a.Name), value); expected != "" {
			return badValue(a.Name, a.Value, expected, c.subjectOf(a))
		}
	}
	return ""
}

// isGiven reports whether an edit or an argument names a flag.
func (c *config) isGiven(name string) bool {
	return name != "" && (c.flags[name] != nil || c.line.Last(name) != nil)
}

// flagValue returns a flag's final value.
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

// gateValue returns a gate's final value. The result is named AllAlpha or AllBeta if one of those gates decides.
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

// isOn reports whether a boolean flag's final value is true.
func (c *config) isOn(name string) bool {
	on, _ := c.parseBool(c.flagValue(name).value)
	return on
}

func (c *config) hasGatesFlag() bool {
	f := c.release.gatesFlag()
	return f != nil && (c.flags[f.Name] == nil || !c.flags[f.Name].remove)
}

// gateArguments returns the installer's uses of the gates flag that take effect.
func (c *config) gateArguments() []*cmdline.Argument {
	if !c.hasGatesFlag() {
		return nil
	}
	uses := c.line.Uses(c.release.gatesFlag().Name)
	if c.release.gatesFlag().Type == v1alpha1.TypeString && len(uses) > 1 {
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
		for _, gate := range cmdline.SplitGates(a.Value) {
			ignored := !c.release.gatesAreStrict() && c.variables().IsBlank(gate.Entry)
			if gate.Entry == "" || c.variables().In(gate.Name) || ignored {
				continue
			}
			at := c.originOf(a)
			if field, ok := c.Origins.Gates[gate.Name]; ok {
				at = origin{subject: SubjectResource, field: field}
			}
			c.gateList = append(c.gateList, namedValue{at.ofGate(gate.Name), gate.Name, gate.Value})
		}
	}
	return c.gateList
}

// settings lists the flags and gates that an edit or the installer's resource decides.
func (c *config) settings() []Setting {
	flags, gates := maps.Clone(c.flags), maps.Clone(c.gates)
	for _, a := range slices.Backward(c.line.Arguments) {
		unchanged := flags[a.Name] == nil && !c.line.Removed(a)
		if unchanged && c.subjectOf(a) == SubjectResource && !c.setsGates(a) && ValidName(a.Name) {
			flags[a.Name] = &edit{origin: c.originOf(a), value: a.Value}
		}
	}
	for _, gate := range slices.Backward(c.installerGates()) {
		if gate.subject == SubjectResource && gates[gate.name] == nil && ValidName(gate.name) {
			gates[gate.name] = &edit{origin: gate.origin, value: gate.value}
		}
	}
	settings := []Setting{}
	for name, e := range flags {
		s := c.flagSetting(name, e.value, e.origin)
		s.Removed = e.remove
		settings = append(settings, s)
	}
	for name, e := range gates {
		settings = append(settings, c.gateSetting(name, e.value, e.origin))
	}
	slices.SortFunc(settings, compareSettings)
	return settings
}

func compareSettings(a, b Setting) int {
	return cmp.Or(cmp.Compare(a.Flag, b.Flag), cmp.Compare(a.Gate, b.Gate))
}

func (c *config) flagSetting(name, value string, at origin) Setting {
	f := c.definition(name)
	return Setting{Flag: name, Value: value, Default: f.Default, Role: f.Role, Subject: at.subject, Source: at.source()}
}

func (c *config) gateSetting(name, value string, at origin) Setting {
	s := c.flagSetting(c.release.gatesFlag().Name, value, at)
	s.Gate, s.Default = name, ""
	if gate, ok := c.release.gates[name]; ok {
		s.Default = strconv.FormatBool(gate.Default)
	}
	return s
}

// write applies the edits to the parsed arguments, and returns the result. Call it only once.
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

// writeGates changes each gate in place, and appends new gates to the last list.
func (c *config) writeGates() {
	uses := c.gateArguments()
	missing := make(map[string]string, len(c.gates))
	for name, o := range c.gates {
		missing[name] = o.value
	}
	if len(uses) == 0 {
		c.line.Add(c.release.gatesFlag().Name, cmdline.MergeGates("", missing))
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
			if len(missing) > 0 && !c.release.gatesAreStrict() && c.variables().IsBlank(list) {
				list = ""
			}
		}
		if merged := cmdline.MergeGates(list, here); merged != a.Value {
			c.line.Replace(a, merged)
		}
	}
}
