package translate_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

// installed returns a request for a release's own manifest, to which an operator resource adds some arguments.
func installed(release *translate.Release, added ...string) translate.Request {
	req := request(release.Provider + "@" + release.Version)
	if manifest := release.Manifest(); manifest != nil {
		req.Manager = manifest.Manager
		req.Manager.Workload.Containers = slices.Clone(req.Manager.Workload.Containers)
	}
	manager := &req.Manager.Workload.Containers[req.Manager.Container]
	manager.Args = slices.Concat(manager.Args, added)
	req.Placeholders, req.Origins.Args = true, map[string]string{}
	for _, arg := range added {
		req.Origins.Args[arg] = "spec.args"
	}
	return req
}

// adviceChecker follows suggestions as a user would, and checks the result against the release.
type adviceChecker struct {
	*testing.T

	tried map[string]bool
}

var (
	movedDefault = regexp.MustCompile(`^the default of (.*) moves from (.*) to .*; set it(?:.*together with (.*))?`)
	badValue     = regexp.MustCompile(`is not valid for (--\S+); use (?:.*such as (\S+).*|(\S+(?:(?:,| or) \S+)*))$`)
	flagName     = regexp.MustCompile(`--[\w.-]+`)
	meantGate    = regexp.MustCompile(`(?:did you mean|the gate is) "(.*)"`)
	separator    = regexp.MustCompile(`, | or | and `)
)

// follow reads the fix in each finding's message, as a user does, and tries that fix.
func (c adviceChecker) follow(release *translate.Release, findings translate.Findings) {
	c.Helper()
	flags := release.FlagSet().Flags
	for _, f := range findings {
		moved, bad := movedDefault.FindStringSubmatch(f.Message), badValue.FindStringSubmatch(f.Message)
		_, fix, _ := strings.Cut(f.Message, "; ")
		switch meant := meantGate.FindStringSubmatch(fix); {
		case moved != nil && f.Gate != "":
			gates := append(separator.Split(moved[3], -1), f.Gate+"="+moved[2])
			c.try(release, f, "--feature-gates="+strings.Trim(strings.Join(gates, ","), ","), true)
		case moved != nil:
			for _, name := range flagName.FindAllString(moved[1]+" "+f.Detail, -1) {
				c.try(release, f, name+"="+strings.Trim(moved[2], `"`), true)
			}
		case bad != nil:
			hasFlag := func(flag v1alpha1.Flag) bool { return "--"+flag.Name == bad[1] }
			// "true or false" describes the type, and does not propose either value.
			if bad[3] != "true or false" && slices.ContainsFunc(flags, hasFlag) {
				for _, value := range separator.Split(bad[2]+bad[3], -1) {
					c.try(release, f, bad[1]+"="+value, true)
				}
			}
		case meant != nil && f.Code == translate.CodeUnknownGate:
			c.try(release, f, "--feature-gates="+meant[1]+"=true", false)
		default:
			for _, name := range flagName.FindAllString(fix+" "+f.Detail, -1) {
				c.try(release, f, name+"=", false)
			}
		}
	}
}

// try requires that the release has the argument's flag or gate, and if hasValue is true, that it accepts the value.
func (c adviceChecker) try(release *translate.Release, advice translate.Finding, arg string, hasValue bool) {
	c.Helper()
	key := fmt.Sprint(release, arg, hasValue)
	if c.tried[key] {
		return
	}
	c.tried[key] = true
	for _, f := range translate.Builtin().Translate(installed(release, arg)).Findings {
		lacksName := slices.Contains([]translate.Code{
			translate.CodeUnknownFlag, translate.CodeUnknownGate, translate.CodeNoEquivalent,
			translate.CodeTranslated, translate.CodeDroppedFlag,
		}, f.Code)
		if lacksName && f.Subject == translate.SubjectResource || f.Severity == translate.Error && hasValue {
			c.Errorf("%q suggests %s for %s, which gives: %s", advice, arg, release, f)
		}
	}
}

// defaultsOf returns what each flag and gate of a release is when nobody sets it.
func defaultsOf(release *translate.Release) map[string]string {
	defaults, set := map[string]string{}, release.FlagSet()
	for _, f := range set.Flags {
		defaults[f.Name] = f.Default
	}
	for _, gate := range set.FeatureGates {
		on, shipped := release.ShippedGate(gate.Name)
		defaults[gate.Name] = strconv.FormatBool(shipped && on || !shipped && gate.Default)
	}
	return defaults
}

