package translate_test

import (
	"strings"
	"testing"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestWhichRelease(t *testing.T) {
	registry := translate.Builtin().With(
		v1alpha1.ProviderFlagSet{Spec: v1alpha1.ProviderFlagSetSpec{
			Provider: "infrastructure-vsphere", Version: "v1.13.0-acme.1", BasedOn: "v1.13.0",
		}},
		v1alpha1.ProviderFlagSet{Spec: v1alpha1.ProviderFlagSetSpec{
			Provider: "infrastructure-vsphere", Version: "v9.0.0", Image: "fork@sha256:abc",
		}},
	)
	for input, want := range map[[2]string]string{
		{"capv:v1.16.1"}:                   "v1.16.1 Verified",
		{"host:5000/capv:1.16.1@sha256:0"}: "v1.16.1 Verified",
		{"capv:v1.11.0", "v1.16.1"}:        "v1.11.0 Verified",
		{"capv:main", "1.11.0"}:            "v1.11.0 Assumed",
		{"capv:v1.12.99"}:                  "v1.12.1 Assumed",
		{"capv:v1.12.0_vendor.1"}:          "v1.12.0 Assumed",
		{"capv:v1.8.0-rc.1"}:               "v1.7.7 Assumed",
		{"capv:v1.13.0-acme.1"}:            "v1.13.0-acme.1 Verified",
		{"capv:v1.13.0-acme.2"}:            "v1.13.0-acme.1 Assumed",
		{"capv:v1.13.0-other"}:             "v1.13.0 Assumed",
		{"fork:v1.11.0@sha256:abc"}:        "v9.0.0 Verified",
		{"capv:v0.1.0"}:                    " Unknown",
		{"host:5000/capv"}:                 " Unknown",
		{"capv:${TAG:=v1.16.1}"}:           " Unknown",
	} {
		req := request(vsphere)
		req.Manager.Workload.Containers[0].Image, req.Version = input[0], input[1]
		if plan := registry.Translate(req); plan.Release+" "+string(plan.Confidence) != want {
			t.Errorf("%q: got %s %s, want %s", input, plan.Release, plan.Confidence, want)
		}
	}
}

func TestConfidenceDecidesWhatIsRejected(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"assumed": {
			release: "infrastructure-vsphere@v1.99.0", args: "--new-concurrency=1",
			tuning:   `{concurrency: {VSphereVM: 20}, flags: {future: x}}`,
			want:     "--new-concurrency=1 --future=x --vspherevm-concurrency=20",
			warnings: "assumed-release unknown-flag unknown-flag", confidence: translate.Assumed,
		},
		"assumed, but not the operator's flag": {
			release: "infrastructure-vsphere@v1.99.0", tuning: `{flags: {max-concurrent-reconciles: 5}}`, want: "=",
			warnings: "assumed-release unknown-flag",
		},
		"assumed, and with no other way to say it": {
			release: "infrastructure-linode-linode@v0.99.0", args: "--sync-period=1m",
			tuning: `{flags: {sync-period: 5m}}`, want: "--sync-period=5m", warnings: "assumed-release unknown-flag",
		},
		"unknown": {
			release: "infrastructure-acme@v1.0.0", args: "--max-concurrent-reconciles=5", tuning: `{verbosity: 2}`,
			want:     "=",
			warnings: "unknown-release", says: []string{"ProviderFlagSet"}, confidence: translate.Unknown,
		},
		"unknown, with the operator's flag": {
			release: "infrastructure-acme@v1.0.0", args: "--max-concurrent-reconciles=5", want: "=",
			warnings: "unknown-release",
		},
		"described by a flag set": {
			release: "infrastructure-acme@v0.3.0",
			tuning:  `{maxConcurrentReconciles: 6, syncPeriod: 1m, featureGates: {A: true}, flags: {b: 1}}`,
			flagSet: `{version: 0.3.0, featureGates: [{name: A}],
				flags: [{name: widgets, type: int, role: Reconciler}, {name: cache-concurrency, type: int},
					{name: sync-period, type: duration}]}`,
			want: "--feature-gates=A=true --sync-period=1m --widgets=6", errors: "unknown-flag",
			confidence: translate.Verified,
		},
		"described by a partial flag set": {
			release: vsphere, flagSet: `{version: v1.16.1, partial: true, flags: [{name: extra}]}`,
			tuning: `{syncPeriod: 1m, flags: {extra: 1, b: 1}}`,
			want:   "--b=1 --extra=1 --sync-period=1m", warnings: "assumed-release unknown-flag",
		},
	})
}

