package providerflags

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// Translate works out one manager's arguments and says what is wrong with its
// settings. Translating the result again changes nothing.
func (r *Registry) Translate(req Request) Plan {
	found := r.resolve(&req)
	if req.Alone && found.version == "" && len(r.Versions(r.canonical(req.Manager.Provider))) > 0 {
		return r.translateUnpinned(&req)
	}
	return r.newTranslation(&req, found).run()
}

// translation is the work on one request. Each layer of settings records its
// wishes over those of the layers before it, and only the winners are applied.
type translation struct {
	*Request
	resolution
	registry *Registry
	provider string
	entry    *entry
	line     *commandLine
	// field is the container's path, once it has been asked for.
	field string

	flags    map[string]*wish
	gates    map[string]*wish
	findings Findings
	// terse skips the search for suggestions, when only the verdict is wanted.
	terse bool
}

// wish is a value that some setting asks of a flag or a gate.
type wish struct {
	value  string
	remove bool
	origin
	// below is the wish that this one overrides, which returns if it is withdrawn.
	below *wish
}

// origin is the place where something was asked for.
type origin struct {
	subject Subject
	field   string
	// generic is the generic flag that asked, if one did.
	generic string
}

func inTuning(field string) origin { return origin{subject: SubjectTuning, field: field} }

func (r *Registry) newTranslation(req *Request, found resolution) *translation {
	provider := r.canonical(req.Manager.Provider)
	return &translation{
		Request: req, resolution: found, registry: r, provider: provider, entry: r.catalog.entry(provider),
		flags: make(map[string]*wish, 16), gates: map[string]*wish{},
	}
}

func (t *translation) run() Plan {
	container := t.container()
	plan := Plan{Provider: t.provider, Version: t.version, Command: slices.Clone(container.Command), Args: slices.Clone(container.Args)}
	t.giveUpIfUnreadable(container)
	tuning := t.readTuning()
	if t.release != nil {
		t.line = parseCommandLine(container, t.release, t.Options)
		t.translateGenericFlags(tuning)
		t.layTuning(tuning)
		t.enforceRules()
		t.checkInstallerArguments()
		plan.Release, plan.Settings = t.release.Version, t.settings()
		t.advise(plan.Settings)
		t.apply()
		plan.Command, plan.Args = t.line.result()
	}
	t.reportDoubt(len(plan.Settings) > 0)
	plan.Confidence, plan.Findings = t.confidence, t.findings
	return plan
}

func (t *translation) giveUpIfUnreadable(container Container) {
	var doubt string
	switch {
	case isShell(container):
		doubt = "the container runs a shell, which hides the provider's flags, so nothing is checked or changed; run the manager directly"
	case isOversized(container):
		at := origin{subject: SubjectDeployment, field: t.containerField() + ".args"}
		if t.Alone {
			at = origin{subject: SubjectResource, field: "spec"}
		}
		t.report(Error, CodeInvalidValue, at, fmt.Sprintf("the container's arguments pass the limit of %d, list items included, or of %d KiB; remove some",
			maxArguments, maxArgumentBytes>>10))
	default:
		return
	}
	t.resolution = resolution{version: t.version, confidence: Unknown, doubt: doubt}
}

// reportDoubt says why the release is not verified. That is a warning only
// when somebody asked for something.
func (t *translation) reportDoubt(managed bool) {
	if t.doubt == "" {
		return
	}
	severity, code := Note, CodeAssumedRelease
	if t.confidence == Unknown {
		code = CodeUnknownRelease
	}
	if managed || t.Tuning != nil || mentions(t.container(), fanOutFlag) || len(t.Origins.Args)+len(t.Origins.Gates) > 0 {
		severity = Warning
	}
	at := origin{subject: SubjectDeployment, field: t.containerField() + ".image"}
	switch {
	case t.Alone && t.Tuning != nil:
		at = inTuning("spec")
	case t.Alone:
		at = origin{subject: SubjectResource, field: "spec"}
		// Its Deployment may yet be recognised by its image.
		t.doubt = strings.Replace(t.doubt, inaction, "this resource is not checked", 1)
	}
	t.findings = slices.Insert(t.findings, 0, Finding{Severity: severity, Code: code, Subject: at.subject, Field: at.field, Message: t.doubt})
}

