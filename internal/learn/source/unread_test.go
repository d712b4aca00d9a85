package source_test

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/capiflags/capiflags/internal/learn/source"
)

// clusterAPI stands in for the module at v1.3.0, with two of its gates.
var clusterAPI = fstest.MapFS{
	"feature/feature.go": {Data: []byte(`package feature
		import "k8s.io/component-base/featuregate"
		const ClusterTopology, MachinePool featuregate.Feature = "ClusterTopology", "MachinePool"
		var Gates = featuregate.NewFeatureGate()
		func init() { Gates.Add(map[featuregate.Feature]featuregate.FeatureSpec{ClusterTopology: {}, MachinePool: {}}) }`)},
	"util/util.go": {Data: []byte(`package util
		import "sigs.k8s.io/cluster-api/feature"
		type Webhook struct{}
		var _ any = &Webhook{}
		func (Webhook) Validate() { feature.Gates.Enabled(feature.ClusterTopology) }
		func Pools() bool { return feature.Gates.Enabled(feature.MachinePool) }
		func Plain() {}`)},
}

func TestGateIsUnreadOnlyIfNothingReachesIt(t *testing.T) {
	for name, test := range map[string]struct{ imports, code, version, want string }{
		"its package is imported for something else": {code: `util.Plain()`, want: "ClusterTopology MachinePool"},
		"the program asks":                           {code: `feature.Gates.Enabled(feature.MachinePool)`, want: "ClusterTopology"},
		"by a string":                                {code: `feature.Gates.Enabled("MachinePool")`, want: "ClusterTopology"},
		"an imported function asks":                  {code: `use(util.Pools)`, want: "ClusterTopology"},
		"a method of an imported type asks":          {code: `use(&util.Webhook{})`, want: "MachinePool"},
		"the name is handed on":                      {code: `use(feature.ClusterTopology)`, want: "MachinePool"},
		"the name is computed":                       {code: `for _, name := range names() { feature.Gates.Enabled(name) }`},
		"the method is handed on":                    {code: `use(feature.Gates.Enabled)`},
		"another provider's code is imported":        {imports: `_ "example.com/cluster-api-provider-other/controllers"`},
		"only its API is":                            {imports: `_ "example.com/cluster-api-provider-other/api/v1"`, want: "ClusterTopology MachinePool"},
		"Cluster API's source is not at hand":        {version: "v1.3.1"},
	} {
		t.Run(name, func(t *testing.T) {
			if test.version == "" {
				test.version = "v1.3.0"
			}
			tree := fstest.MapFS{
				"go.mod": {Data: []byte("module example.com/acme\ngo 1.24\nrequire sigs.k8s.io/cluster-api " + test.version)},
				"main.go": {Data: fmt.Appendf(nil, `package main
					import ("github.com/spf13/pflag"; "sigs.k8s.io/cluster-api/feature"; "sigs.k8s.io/cluster-api/util"; %s)
					func main() { feature.MutableGates.AddFlag(pflag.CommandLine); pflag.Parse(); %s }`, test.imports, test.code)},
			}
			result, err := source.Read(tree, source.Options{Main: []string{"."}, Dependency: func(module, version string) fs.FS {
				if module+"@"+version != "sigs.k8s.io/cluster-api@v1.3.0" {
					return nil
				}
				return clusterAPI
			}})
			if got := strings.Join(result.UnreadGates, " "); err != nil || got != test.want {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestGateOfTheProgramsOwnParserIsNotTakenForItsNamesake(t *testing.T) {
	result, err := source.Read(fstest.MapFS{
		"go.mod": {Data: []byte("module example.com/acme\ngo 1.24\nrequire sigs.k8s.io/cluster-api v1.3.0")},
		"main.go": {Data: []byte(`package main
			import ("flag"; _ "sigs.k8s.io/cluster-api/util")
			var gates = map[string]bool{"MachinePool": false}
			func configure(list string) {}
			func main() { list := flag.String("feature-gates", "", ""); flag.Parse(); configure(*list); use(gates["MachinePool"]) }`)},
	}, source.Options{Dependency: func(string, string) fs.FS { return clusterAPI }})
	if err != nil || len(result.Gates) != 1 || len(result.UnreadGates) > 0 {
		t.Errorf("got the gates %v, the unread %v, and %v", result.Gates, result.UnreadGates, err)
	}
}
