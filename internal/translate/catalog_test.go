package translate_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework/realflags"
)

func allReleases(t testing.TB) []*translate.Release {
	t.Helper()
	registry := translate.Builtin()
	var releases []*translate.Release
	for _, provider := range registry.Providers() {
		for _, version := range registry.Versions(provider) {
			release, err := registry.Release(provider, version)
			if err != nil {
				t.Fatal(err)
			}
			releases = append(releases, release)
		}
	}
	return releases
}

// testedReleases returns every release, or a sample of them under -short.
func testedReleases(t testing.TB) (releases []*translate.Release) {
	t.Helper()
	for i, release := range allReleases(t) {
		if !testing.Short() || i%10 == 0 {
			releases = append(releases, release)
		}
	}
	return releases
}

func TestEveryCatalogFileCanBeRead(t *testing.T) {
	registry, err := translate.Load(os.DirFS("../catalog/data"))
	if err != nil {
		t.Fatal(err)
	}
	for _, provider := range registry.Providers() {
		if len(registry.Versions(provider)) == 0 {
			t.Errorf("%s has no release", provider)
		}
	}
	_, err = translate.Load(fstest.MapFS{"index.yaml": {Data: []byte("a: {image: []}")}})
	if err == nil || !strings.Contains(err.Error(), "index.yaml") {
		t.Errorf("a broken catalog gave %v", err)
	}
}

func TestEveryReleaseIsAValidFlagSet(t *testing.T) {
	for _, release := range allReleases(t) {
		if findings := translate.Builtin().CheckFlagSet(release.FlagSet()); len(findings) > 0 {
			t.Errorf("%s:\n%s", release, said(findings))
		}
	}
}

// component-base adds the log-json flags exactly when the format is linked in.
func TestJSONLogsAreAcceptedExactlyWhereTheyAreLinked(t *testing.T) {
	for _, release := range allReleases(t) {
		has := func(name string) bool {
			works := func(f v1alpha1.Flag) bool { return f.Name == name && !f.Ineffective }
			return slices.ContainsFunc(release.FlagSet().Flags, works)
		}
		if release.Provider == "capiflags-manager" || !has("logging-format") {
			continue
		}
		plan := translate.Builtin().Translate(request(release.Provider+"@"+release.Version, "--logging-format=json"))
		if linked := has("log-json-split-stream"); plan.Findings.Rejected() == linked {
			t.Errorf("%s: linked is %t, and the findings are:\n%s", release, linked, said(plan.Findings))
		}
	}
}

// The generic settings, as a tuning and as the operator gives them.
var (
	genericTunings = []string{
		`{maxConcurrentReconciles: 20}`, `{syncPeriod: 5m}`, `{kubeAPI: {qps: 150}}`, `{kubeAPI: {burst: 300}}`,
		`{verbosity: 0}`, `{verbosity: 4}`,
	}
	genericArguments = []string{
		"--max-concurrent-reconciles=20", "--sync-period=300s", "--v=4", "--health-addr=:9441",
		"--metrics-bind-addr=:8081",
		"--diagnostics-address=:8444", "--insecure-diagnostics=false", "--leader-elect=false",
		"--leader-elect-lease-duration=90s",
		"--profiler-address=:6060", "--machine.cluster.x-k8s.io-concurrency=7",
	}
)

// genericPlans translates each generic setting on its own.
func genericPlans(t *testing.T, release *translate.Release) (settings []string, plans []translate.Plan) {
	t.Helper()
	name := release.Provider + "@" + release.Version
	for _, tuning := range genericTunings {
		req := request(name)
		req.Tuning = parse[v1alpha1.ProviderTuningSpec](t, tuning)
		plans = append(plans, translate.Builtin().Translate(req))
	}
	for _, argument := range genericArguments {
		plans = append(plans, translate.Builtin().Translate(request(name, argument)))
	}
	return slices.Concat(genericTunings, genericArguments), plans
}

func TestNoReleaseIsHandedAFlagThatItLacks(t *testing.T) {
	for _, release := range testedReleases(t) {
		settings, plans := genericPlans(t, release)
		for i, plan := range plans {
			reported := slices.ContainsFunc(plan.Findings, func(f translate.Finding) bool {
				return f.Code == translate.CodeNoEquivalent || f.Code == translate.CodeDroppedFlag
			})
			if len(plan.Args) == 0 && !reported {
				t.Errorf("%s, %s: neither translated nor reported:\n%s", release, settings[i], said(plan.Findings))
			}
			// An installer's flag that cannot be dropped is left in, and reported.
			_, err := realflags.Parse(release.FlagSet(), plan.Args)
			if err != nil && (!reported || !slices.Equal(plan.Args, []string{settings[i]})) {
				t.Errorf("%s, %s: %q: %v", release, settings[i], plan.Args, err)
			}
		}
	}
}

// A change to this file restarts the providers that it names, wherever they are tuned.
func TestCatalogChangesThatRestartProvidersAreSeen(t *testing.T) {
	const path = "testdata/rendered.golden"
	var golden strings.Builder
	before := map[string]string{}
	for _, release := range allReleases(t) {
		settings, plans := genericPlans(t, release)
		for i, plan := range plans {
			key, args := release.Provider+settings[i], strings.Join(plan.Args, " ")
			// Only what differs from the release before is written, which keeps the diff readable.
			if old, seen := before[key]; seen && old != args || !seen && args != settings[i] {
				fmt.Fprintf(&golden, "%s: %s => [%s]\n", release, settings[i], args)
			}
			before[key] = args
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(golden.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(strings.Split(string(want), "\n"), strings.Split(golden.String(), "\n")); diff != "" {
		t.Errorf("rendered arguments have changed; if that is meant, run make golden:\n%s", diff)
	}
}
