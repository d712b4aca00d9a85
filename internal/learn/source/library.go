package source

import (
	"bytes"
	_ "embed"
	"fmt"
	"go/constant"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"
	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalogfile"
)

//go:embed libraries.yaml
var librariesYAML []byte

// libraryTable is libraries.yaml, which documents the fields.
type libraryTable struct {
	Modules      map[string]catalogfile.Range `yaml:"modules"`
	Groups       map[string]libraryGroup      `yaml:"groups"`
	Packages     map[string]libraryPackage    `yaml:"packages"`
	Links        map[string][]string          `yaml:"links"`
	OtherParsers []string                     `yaml:"otherParsers"`
}

type libraryGroup struct {
	Module  string         `yaml:"module"`
	Entries []libraryEntry `yaml:"entries"`
}

// libraryEntry is a flag, a gate, another group, or a gap.
type libraryEntry struct {
	Versions catalogfile.Range `yaml:"versions"`
	Linked   string            `yaml:"linked"`

	Name             string `yaml:"flag"`
	catalogfile.Flag `yaml:",inline"`
	Field            string `yaml:"field"`

	Gate  string         `yaml:"gate"`
	Stage v1alpha1.Stage `yaml:"stage"`

	Group string `yaml:"group"`
	Gap   string `yaml:"gap"`
}

type libraryPackage struct {
	Init      map[string]string      `yaml:"init"`
	Functions map[string]libraryCall `yaml:"functions"`
	Constants map[string]string      `yaml:"constants"`
	Registry  *struct {
		Variables []string `yaml:"variables"`
		Group     string   `yaml:"group"`
	} `yaml:"registry"`
}

type libraryCall struct {
	Adds     string `yaml:"adds"`
	Returns  string `yaml:"returns"`
	Argument *int   `yaml:"argument"`
	Parses   bool   `yaml:"parses"`
	Executes bool   `yaml:"executes"`
}

var libraries = sync.OnceValue(func() *libraryTable {
	var table libraryTable
	decoder := yaml.NewDecoder(bytes.NewReader(librariesYAML))
	decoder.KnownFields(true)
	if err := decoder.Decode(&table); err != nil {
		panic(fmt.Sprintf("libraries.yaml: %v", err))
	}
	return &table
})

// initLibraries does what the init functions of foreign packages do.
func (in *interpreter) initLibraries() {
	table := libraries()
	for _, importPath := range slices.Sorted(maps.Keys(in.program.outside)) {
		in.imported[importPath] = true
	}
	for _, linked := range slices.Sorted(maps.Keys(table.Packages)) {
		for _, importPath := range slices.Sorted(maps.Keys(in.program.outside)) {
			if !table.links(importPath, linked) {
				continue
			}
			in.imported[linked], in.at = true, in.program.outside[importPath]
			for parser, group := range table.Packages[linked].Init {
				in.addGroup(group, in.commandLine(parser), nil)
			}
			break
		}
	}
}

// links reports whether importing one package brings another with it.
func (t *libraryTable) links(importPath, linked string) bool {
	return importPath == linked || slices.ContainsFunc(t.Links[linked], func(pattern string) bool {
		prefix, wild := strings.CutSuffix(pattern, "/...")
		return importPath == prefix || wild && within(importPath, prefix)
	})
}

func (in *interpreter) libraryValue(name symbol) (value, bool) {
	library := libraries().Packages[name.pkg]
	if text, ok := library.Constants[name.name]; ok {
		return constant.MakeString(text), true
	}
	if library.Registry == nil || !slices.Contains(library.Registry.Variables, name.name) {
		return nil, false
	}
	if in.registries[name.pkg] == nil {
		set := newGateSet()
		in.registries[name.pkg] = set
		in.addGateGroup(library.Registry.Group, set)
	}
	return in.registries[name.pkg], true
}

func (in *interpreter) callLibrary(call libraryCall, receiver *object, args arguments) (value, bool) {
	flags, hasFlags := firstOf[*flagSet](args)
	gates, hasGates := firstOf[*gateSet](args)
	command, _ := firstOf[*object](args)
	if receiver == nil {
		receiver = command
	}
	switch {
	case call.Returns != "":
		dot := strings.LastIndex(call.Returns, ".")
		return in.newCell(in.newObject(goType{foreign: symbol{call.Returns[:dot], call.Returns[dot+1:]}})), true
	case call.Argument != nil:
		return args.at(*call.Argument), true
	case call.Executes && command != nil && command.typ.foreign == cobraCommand:
		in.setNormalizer(commandFlags(command), symbol{cliFlagPackage, "WordSepNormalizeFunc"})
		in.addGroup(call.Adds, commandFlags(command), nil)
		in.execute(command)
	case call.Parses && hasFlags:
		in.parse(flags)
	case call.Adds == "":
	case hasGates:
		in.addGateGroup(call.Adds, gates)
	case hasFlags:
		in.addGroup(call.Adds, flags, receiver)
	case args.at(0) == zero{}:
		in.addGroup(call.Adds, in.commandLine(goFlagPackage), receiver)
	default:
		in.report("a library adds to a set that cannot be followed")
	}
	return zero{}, true
}