func TestWithoutAVersionOnlyWhatNoReleaseAcceptsIsRejected(t *testing.T) {
	for tuning, want := range map[string]string{
		`{provider: infrastructure-vsphere, maxConcurrentReconciles: 20}`:                        "",
		`{provider: infrastructure-vsphere, flags: {enable-keep-alive: true}}`:                   "",
		`{provider: infrastructure-vsphere, flags: {keep-aliv: true}}`:                           "unknown-flag",
		`{provider: infrastructure-vsphere, flags: {sync-period: soon}}`:                         "invalid-value",
		`{provider: infrastructure-vsphere, version: v1.16.1, flags: {enable-keep-alive: true}}`: "unknown-flag",
		`{provider: infrastructure-aws, syncPeriod: 30m}`:                                        "broken-rule",
		`{provider: infrastructure-acme, flags: {kubeconfig: a, other: b}}`:                      "protected-flag",
	} {
		spec := parse[v1alpha1.ProviderTuningSpec](t, tuning)
		req := translate.Request{Manager: translate.Manager{Provider: spec.Provider}, Alone: true, Tuning: spec}
		plan := planner.Translate(translate.Builtin(), req)
		if codes(plan.Findings, translate.Error) != want {
			t.Errorf("%s: want [%s], got:\n%s", tuning, want, said(plan.Findings))
		}
	}
}

func TestUpgradeSaysWhatBreaksAndWhatMoves(t *testing.T) {
	req := request("cluster-api@v1.11.0", "--feature-gates=ClusterResourceSet=${CRS:=true}", "--cluster-concurrency=20")
	req.Placeholders = true
	req.Tuning = parse[v1alpha1.ProviderTuningSpec](t, `{concurrency: {MachineSet: 60}}`)
	findings := planner.Upgrade(translate.Builtin(), req, "1.13.0").Findings
	text := said(findings)
	if findings.Rejected() || !strings.Contains(text, "--machine-concurrency moves from 10 to 100 in v1.13.0") ||
		strings.Contains(text, "--cluster-concurrency") || strings.Contains(text, "--machineset-concurrency") {
		t.Errorf("got:\n%s", text)
	}
	for value, want := range map[string]string{"false": "", "true": "unknown-gate"} {
		live := request(vsphere, "--feature-gates=MultiNetworks="+value)
		findings := planner.Upgrade(translate.Builtin(), live, "v1.11.0").Findings
		if codes(findings, translate.Error) != want || !strings.Contains(said(findings), "MultiNetworks") {
			t.Errorf("with the gate at %s, got:\n%s", value, said(findings))
		}
	}
	req.Tuning.FeatureGates = map[string]bool{"ClusterResourceSet": true}
	findings = planner.Upgrade(translate.Builtin(), req, "v1.13.0").Findings
	if codes(findings, translate.Error) != "unknown-gate" {
		t.Errorf("got:\n%s", said(findings))
	}
}

func TestOnlyAMisspelledProviderGetsASuggestion(t *testing.T) {
	for name, want := range map[string]bool{
		"infrastucture-vshpere": true, "controlplane-kubeadm": true, "infrastructure-acme": false,
	} {
		spec := v1alpha1.DefaultTuningSpec{Providers: &v1alpha1.ProviderSelector{Include: []string{name}}}
		findings := translate.Builtin().CheckDefaults(spec)
		if len(findings) != 1 || strings.Contains(findings[0].Message, "did you mean") != want {
			t.Errorf("%s: got %v", name, findings)
		}
	}
}