// Each release is reached from enough others to be offered every default that its provider ever had.
func TestEverySuggestionForAnUpgradePassesCheck(t *testing.T) {
	c, releases := adviceChecker{t, map[string]bool{}}, testedReleases(t)
	defaults := map[*translate.Release]map[string]string{}
	for _, release := range releases {
		defaults[release] = defaultsOf(release)
	}
	for _, to := range releases {
		offered := map[string]bool{}
		for _, from := range releases {
			if from.Provider != to.Provider {
				continue
			}
			before := len(offered)
			for name, old := range defaults[from] {
				if now, has := defaults[to][name]; has && now != old {
					offered[name+"="+old] = true
				}
			}
			if len(offered) > before {
				c.follow(to, translate.Builtin().Upgrade(installed(from), to.Version).Findings)
			}
		}
	}
	if t.Logf("tried %d suggestions", len(c.tried)); len(c.tried) < len(releases) {
		t.Error("too few suggestions were made")
	}
}

func TestEverySuggestionForAMistakePassesCheck(t *testing.T) {
	c, releases := adviceChecker{t, map[string]bool{}}, testedReleases(t)
	// The mistakes are a bad value for each flag, the names of other releases, and misspelled names.
	names := map[string][]string{}
	for _, release := range releases {
		for _, f := range release.FlagSet().Flags {
			if !slices.Contains(names[release.Provider], f.Name) && f.Role != v1alpha1.RoleFeatureGates {
				names[release.Provider] = append(names[release.Provider], f.Name)
			}
		}
	}
	for _, release := range releases {
		args := []string{"--diagnostics-address=?", "--max-concurrent-reconciles=?", "--leader-elec"}
		for _, name := range names[release.Provider] {
			args = append(args, "--"+name+"=?")
		}
		for _, gate := range release.FlagSet().FeatureGates {
			args = append(args, "--feature-gates="+gate.Name+"x=true")
		}
		req := installed(release, args...)
		req.Tuning = &v1alpha1.ProviderTuningSpec{Concurrency: map[string]int32{"Machin": 1}}
		c.follow(release, translate.Builtin().Translate(req).Findings)
	}
	if t.Logf("tried %d suggestions", len(c.tried)); len(c.tried) < len(releases) {
		t.Error("too few suggestions were made")
	}
}

func TestAdviceOnAMovedDefault(t *testing.T) {
	for name, test := range map[string]struct{ from, to, about, says string }{
		"a new spelling is no move": {"infrastructure-openstack@v0.10.4", "v0.11.3", "tls-min-version", ""},
		"nor is it on the way back": {"infrastructure-openstack@v0.11.3", "v0.10.4", "tls-min-version", ""},
		"nor is it without a dot":   {"infrastructure-vsphere@v1.3.5", "v1.6.0", "tls-min-version", ""},
		"nor is it with a dot":      {"infrastructure-vsphere@v1.6.0", "v1.3.5", "tls-min-version", ""},
		"nor is no value":           {"infrastructure-aws@v2.2.0", "v2.3.0", "log_backtrace_at", ""},
		"the old value can be kept": {"infrastructure-vsphere@v1.15.3", "v1.16.1", "kube-api-qps", "set it"},
		"a gate that another needs": {
			"cluster-api@v1.12.3", "v1.13.0", "PriorityQueue", "with ReconcilerRateLimiting=false",
		},
		"a gate that needs another": {
			"cluster-api@v1.13.0", "v1.12.11", "ReconcilerRateLimiting", "with PriorityQueue=true",
		},
	} {
		t.Run(name, func(t *testing.T) {
			findings := translate.Builtin().Upgrade(installed(catalogRelease(t, test.from)), test.to).Findings
			unrelated := func(f translate.Finding) bool { return f.Flag+f.Gate != test.about }
			got := said(slices.DeleteFunc(findings, unrelated))
			if (got == "") != (test.says == "") || !strings.Contains(got, test.says) {
				t.Errorf("want %q, got %q", test.says, got)
			}
		})
	}
}
