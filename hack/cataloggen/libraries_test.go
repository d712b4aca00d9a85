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

// withLibrary is a program with a library's source in its folder lib.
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

// libraryUse is a way to use a library, and the versions that have it.
type libraryUse struct {
	repository, module string
	from, before       string
	// imports are folders of the module, each after its name.
	imports, code string
}

var libraryUses = []libraryUse{
	{"golang/glog", "github.com/golang/glog", "", "", "_ .", ""},
	{"kubernetes/klog", "k8s.io/klog", "v0.4.0", "v2.0.0", "klog .", "klog.InitFlags(nil)"},
	{"kubernetes/klog", "k8s.io/klog/v2", "v2.0.0", "", "klog .", "klog.InitFlags(nil)"},
	{"kubernetes/klog", "k8s.io/klog/v2", "v2.70.0", "", "text textlogger", "text.NewConfig().AddFlags(flag.CommandLine)"},
	{"kubernetes-sigs/controller-runtime", "sigs.k8s.io/controller-runtime", "v0.5.2", "", "_ . zap pkg/log/zap", "(&zap.Options{}).BindFlags(flag.CommandLine)"},
	{"kubernetes-sigs/cluster-api", "sigs.k8s.io/cluster-api", "v0.3.0", "", "feature feature", "feature.MutableGates.AddFlag(fs)"},
	{"kubernetes-sigs/cluster-api", "sigs.k8s.io/cluster-api", "v1.3.0", "v1.8.0", "flags util/flags", "flags.AddTLSOptions(fs, &flags.TLSOptions{})"},
	{"kubernetes-sigs/cluster-api", "sigs.k8s.io/cluster-api", "v1.6.0", "v1.8.0", "flags util/flags", "flags.AddDiagnosticsOptions(fs, &flags.DiagnosticsOptions{})"},
	{"kubernetes-sigs/cluster-api", "sigs.k8s.io/cluster-api", "v1.8.0", "", "flags util/flags", "flags.AddManagerOptions(fs, &flags.ManagerOptions{})"},
	{"kubernetes/component-base", "k8s.io/component-base", "v0.19.0", "", "logs logs", "logs.AddFlags(fs)"},
	{"kubernetes/component-base", "k8s.io/component-base", "v0.19.0", "v0.25.0", "logs logs _ logs/json/register", "logs.NewOptions().AddFlags(fs)"},
	{"kubernetes/component-base", "k8s.io/component-base", "v0.25.0", "", "api logs/api/v1 _ logs/json/register", "api.AddFlags(api.NewLoggingConfiguration(), fs)"},
}

func (u libraryUse) program(version, replace string) fs.FS {
	var imports strings.Builder
	for pair := range slices.Chunk(strings.Fields(u.imports), 2) {
		fmt.Fprintf(&imports, "import %s %q\n", pair[0], strings.TrimSuffix(u.module+"/"+pair[1], "/."))
	}
	return fstest.MapFS{
		"go.mod": {Data: fmt.Appendf(nil, "module example.com/acme\ngo 1.24\nrequire k8s.io/klog/v2 v2.130.1\nrequire %s %s\n%s", u.module, version, replace)},
		"main.go": {Data: fmt.Appendf(nil, `package main
			import ("flag"; "github.com/spf13/pflag")
			%s
			func main() { fs := pflag.CommandLine; %s; fs.AddGoFlagSet(flag.CommandLine); pflag.Parse() }`, &imports, u.code)},
	}
}

// The reader is given each release of a library twice: as a version to look up
// in its table, and as source.
func TestLibraryTableAgreesWithTheLibrariesSource(t *testing.T) {
	for _, use := range libraryUses {
		t.Run(use.module+" "+use.code, func(t *testing.T) {
			clone, options := openClone(t, use.repository), source.Options{Main: []string{"."}, Cache: &source.Cache{}}
			wanted := catalog.Source{Versions: catalog.Range{From: use.from, Before: use.before}}
			for _, tag := range must(releaseTags(must(clone.Tags(t.Context())), wanted)) {
				library, err := clone.Tag(tag.name)
				if err != nil {
					t.Fatal(err)
				}
				table := fromResult(must(source.Read(use.program(tag.version, ""), options)))
				read := fromResult(must(source.Read(withLibrary{use.program(tag.version, "replace "+use.module+" => ./lib"), library.Files}, options)))
				if len(table.gaps) > 0 || !maps.EqualFunc(table.Flags, read.Flags, agrees) || !maps.Equal(table.Gates, read.Gates) {
					t.Fatalf("%s:\n table %v\nsource %v", tag.version, table, read)
				}
			}
		})
	}
}

// agrees allows the table to know what source alone leaves open.
func agrees(table, read catalog.Flag) bool {
	if read.Type == "unknown" {
		read.Type = table.Type
	}
	if read.Default == "" {
		read.Default = table.Default
	}
	return table == read
}
