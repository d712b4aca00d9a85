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
	"github.com/capiflags/capiflags/internal/catalog"
)

//go:embed libraries.yaml
var librariesYAML []byte

// libraryTable is libraries.yaml, which documents the fields.
type libraryTable struct {
	Modules      map[string]catalog.Range  `yaml:"modules"`
	Groups       map[string]libraryGroup   `yaml:"groups"`
	Packages     map[string]libraryPackage `yaml:"packages"`
	Links        map[string][]string       `yaml:"links"`
	OtherParsers []string                  `yaml:"otherParsers"`
}

type libraryGroup struct {
	Module  string         `yaml:"module"`
	Entries []libraryEntry `yaml:"entries"`
}

// libraryEntry is a flag, a gate, another group, or a gap.
type libraryEntry struct {
	Versions catalog.Range `yaml:"versions"`
	Linked   string        `yaml:"linked"`

	Name         string `yaml:"flag"`
	catalog.Flag `yaml:",inline"`
	Field        string `yaml:"field"`

	Gate  string         `yaml:"gate"`
	Stage v1alpha1.Stage `yaml:"stage"`

	Group string `yaml:"group"`
	Gap   string `yaml:"gap"`
}

type libraryPackage struct {
	Init        map[string]string      `yaml:"init"`
	MayBeLinked bool                   `yaml:"mayBeLinked"`
	Functions   map[string]libraryCall `yaml:"functions"`
	Constants   map[string]string      `yaml:"constants"`
	Registry    *struct {
		Variables []string `yaml:"variables"`
		Group     string   `yaml:"group"`
	} `yaml:"registry"`
}

type libraryCall struct {
	Adds       string   `yaml:"adds"`
	Returns    string   `yaml:"returns"`
	Argument   *int     `yaml:"argument"`
	Parses     bool     `yaml:"parses"`
	Executes   bool     `yaml:"executes"`
	Omits      omission `yaml:"omits"`
	Gap        string   `yaml:"gap"`
	Controller string   `yaml:"controller"`
}

// omission lists the flags that an option prevents a library from adding.
type omission []string

var libraries = sync.OnceValue(func() *libraryTable {
	var table libraryTable
	decoder := yaml.NewDecoder(bytes.NewReader(librariesYAML))
	decoder.KnownFields(true)
	if err := decoder.Decode(&table); err != nil {
		panic(fmt.Sprintf("libraries.yaml: %v", err))
	}
	return &table
})

// initLibraries does what the init functions of external packages do.
func (in *interpreter) initLibraries() {
	table, imports := libraries(), slices.Sorted(maps.Keys(in.program.externalImports))
	for _, name := range slices.Sorted(maps.Keys(table.Packages)) {
		via := slices.IndexFunc(imports, func(importPath string) bool { return table.links(importPath, name) })
		for parser, group := range table.Packages[name].Init {
			set := in.commandLine(parser)
			if via >= 0 {
				in.at = in.program.externalImports[imports[via]]
				in.addGroup(group, set, nil)
			} else if used := in.program.modules[name]; used.indirect && table.Packages[name].MayBeLinked {
				gap := fmt.Sprintf("%s: a dependency may link in %s, which adds flags", used.position, name)
				set.gaps = append(set.gaps, gap)
			}
		}
	}
}

// links reports whether importing importPath also links the package linked into the program.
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
	if in.libraryGates[name.pkg] == nil {
		set := newGateSet()
		in.libraryGates[name.pkg] = set
		in.addGateGroup(library.Registry.Group, set)
	}
	return in.libraryGates[name.pkg], true
}

func (in *interpreter) callLibrary(call libraryCall, receiver *object, args tuple) value {
	flags, hasFlags := firstOf[*flagSet](args)
	gates, hasGates := firstOf[*gateSet](args)
	command, _ := firstOf[*object](args)
	if receiver == nil {
		receiver = command
	}
	omitted, _ := firstOf[omission](args)
	switch {
	case call.Gap != "":
		in.addGap("%s", call.Gap)
	case call.Controller != "":
		c := in.newController()
		c.name = call.Controller
		c.call("WithOptions", tuple{args.at(len(args) - 1)})
		return nil
	case call.Omits != nil:
		return call.Omits
	case call.Returns != "":
		dot := strings.LastIndex(call.Returns, ".")
		return in.newCell(in.newObject(goType{external: symbol{call.Returns[:dot], call.Returns[dot+1:]}}))
	case call.Argument != nil:
		return args.at(*call.Argument)
	case call.Executes && command != nil && command.typ.external == cobraCommand:
		in.setNormalizer(commandFlags(command), symbol{cliFlagPackage, "WordSepNormalizeFunc"})
		in.addGroup(call.Adds, commandFlags(command), nil)
		in.execute(command)
	case call.Parses && hasFlags:
		in.parse(flags)
	case call.Adds == "":
	case hasGates:
		in.addGateGroup(call.Adds, gates)
	case hasFlags:
		in.addGroup(call.Adds, flags, receiver, omitted...)
	case args.at(0) == zero{}:
		in.addGroup(call.Adds, in.commandLine(goFlagPackage), receiver)
	default:
		in.addGap("a library adds to a set that cannot be followed")
	}
	return zero{}
}