func (t *translation) report(severity Severity, code Code, at origin, message string) {
	t.findings = append(t.findings, Finding{Severity: severity, Code: code, Subject: at.subject, Field: at.field, Message: message})
}

// unknownName is the severity of a name that the release is not known to have.
func (t *translation) unknownName() Severity {
	if t.confidence == Verified {
		return Error
	}
	return Warning
}

// vouched reports whether the catalog knows this very release.
func (t *translation) vouched() bool {
	return t.confidence == Verified && t.release.Evidence != EvidenceFlagSet
}

func (t *translation) containerField() string {
	if t.field == "" {
		t.field = Field("spec.template.spec.containers", t.container().Name)
	}
	return t.field
}

// originOf traces an argument to the installer's resource, or else to its
// place in the Deployment.
func (t *translation) originOf(a *argument) origin { return t.originAt(a.index) }

func (t *translation) originAt(index int) origin {
	if field, ok := t.Origins.Args[t.line.tokens[index]]; ok {
		return origin{subject: SubjectResource, field: field}
	}
	list := ".command["
	if index >= t.line.inCommand {
		list, index = ".args[", index-t.line.inCommand
	}
	return origin{subject: SubjectDeployment, field: t.containerField() + list + strconv.Itoa(index) + "]"}
}

func (t *translation) wishFlag(name string, w wish) {
	w.below = t.flags[name]
	t.flags[name] = &w
}

// apply edits the command line to hold the winning wishes.
func (t *translation) apply() {
	for name, w := range t.flags {
		f, uses := t.definition(name), t.line.uses(name)
		if !w.remove && len(uses) == 0 {
			t.line.add(name, w.value)
		}
		for i, a := range uses {
			switch last := i == len(uses)-1; {
			case w.remove || !last && (f.accumulates() || a.flag == nil || t.fault(a) != ""):
				t.line.remove(a)
			case last && (a.oneDash || a.form == valueless || !f.same(a.value, w.value)):
				t.line.replace(a, w.value)
			}
		}
	}
	t.applyGates()
}

// definition returns a flag's definition, or an empty one if the release lacks it.
func (t *translation) definition(name string) *flag {
	if f := t.release.flags[name]; f != nil {
		return f
	}
	f := &flag{}
	f.Name = name
	return f
}

// settings lists the flags and gates that a wish or the installer's resource decides.
func (t *translation) settings() []Setting {
	flags, gates := t.flags, t.gates
	if len(t.Origins.Args)+len(t.Origins.Gates) > 0 {
		flags, gates = maps.Clone(flags), maps.Clone(gates)
		t.addResourceSettings(flags, gates)
	}
	settings := make([]Setting, 0, len(flags)+len(gates))
	for _, name := range sortedKeys(flags) {
		f, w := t.definition(name), flags[name]
		settings = append(settings, Setting{
			Flag: name, Value: w.value, Default: f.Default, Role: f.Role, Removed: w.remove,
			Subject: w.subject, Source: w.source(),
		})
	}
	for _, name := range sortedKeys(gates) {
		w := gates[name]
		s := Setting{Flag: t.gatesFlag().Name, Gate: name, Value: w.value, Role: t.gatesFlag().Role, Subject: w.subject, Source: w.source()}
		if gate, ok := t.release.gates[name]; ok {
			s.Default = strconv.FormatBool(gate.Default)
		}
		after := sort.Search(len(settings), func(i int) bool { return settings[i].Flag > s.Flag })
		settings = slices.Insert(settings, after, s)
	}
	return settings
}

// addResourceSettings adds what the installer's resource asks for and gets as it is.
func (t *translation) addResourceSettings(flags, gates map[string]*wish) {
	for _, a := range slices.Backward(t.line.flags) {
		at := t.originOf(&a)
		if at.subject == SubjectResource && flags[a.name] == nil && !t.line.removed[a.index] && !t.setsGates(&a) && validName(a.name) {
			flags[a.name] = &wish{value: a.value, origin: at}
		}
	}
	for _, use := range slices.Backward(t.installerGates()) {
		if use.subject == SubjectResource && gates[use.name] == nil && validName(use.name) {
			gates[use.name] = &wish{value: use.value, origin: use.origin}
		}
	}
}

func (o origin) source() string {
	if o.subject == SubjectDeployment && o.generic != "" {
		return dashed(o.generic)
	}
	return o.field
}
