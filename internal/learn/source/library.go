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

// omission is an option that keeps a library from adding some flags.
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
	for _, importPath := range imports {
		in.imported[importPath] = true
	}
	for _, name := range slices.Sorted(maps.Keys(table.Packages)) {
		via := slices.IndexFunc(imports, func(importPath string) bool { return table.links(importPath, name) })
		for parser, group := range table.Packages[name].Init {
			set := in.commandLine(parser)
			if via >= 0 {
				in.at = in.program.externalImports[imports[via]]
				in.addGroup(group, set, nil)
			} else if used := in.program.modules[name]; used.indirect && table.Packages[name].MayBeLinked {
				set.gaps = append(set.gaps, fmt.Sprintf("%s: a dependency may link in %s, which adds flags", used.position, name))
			}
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
	if in.libraryGates[name.pkg] == nil {
		set := newGateSet()
		in.libraryGates[name.pkg] = set
		in.addGateGroup(library.Registry.Group, set)
	}
	return in.libraryGates[name.pkg], true
}

func (in *interpreter) callLibrary(call libraryCall, receiver *object, args arguments) (value, bool) {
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
		c.call("WithOptions", arguments{args.at(len(args) - 1)})
		return nil, true
	case call.Omits != nil:
		return call.Omits, true
	case call.Returns != "":
		dot := strings.LastIndex(call.Returns, ".")
		return in.newCell(in.newObject(goType{external: symbol{call.Returns[:dot], call.Returns[dot+1:]}})), true
	case call.Argument != nil:
		return args.at(*call.Argument), true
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
	return zero{}, true
}

// addGroup adds a library's flags. Fields of options replace their defaults.
func (in *interpreter) addGroup(group string, set *flagSet, options *object, omitted ...string) {
	entries, gaps := in.entries(group)
	set.gaps = append(set.gaps, gaps...)
	for _, entry := range entries {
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
	entries, gaps := in.entries(group)
	set.gaps = append(set.gaps, gaps...)
	for _, entry := range entries {
		set.gates[entry.Gate] = v1alpha1.FeatureGate{Name: entry.Gate, Default: entry.Default == "true", Stage: entry.Stage}
	}
}