// addGroup adds a group of library flags to a set. The fields of options override the flags' defaults.
func (in *interpreter) addGroup(group string, set *flagSet, options *object, omitted ...string) {
	for _, entry := range in.entries(group, &set.gaps) {
		if slices.Contains(omitted, entry.Name) {
			continue
		}
		s := &flagState{typ: entry.Type, initial: entry.Default}
		if options != nil && options.fields[entry.Field] != nil {
			s.initial = formatDefault(entry.Type, options.fields[entry.Field].value)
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
	for _, entry := range in.entries(group, &set.gaps) {
		enabled := entry.Default == "true"
		set.gates[entry.Gate] = v1alpha1.FeatureGate{Name: entry.Gate, Default: enabled, Stage: entry.Stage}
	}
}

// entries returns what a group holds at the version that the program builds against, and adds any gap to gaps.
func (in *interpreter) entries(name string, gaps *[]string) (entries []libraryEntry) {
	group := libraries().Groups[name]
	version := in.libraryVersion(group, gaps)
	for _, entry := range group.Entries {
		_, linked := in.program.externalImports[entry.Linked]
		switch {
		case !entry.Versions.Contains(version) || entry.Linked != "" && !linked:
		case entry.Gap != "":
			*gaps = append(*gaps, in.describeGap("%s", entry.Gap))
		case entry.Group != "":
			for _, inner := range in.entries(entry.Group, gaps) {
				inner.Deprecated = inner.Deprecated || entry.Deprecated
				entries = append(entries, inner)
			}
		default:
			entries = append(entries, entry)
		}
	}
	return entries
}

// libraryVersion returns the library release at which to look up a group. It adds a gap if that is a guess.
func (in *interpreter) libraryVersion(group libraryGroup, gaps *[]string) string {
	checked, ok := libraries().Modules[group.Module]
	if !ok {
		return ""
	}
	used, required := in.program.modules[group.Module]
	version := nearestRelease(used.version)
	addGap := func(format, detail string) {
		*gaps = append(*gaps, used.position+": "+used.path+" "+fmt.Sprintf(format, detail))
	}
	switch {
	case !required:
		*gaps = append(*gaps, in.describeGap("go.mod does not give the version of %s", group.Module))
		return checked.Before
	case used.fork != "":
		addGap("is replaced by %s, whose flags are not known", used.fork)
	case !checked.Contains(version):
		addGap("%s is not among the versions whose flags are known", used.version)
	case group.changesInNextMinor(used.version):
		addGap("%s lies between releases whose flags differ", used.version)
	}
	return version
}

// nearestRelease maps a pre-release to its final release, and a pseudo-version to the release of the previous tag.
func nearestRelease(version string) string {
	if base, err := module.PseudoVersionBase(version); err == nil && base != "" {
		version = base
	}
	version = semver.Canonical(version)
	return strings.TrimSuffix(version, semver.Prerelease(version))
}

// changesInNextMinor reports whether version is an untagged commit and the next minor release changes the group. A
// commit after a patch release is on a release branch, so the next minor release does not apply to it.
func (g libraryGroup) changesInNextMinor(version string) bool {
	base := nearestRelease(version)
	var major, minor, patch int
	_, err := fmt.Sscanf(base, "v%d.%d.%d", &major, &minor, &patch)
	if err != nil || patch > 0 || !module.IsPseudoVersion(version) {
		return false
	}
	next := fmt.Sprintf("v%d.%d.0", major, minor+1)
	return slices.ContainsFunc(g.Entries, func(e libraryEntry) bool {
		return e.Versions.Contains(base) != e.Versions.Contains(next)
	})
}