// addGroup adds a library's flags. Fields of options replace their defaults.
func (in *interpreter) addGroup(group string, set *flagSet, options *object) {
	entries, gaps := in.entries(group)
	set.gaps = append(set.gaps, gaps...)
	for _, entry := range entries {
		s := &setting{typ: entry.Type, initial: entry.Default}
		if options != nil && options.fields[entry.Field] != nil {
			s.initial = spell(entry.Type, options.fields[entry.Field].value)
		}
		flag := newDefinition(constant.MakeString(entry.Name), s)
		if set.parser == v1alpha1.ParserPflag {
			flag = flag.asPflag()
			flag.deprecated.value = constant.MakeBool(entry.Deprecated)
		}
		in.add(set, flag)
	}
}

func (in *interpreter) addGateGroup(group string, set *gateSet) {
	entries, gaps := in.entries(group)
	set.gaps = append(set.gaps, gaps...)
	for _, entry := range entries {
		set.gates[entry.Gate] = v1alpha1.FeatureGate{Name: entry.Gate, Default: entry.Default == "true", Stage: entry.Stage}
	}
}

// entries returns what a group holds at the version that the program builds against.
func (in *interpreter) entries(name string) (entries []libraryEntry, gaps []string) {
	group := libraries().Groups[name]
	version, gap := in.libraryVersion(group)
	if gap != "" {
		gaps = append(gaps, gap)
	}
	for _, entry := range group.Entries {
		switch {
		case !entry.Versions.Contains(version) || entry.Linked != "" && !in.imported[entry.Linked]:
		case entry.Gap != "":
			gaps = append(gaps, in.note("%s", entry.Gap))
		case entry.Group != "":
			inner, innerGaps := in.entries(entry.Group)
			for i := range inner {
				inner[i].Deprecated = inner[i].Deprecated || entry.Deprecated
			}
			entries, gaps = append(entries, inner...), append(gaps, innerGaps...)
		default:
			entries = append(entries, entry)
		}
	}
	return entries, gaps
}

// libraryVersion gives the release to look a group up at, and says so if that is a guess.
func (in *interpreter) libraryVersion(group libraryGroup) (version, gap string) {
	checked, ok := libraries().Modules[group.Module]
	if !ok {
		return "", ""
	}
	used, required := in.program.modules[group.Module]
	version = release(used.version)
	switch {
	case !required:
		return checked.Before, in.note("go.mod does not give the version of %s", group.Module)
	case used.fork != "":
		gap = fmt.Sprintf("%s is replaced by %s, whose flags are not known", used.path, used.fork)
	case !checked.Contains(version):
		gap = fmt.Sprintf("the flags of %s are known from %s and before %s, not at %s", used.path, checked.From, checked.Before, used.version)
	case group.changesNear(used.version):
		gap = fmt.Sprintf("%s %s lies between releases whose flags differ", used.path, used.version)
	default:
		return version, ""
	}
	return version, used.place + ": " + gap
}

// release maps a pre-release to the release that it leads to, and a
// pseudo-version to that of the tag before it.
func release(version string) string {
	if base, err := module.PseudoVersionBase(version); err == nil && base != "" {
		version = base
	}
	version = semver.Canonical(version)
	return strings.TrimSuffix(version, semver.Prerelease(version))
}

// changesNear reports whether version is an untagged commit after which the
// next minor release changes the group. Commits after a patch release are on a
// release branch, and do not lead there.
func (g libraryGroup) changesNear(version string) bool {
	base := release(version)
	var major, minor, patch int
	if _, err := fmt.Sscanf(base, "v%d.%d.%d", &major, &minor, &patch); err != nil || patch > 0 || !module.IsPseudoVersion(version) {
		return false
	}
	next := fmt.Sprintf("v%d.%d.0", major, minor+1)
	return slices.ContainsFunc(g.Entries, func(e libraryEntry) bool { return e.Versions.Contains(base) != e.Versions.Contains(next) })
}
