package source_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/capiflags/capiflags/internal/learn/source"
)

const requireClusterAPI = "module example.com/acme\ngo 1.24\nrequire sigs.k8s.io/cluster-api "

// clusterAPI stands in for the module at v1.3.0, with two of its gates.
var clusterAPI = fstest.MapFS{
	"feature/feature.go": {Data: []byte(`package feature
		import "k8s.io/component-base/featuregate"
		const ClusterTopology, MachinePool featuregate.Feature = "ClusterTopology", "MachinePool"
		var Gates = featuregate.NewFeatureGate()
		func init() {
			Gates.Add(map[featuregate.Feature]featuregate.FeatureSpec{ClusterTopology: {}, MachinePool: {}})
		}`)},
	"util/util.go": {Data: []byte(`package util
		import "sigs.k8s.io/cluster-api/feature"
		type Webhook struct{}
		var _ any = &Webhook{}
		func (Webhook) Validate() { feature.Gates.Enabled(feature.ClusterTopology) }
		func Pools() bool { return feature.Gates.Enabled(feature.MachinePool) }
		func Plain() {}`)},
}

func TestGateIsUnreadOnlyIfNothingReachesIt(t *testing.T) {
	const other, both = "example.com/cluster-api-provider-other", "ClusterTopology MachinePool"
	for name, test := range map[string]struct{ imports, code, version, want string }{
		"unrelated function":      {code: `util.Plain()`, want: both},
		"read by constant":        {code: `feature.Gates.Enabled(feature.MachinePool)`, want: "ClusterTopology"},
		"read by string":          {code: `feature.Gates.Enabled("MachinePool")`, want: "ClusterTopology"},
		"read in a function":      {code: `use(util.Pools)`, want: "ClusterTopology"},
		"read in a method":        {code: `use(&util.Webhook{})`, want: "MachinePool"},
		"name passed as a value":  {code: `use(feature.ClusterTopology)`, want: "MachinePool"},
		"computed name":           {code: `for _, name := range names() { feature.Gates.Enabled(name) }`},
		"Enabled used as a value": {code: `use(feature.Gates.Enabled)`},
		"another provider's code": {imports: `_ "` + other + `/controllers"`},
		"another provider's API":  {imports: `_ "` + other + `/api/v1"`, want: both},
		"Cluster API unavailable": {version: "v1.3.1"},
	} {
		t.Run(name, func(t *testing.T) {
			goMod := requireClusterAPI + cmp.Or(test.version, "v1.3.0")
			tree := fstest.MapFS{
				"go.mod": {Data: []byte(goMod)},
				"main.go": {Data: fmt.Appendf(nil, `package main
					import "github.com/spf13/pflag"
					import ("sigs.k8s.io/cluster-api/feature"; "sigs.k8s.io/cluster-api/util"; %s)
					func main() { feature.MutableGates.AddFlag(pflag.CommandLine); pflag.Parse(); %s }`,
					test.imports, test.code)},
			}
			dependency := func(module, version string) fs.FS {
				if module+"@"+version != "sigs.k8s.io/cluster-api@v1.3.0" {
					return nil
				}
				return clusterAPI
			}
			result, err := source.Read(tree, source.Options{Main: []string{"."}, Dependency: dependency})
			if got := strings.Join(result.UnreadGates, " "); err != nil || got != test.want {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestOwnGateIsNotConfusedWithALibraryGateOfTheSameName(t *testing.T) {
	result, err := source.Read(fstest.MapFS{
		"go.mod": {Data: []byte(requireClusterAPI + "v1.3.0")},
		"main.go": {Data: []byte(`package main
			import ("flag"; _ "sigs.k8s.io/cluster-api/util")
			var gates = map[string]bool{"MachinePool": false}
			func configure(list string) {}
			func main() {
				list := flag.String("feature-gates", "", ""); flag.Parse(); configure(*list); use(gates["MachinePool"])
			}`)},
	}, source.Options{Dependency: func(string, string) fs.FS { return clusterAPI }})
	if err != nil || len(result.Gates) != 1 || len(result.UnreadGates) > 0 {
		t.Errorf("got the gates %v, the unread %v, and %v", result.Gates, result.UnreadGates, err)
	}
}
