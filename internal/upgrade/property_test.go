package upgrade_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/diff"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/upgrade"
)

var draws = flag.Int("draws", 40, "the number of clusters that TestRepeatedUpgrades draws")

// choice is a setting that was drawn. No two flags get the same value, so the value shows which flag took over.
type choice struct {
	provider, flag, gate, value string
}

type drawing struct {
	*rand.Rand

	registry *translate.Registry
	choices  []choice
	targets  map[string]string
	files    strings.Builder
}

func pick[T any](d *drawing, items []T) T { return items[d.IntN(len(items))] }

func (d *drawing) addProvider(provider, version string) {
	kind, name := "CoreProvider", provider
	for _, k := range operator.Kinds()[1:] {
		if rest, ok := strings.CutPrefix(provider, operator.Label(k, "")); ok {
			kind, name = k, rest
		}
	}
	fmt.Fprintf(&d.files, "---\napiVersion: operator.cluster.x-k8s.io/v1alpha2\nkind: %s\n"+
		"metadata: {name: %s, namespace: %s}\nspec:\n  version: %s\n", kind, name, provider, version)
	release, _ := d.registry.Release(provider, version)
	spec := release.FlagSet()
	var args, gates string
	for _, f := range spec.Flags {
		value := strconv.Itoa(101 + len(d.choices))
		if f.Type == v1alpha1.TypeDuration {
			value += "h"
		} else if f.Type != v1alpha1.TypeInt {
			continue
		}
		if !release.IgnoresFlag(f.Name) && d.IntN(8) == 0 {
			args += fmt.Sprintf("        --%s: %q\n", f.Name, value)
			d.choices = append(d.choices, choice{provider: provider, flag: f.Name, value: value})
		}
	}
	for _, g := range spec.FeatureGates {
		if !release.IgnoresGate(g.Name) && d.IntN(4) == 0 {
			value := strconv.FormatBool(g.Default || d.IntN(2) == 0)
			gates += fmt.Sprintf("      %s: %s\n", g.Name, value)
			d.choices = append(d.choices, choice{provider: provider, gate: g.Name, value: value})
		}
	}
	if manifest := release.Manifest(); args != "" && manifest != nil {
		container := manifest.Manager.Workload.Containers[manifest.Manager.Container].Name
		fmt.Fprintf(&d.files, "  deployment:\n    containers:\n    - name: %s\n      args:\n%s", container, args)
	} else {
		d.choices = slices.DeleteFunc(d.choices, func(c choice) bool { return c.provider == provider && c.flag != "" })
	}
	if gates != "" {
		d.files.WriteString("  manager:\n    featureGates:\n" + gates)
	}
}

const operatorRelease = `---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: operator, namespace: operator}
spec:
  chart:
    spec:
      chart: cluster-api-operator
      version: %s
      sourceRef: {kind: HelmRepository, name: operator}
`

// draw returns a cluster of old releases with random settings, which may not be sound.
func draw(random *rand.Rand) *drawing {
	d := &drawing{Rand: random, registry: translate.Builtin(), targets: map[string]string{}}
	core := pick(d, d.registry.Versions(catalog.CoreProvider))
	providers := []string{catalog.CoreProvider}
	d.addProvider(catalog.CoreProvider, core)
	for range 1 + d.IntN(3) {
		provider := pick(d, d.registry.Providers())
		if slices.Contains(providers, provider) {
			continue
		}
		version := pick(d, d.registry.Versions(provider))
		if strings.HasSuffix(provider, "-kubeadm") && slices.Contains(d.registry.Versions(provider), core) {
			version = core
		}
		d.addProvider(provider, version)
		providers = append(providers, provider)
	}
	if d.IntN(2) == 0 {
		fmt.Fprintf(&d.files, operatorRelease, pick(d, operator.Releases()[20:]))
	}
	if provider := pick(d, providers); d.IntN(2) == 0 {
		d.targets[provider] = d.registry.Newest(provider, "")
	}
	return d
}

// isUnsound reports whether a finding shows that a draw would not run, or that the operator ignores its settings.
func isUnsound(f input.Finding) bool {
	return f.Severity == translate.Error || f.Code == translate.CodeIgnoredField
}

// effective returns the values that a provider runs with, by flag or gate, and its release.
func effective(r *input.Repository, provider string) (map[string]string, *translate.Release) {
	for _, t := range r.Plan().Targets {
		if t.Plan.Provider != provider {
			continue
		}
		values := map[string]string{}
		for _, s := range slices.Concat(t.Registry.Values(t.Request), t.Registry.GateValues(t.Request)) {
			values[s.Flag+s.Gate] = s.Value
		}
		release, _ := t.Registry.Resolve(t.Request)
		return values, release
	}
	return nil, nil
}

