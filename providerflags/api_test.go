package providerflags_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/utils/ptr"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/providerflags"
)

// literals returns the names in a package that are declared with a literal value.
func literals(t *testing.T, dir string) map[string]string {
	t.Helper()
	values := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(dir, "*.go"))
	isTest := func(path string) bool { return strings.HasSuffix(path, "_test.go") }
	for _, path := range slices.DeleteFunc(paths, isTest) {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && len(spec.Values) == 1 {
				if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
					values[spec.Names[0].Name] = literal.Value
				}
			}
		}
	}
	return values
}

// The constants repeat their values so that go doc shows them.
func TestConstantsMatchTheEngine(t *testing.T) {
	public, engine := literals(t, "."), literals(t, "../internal/translate")
	if len(public) == 0 {
		t.Fatal("found no constants")
	}
	for name, value := range public {
		if engine[name] != value {
			t.Errorf("%s is %s, but %q in the engine", name, value, engine[name])
		}
	}
}

func TestResultsKeepEveryFieldOfTheEngine(t *testing.T) {
	const provider = "infrastructure-vsphere"
	tuning := &v1alpha1.ProviderTuningSpec{
		Version: "v1.16.1", MaxConcurrentReconciles: ptr.To[int32](1), RemoveFlags: []string{"v", "bogus"},
		FeatureGates: map[string]bool{"NodeAntiAffinity": true, "Bogus": true},
	}
	public, engine := providerflags.Builtin(), translate.Builtin()
	from, _ := public.Release(provider, "v1.11.0")
	to, _ := public.Release(provider, "v1.16.1")
	engineFrom, _ := engine.Release(provider, "v1.11.0")
	engineTo, _ := engine.Release(provider, "v1.16.1")
	req := providerflags.Request{Manager: providerflags.Manager{Provider: provider}, Alone: true, Tuning: tuning}
	engineReq := translate.Request{Manager: translate.Manager{Provider: provider}, Alone: true, Tuning: tuning}

	got, _ := json.Marshal([]any{public.Translate(req), providerflags.Diff(from, to), to.FlagSet()})
	enginePlan := planner.Translate(engine, engineReq)
	want, _ := json.Marshal([]any{enginePlan, translate.Diff(engineFrom, engineTo), engineTo.FlagSet()})
	if string(got) != string(want) {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestAssignPairsAndRefusesByIndex(t *testing.T) {
	containers := []providerflags.Container{{Name: "proxy"}, {Name: "manager"}}
	workloads := []providerflags.Workload{
		{Name: "web"}, {Name: "aws", Label: "infrastructure-aws", Containers: containers},
	}
	got := providerflags.Builtin().Assign(workloads, []v1alpha1.ProviderTuning{
		{Spec: v1alpha1.ProviderTuningSpec{Provider: "cluster-api"}},
		{Spec: v1alpha1.ProviderTuningSpec{Provider: "infrastructure-aws"}},
	})
	if len(got.Managers) != 1 || len(got.Refusals) != 1 || got.Refusals[0].Code != providerflags.CodeNoDeployment {
		t.Fatalf("got %+v", got)
	}
	if m := got.Managers[0]; m.Index != 1 || m.Tuning != 1 || m.Container != 1 || m.Workload.Name != "aws" {
		t.Errorf("got %+v", m)
	}
}
