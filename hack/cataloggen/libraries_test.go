package main

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/learn/source"
)

// withLibrary is a program's source tree with a library's source mounted at lib.
type withLibrary struct{ program, library fs.FS }

func (w withLibrary) Open(name string) (fs.File, error) {
	if name == "lib" {
		return w.library.Open(".")
	}
	if inner, ok := strings.CutPrefix(name, "lib/"); ok {
		return w.library.Open(inner)
	}
	return w.program.Open(name)
}

// library is a Go module and the repository that holds it.
type library struct{ repository, module string }

var (
	glog              = library{"golang/glog", "github.com/golang/glog"}
	klogV1            = library{"kubernetes/klog", "k8s.io/klog"}
	klogV2            = library{"kubernetes/klog", "k8s.io/klog/v2"}
	controllerRuntime = library{"kubernetes-sigs/controller-runtime", "sigs.k8s.io/controller-runtime"}
	capi              = library{"kubernetes-sigs/cluster-api", "sigs.k8s.io/cluster-api"}
	componentBase     = library{"kubernetes/component-base", "k8s.io/component-base"}
)

// libraryUse is a way to use a library, and the range of versions that support it.
type libraryUse struct {
	library
	from, before string
	// imports holds pairs of an import name and a folder of the module.
	imports, code string
}

var libraryUses = []libraryUse{
	{glog, "", "", "_ .", ""},
	{klogV1, "v0.4.0", "v2.0.0", "klog .", "klog.InitFlags(nil)"},
	{klogV2, "v2.0.0", "", "klog .", "klog.InitFlags(nil)"},
	{klogV2, "v2.70.0", "", "text textlogger", "text.NewConfig().AddFlags(flag.CommandLine)"},
	{controllerRuntime, "v0.5.2", "", "_ . zap pkg/log/zap", "(&zap.Options{}).BindFlags(flag.CommandLine)"},
	{capi, "v0.3.0", "", "feature feature", "feature.MutableGates.AddFlag(fs)"},
	{capi, "v1.3.0", "v1.8.0", "flags util/flags", "flags.AddTLSOptions(fs, &flags.TLSOptions{})"},
	{capi, "v1.6.0", "v1.8.0", "flags util/flags", "flags.AddDiagnosticsOptions(fs, &flags.DiagnosticsOptions{})"},
	{capi, "v1.8.0", "", "flags util/flags", "flags.AddManagerOptions(fs, &flags.ManagerOptions{})"},
	{componentBase, "v0.19.0", "", "logs logs", "logs.AddFlags(fs)"},
	{componentBase, "v0.19.0", "v0.25.0", "logs logs _ logs/json/register", "logs.NewOptions().AddFlags(fs)"},
	{
		componentBase, "v0.25.0", "", "api logs/api/v1 _ logs/json/register",
		"api.AddFlags(api.NewLoggingConfiguration(), fs)",
	},
}

func (u libraryUse) program(version, replace string) fs.FS {
	var imports strings.Builder
	for pair := range slices.Chunk(strings.Fields(u.imports), 2) {
		fmt.Fprintf(&imports, "import %s %q\n", pair[0], strings.TrimSuffix(u.module+"/"+pair[1], "/."))
	}
	const goMod = "module example.com/acme\ngo 1.24\nrequire k8s.io/klog/v2 v2.130.1\nrequire %s %s\n%s"
	return fstest.MapFS{
		"go.mod": {Data: fmt.Appendf(nil, goMod, u.module, version, replace)},
		"main.go": {Data: fmt.Appendf(nil, `package main
			import ("flag"; "github.com/spf13/pflag")
			%s
			func main() { fs := pflag.CommandLine; %s; fs.AddGoFlagSet(flag.CommandLine); pflag.Parse() }`,
			&imports, u.code)},
	}
}

// Each library release is read twice, from libraries.yaml and from its source, and the results must agree.
func TestLibraryTableAgreesWithTheLibrariesSource(t *testing.T) {
	for _, use := range libraryUses {
		t.Run(use.module+" "+use.code, func(t *testing.T) {
			clone := openClone(t, use.repository)
			options := source.Options{Main: []string{"."}, Cache: source.NewCache()}
			wanted := catalog.Source{Versions: catalog.Range{From: use.from, Before: use.before}}
			for _, tag := range must(releaseTags(clone.Tags, wanted)) {
				commit, err := clone.Tag(tag.name)
				if err != nil {
					t.Fatal(err)
				}
				table := fromResult(must(source.Read(use.program(tag.version, ""), options)))
				replaced := use.program(tag.version, "replace "+use.module+" => ./lib")
				read := fromResult(must(source.Read(withLibrary{replaced, commit.Files}, options)))
				if len(table.gaps) > 0 || !maps.EqualFunc(table.Flags, read.Flags, agrees) ||
					!maps.Equal(table.Gates, read.Gates) {
					t.Fatalf("%s:\n table %v\nsource %v", tag.version, table, read)
				}
			}
		})
	}
}

// agrees allows the table to give a type or default that cannot be derived from the source.
func agrees(table, read catalog.Flag) bool {
	if read.Type == "unknown" {
		read.Type = table.Type
	}
	if read.Default == "" {
		read.Default = table.Default
	}
	return table == read
}
