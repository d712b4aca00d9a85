package translate_test

import (
	"encoding/json"
	"testing"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestNoSpellingOfAProtectedFlagPasses(t *testing.T) {
	keys := []string{
		"insecure-diagnostics", "--insecure-diagnostics", "-insecure-diagnostics", "---insecure-diagnostics",
		"insecure_diagnostics",
		"Insecure-Diagnostics", "insecure-diagnostics=true", "insecure-diagnostics true", " insecure-diagnostics",
		"-- insecure-diagnostics",
		"insecure-diagnostics\n", "kubeconfig", "namespace", "credentials-file", "metrics-bind-addr",
		"service-endpoints", "pre-provision-command",
	}
	releases := []string{
		vsphere111, "infrastructure-vsphere@v1.99.0", "infrastructure-vsphere@main", "infrastructure-acme@v1.0.0",
	}
	for _, release := range releases {
		for _, key := range keys {
			quoted, _ := json.Marshal(key)
			set, remove := `{flags: {`+string(quoted)+`: "true"}}`, `{removeFlags: [`+string(quoted)+`]}`
			for _, tuning := range []string{set, remove} {
				plan := scenario{release: release, args: "--namespace=a", tuning: tuning}.plan(t)
				if codes(plan.Findings, translate.Error) != "protected-flag" || len(plan.Args) != 1 ||
					plan.Args[0] != "--namespace=a" {
					t.Errorf("%s, %s: %q\n%s", release, tuning, plan.Args, said(plan.Findings))
				}
			}
		}
	}
}

func TestPrivilege(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"the option lifts protection": {
			release: vsphere, allowProtected: true, tuning: `{flags: {namespace: a}}`, want: "--namespace=a",
		},
		"no reading the environment": {
			release: vsphere, allowProtected: true, tuning: `{flags: {watch-filter: "$(PASSWORD)"}}`, want: "=",
			errors: "unsafe-value",
		},
		"no control characters": {
			release: vsphere, tuning: `{flags: {watch-filter: "a\nb"}}`, want: "=", errors: "unsafe-value",
		},
		"the only metrics flag is free": {
			release: "infrastructure-vsphere@v1.7.4", tuning: `{flags: {metrics-bind-addr: ":8080"}}`,
			want: "--metrics-bind-addr=:8080",
		},
		"but not by claiming an old version": {
			release: "infrastructure-vsphere@main", tuning: `{version: v1.7.4, flags: {metrics-bind-addr: ":8080"}}`,
			want:   "=",
			errors: "protected-flag", warnings: "assumed-release",
		},
		"a flag set's role does not reach one": {
			release: vsphere,
			flagSet: `{version: v1.16.1, flags: [{name: namespace, type: int, role: Reconciler},
				{name: workers, type: int, role: Reconciler}]}`,
			args: "--max-concurrent-reconciles=3", tuning: `{maxConcurrentReconciles: 1}`, want: "--workers=1",
		},
		"nor does its shorthand": {
			release: vsphere, flagSet: `{version: v1.16.1, flags: [{name: kubeconfig, shorthand: k}]}`,
			tuning: `{flags: {k: /a}}`, want: "=", errors: "protected-flag",
		},
		"nor a switch that swallows it": {
			release: vsphere, flagSet: `{version: v1.16.1, flags: [{name: leader-elect, type: string}]}`,
			args: "--leader-elect --namespace=a", tuning: `{removeFlags: [leader-elect]}`, want: "=",
			errors: "protected-flag",
		},
		"nor a generic flag that swallows it": {
			release: vsphere,
			flagSet: `{version: v1.16.1, flags: [{name: leader-elect, type: string, role: Reconciler}]}`,
			args:    "--leader-elect --namespace=a", tuning: `{maxConcurrentReconciles: 3}`, want: "=",
			errors: "protected-flag", warnings: "invalid-value",
		},
		"nor a claim that metrics are secure": {
			release: vsphere111,
			flagSet: `{version: v1.11.0, flags: [{name: metrics-bind-addr},
				{name: metrics-secure, type: bool, default: "true"}]}`,
			args: "--diagnostics-address=:8443", want: "=", errors: "no-equivalent",
		},
		"nor a claim that they are open anyway": {
			release: vsphere111,
			flagSet: `{version: v1.11.0, flags: [{name: metrics-bind-addr},
				{name: insecure-diagnostics, type: bool, default: "true"}]}`,
			args: "--diagnostics-address=:8443", want: "=", errors: "no-equivalent",
		},
		"a flag set cannot lift protection": {
			release: vsphere, flagSet: `{version: v1.16.1, flags: [{name: namespace, protected: false}]}`,
			tuning: `{flags: {namespace: a}}`, errors: "protected-flag",
		},
		"a flag set can add it": {
			release: vsphere,
			flagSet: `{version: v1.15.0, basedOn: v1.15.0, flags: [{name: sync-period, protected: true}]}`,
			tuning:  `{syncPeriod: 1m}`, want: "=", errors: "protected-flag",
		},
	})
}

func TestFlagSetsAreChecked(t *testing.T) {
	for _, test := range []struct{ spec, want string }{
		{
			`{provider: infrastructure-acme, version: 1.0.0,
				flags: [{name: a, type: int, default: "1", role: Reconciler}]}`,
			"",
		},
		{`{provider: "", version: ""}`, "invalid-field invalid-field"},
		{`{provider: infrastructure-vsphere, version: v2.0.0, basedOn: v1.16.99}`, "unknown-release"},
		{`{provider: a, version: v1.0.0, flags: [{name: --a}, {name: b}, {name: b}]}`, "contradiction invalid-name"},
		{
			`{provider: a, version: v1.0.0, flags: [{name: a, type: integer, role: reconciler}]}`,
			"invalid-field invalid-field",
		},
		{`{provider: a, version: v1.0.0, flags: [{name: a, type: int, default: x}]}`, "invalid-value"},
		{`{provider: a, version: v1.0.0, flags: [{name: a, type: bool, role: Reconciler}]}`, "invalid-field"},
		{`{provider: a, version: v1.0.0, flags: [{name: insecure_diagnostics, role: Reconciler}]}`, "protected-flag"},
	} {
		findings := translate.Builtin().CheckFlagSet(*parse[v1alpha1.ProviderFlagSetSpec](t, test.spec))
		if codes(findings, translate.Error) != test.want {
			t.Errorf("%s: want [%s], got:\n%s", test.spec, test.want, said(findings))
		}
	}
}