// lastDefault returns a gate's default in the last release up to a version that has the gate.
func lastDefault(provider, version, gate string) (value string) {
	for _, known := range translate.Builtin().Versions(provider) {
		release, _ := translate.Builtin().Release(provider, known)
		for _, g := range release.FlagSet().FeatureGates {
			if g.Name == gate && semver.Compare(known, version) <= 0 {
				value = strconv.FormatBool(g.Default)
			}
		}
	}
	return value
}

// expectKept checks that each setting is still in force, and forgets the gates that have become permanent.
func (d *drawing) expectKept(t *testing.T, r *input.Repository) {
	t.Helper()
	d.choices = slices.DeleteFunc(d.choices, func(c choice) bool {
		values, release := effective(r, c.provider)
		value, hasGate := values["feature-gates"+c.gate]
		isPermanent := c.gate != "" && (!hasGate || release.IgnoresGate(c.gate))
		if isPermanent {
			value = lastDefault(c.provider, release.Version, c.gate)
		}
		for _, other := range values {
			if c.flag != "" && other == c.value {
				value = other
			}
		}
		if value != c.value {
			t.Errorf("%s lost the setting %+v", release, c)
		}
		return isPermanent
	})
}

// TestRepeatedUpgrades writes step after step. Each step must pass check and diff, and keep the meaning of every
// setting. The steps must end where the first plan said, or else be refused with a cause.
func TestRepeatedUpgrades(t *testing.T) {
	outcomes := map[string]int{}
	for seed := range *draws {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			dir, random := t.TempDir(), rand.New(rand.NewPCG(uint64(seed), 0)) //nolint:gosec // It must be repeatable.
			var d *drawing
			for d == nil || slices.ContainsFunc(load(t, dir).Plan().Findings, isUnsound) {
				d = draw(random)
				path := filepath.Join(dir, "cluster.yaml")
				if err := os.WriteFile(path, []byte(d.files.String()), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			outcomes[d.follow(t, dir)]++
			if t.Failed() {
				t.Log(d.targets, "\n", d.files.String())
			}
		})
	}
	if t.Log(outcomes); outcomes["arrived"] < *draws/3 {
		t.Error("too few draws arrive for the test to mean much")
	}
}

// follow upgrades a folder until nothing is left to do, and returns how that ended.
func (d *drawing) follow(t *testing.T, dir string) string {
	t.Helper()
	var first *upgrade.Plan
	for n := 0; ; n++ {
		before := load(t, dir)
		plan, edited := write(t, dir, d.targets)
		if first == nil {
			first = plan
		}
		if plan.Rejected() {
			return expectRefusal(t, plan, edited)
		}
		if len(plan.Steps) != len(first.Steps)-n {
			t.Fatalf("after %d of %d steps, %d are left", n, len(first.Steps), len(plan.Steps))
		}
		if len(plan.Steps) == 0 {
			d.expectArrival(t, plan)
			return "arrived"
		}
		after := load(t, dir)
		for _, f := range slices.Concat(after.Plan().Findings, diff.Compare(before, after).Findings) {
			if f.Severity == translate.Error || f.Code == translate.CodeSkippedMinors {
				t.Errorf("step %d: %s", n+1, f)
			}
		}
		d.expectKept(t, after)
	}
}

func expectRefusal(t *testing.T, plan *upgrade.Plan, edited int) (outcome string) {
	t.Helper()
	findings := plan.Findings
	for _, step := range plan.Steps {
		findings = append(findings, step.Findings...)
	}
	for _, f := range findings {
		switch {
		case f.Severity != translate.Error:
		case edited > 0:
			t.Errorf("files were changed despite %s", f)
		case f.Code == translate.CodeOutOfReach || f.Code == translate.CodeDowngrade:
			outcome = "no way"
		case strings.HasPrefix(f.Field, "spec.manager") || strings.HasPrefix(f.Field, "spec.deployment"):
			outcome = "stopped by a setting"
		default:
			t.Errorf("the error names no setting: %s", f)
		}
	}
	return outcome
}

func (d *drawing) expectArrival(t *testing.T, plan *upgrade.Plan) {
	t.Helper()
	for _, p := range plan.Providers {
		want := d.targets[p.Provider]
		isExplained := slices.ContainsFunc(plan.Findings, func(f upgrade.Finding) bool {
			return f.Code == translate.CodeOutOfReach
		})
		if len(d.targets) == 0 && !isExplained && p.LeftAlone == "" {
			want = d.registry.Newest(p.Provider, "")
		}
		if want != "" && planner.Precedes(p.Version, want) && semver.Prerelease(want) == "" {
			t.Errorf("%s ends at %s, want %s", p.Provider, p.Version, want)
		}
	}
}
