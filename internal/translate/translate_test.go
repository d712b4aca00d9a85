package translate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestTuningsReachTheReleasesOwnFlags(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"fan-out skips the cluster cache": {
			release: vsphere111, args: "--leader-elect", tuning: `{maxConcurrentReconciles: 20, syncPeriod: 5m}`,
			want: "--leader-elect --providerserviceaccount-concurrency=20 --servicediscovery-concurrency=20 " +
				"--sync-period=5m --vspherecluster-concurrency=20 --vsphereclusteridentity-concurrency=20 " +
				"--vspheredeploymentzone-concurrency=20 --vspheremachine-concurrency=20 --vspherevm-concurrency=20",
		},
		"the cluster cache can be named": {
			release: vsphere, tuning: `{concurrency: {ClusterCache: 200}}`, want: "--clustercache-concurrency=200",
		},
		"an old release has the one flag": {
			release: "infrastructure-vsphere@v1.7.4", tuning: `{maxConcurrentReconciles: 20}`,
			want: "--max-concurrent-reconciles=20",
		},
		"precedence": {
			release: vsphere, args: "--vspherecluster-concurrency=5 --max-concurrent-reconciles=15",
			tuning: `{maxConcurrentReconciles: 20, concurrency: {VSphereVM: 50, vspheremachine: 30},
				flags: {vspheremachine-concurrency: 40}, removeFlags: [servicediscovery-concurrency],
				kubeAPI: {qps: 150.5, burst: 300}}`,
			has: "--vspherecluster-concurrency=20 --vspherevm-concurrency=50 --vspheremachine-concurrency=40 " +
				"--kube-api-qps=150.5 --kube-api-burst=300",
			lacks: "max-concurrent servicediscovery",
		},
		"a Kind that shares a flag": {
			release: aws, tuning: `{concurrency: {AWSMachinePool.infrastructure.cluster.x-k8s.io: 9}}`,
			want: "--instance-state-concurrency=9",
		},
		"the higher of two Kinds wins": {
			release: aws, tuning: `{concurrency: {AWSCluster: 6, EKSConfig: 12}}`, want: "--awscluster-concurrency=12",
			warnings: "overridden",
		},
		"a hyphenated stem": {
			release: "addon-helm@v0.6.4", tuning: `{concurrency: {HelmChartProxy: 12}}`,
			want: "--helm-chart-proxy-concurrency=12",
		},
		"ineffective flags are not set": {
			release: "bootstrap-kubeadm@v1.12.0", tuning: `{maxConcurrentReconciles: 12}`,
			want: "--kubeadmconfig-concurrency=12",
		},
		"lowering a flag is reported": {
			release: core, tuning: `{maxConcurrentReconciles: 20}`, has: "--machine-concurrency=20",
			warnings: "below-default",
			says:     []string{"--machine-concurrency (100)"},
		},
		"verbosity for zap":          {release: linode, tuning: `{verbosity: 3}`, want: "--zap-log-level=3"},
		"verbosity zero for zap":     {release: linode, tuning: `{verbosity: 0}`, want: "--zap-log-level=info"},
		"verbosity for named levels": {release: hetzner, tuning: `{verbosity: 2}`, has: "--log-level=debug"},
		"no equivalent": {
			release: linode, tuning: `{syncPeriod: 5m}`, want: "=", errors: "no-equivalent",
			says: []string{"spec.syncPeriod"},
		},
		"an ineffective flag is not an equivalent": {
			release: "infrastructure-tinkerbell-tinkerbell@v0.7.0", tuning: `{syncPeriod: 5m}`, errors: "no-equivalent",
			says: []string{"has no effect"},
		},
		"a variable stands in for the flag": {
			release: "control-plane-hosted-control-plane@v1.7.2", tuning: `{maxConcurrentReconciles: 5}`,
			errors: "no-equivalent",
			says:   []string{"MAX_CONCURRENT_RECONCILES"},
		},
		"removal": {
			release: vsphere, args: "--v 4 --profiler-address :6060 --v=2",
			tuning: `{removeFlags: [--profiler-address]}`, want: "--v 4 --v=2",
		},
		"removing a fatal flag": {
			release: vsphere, args: "--bogus=1 --max-concurrent-reconciles=5 --v=2",
			tuning: `{removeFlags: [bogus, max-concurrent-reconciles]}`, want: "--v=2",
		},
		"removing what is default": {
			release: vsphere, args: "--leader-elect --v=2", tuning: `{removeFlags: [leader-elect]}`, want: "--v=2",
			warnings: "no-effect",
		},
	})
}

func TestGenericFlagsAreKeptRenamedOrExpanded(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"specific beats generic": {
			release: vsphere, args: "--vspherevm-concurrency 7 --max-concurrent-reconciles=20 --sync-period=300s",
			has: "7 --vspherecluster-concurrency=20 --sync-period=300s", lacks: "max-concurrent vspherevm-concurrency=",
		},
		"a shipped value does not": {
			release: "bootstrap-rke2@v0.25.0",
			args:    "--concurrency=${CONCURRENCY_NUMBER:=10} --max-concurrent-reconciles=20", want: "--concurrency=20",
		},
		"a changed shipped value does": {
			release: "bootstrap-rke2@v0.25.0", args: "--concurrency=15 --max-concurrent-reconciles=20",
			want: "--concurrency=15",
		},
		"Kind.group beats fan-out": {
			release: vsphere,
			args:    "--vspherevm.infrastructure.cluster.x-k8s.io-concurrency=17 --max-concurrent-reconciles=20",
			has:     "--vspherevm-concurrency=17", lacks: "infrastructure",
		},
		"named levels": {
			release: hetzner, args: "--v=4 --insecure-diagnostics=false", want: "--log-level=debug",
			warnings: "dropped-flag",
		},
		"health": {
			release: linode, args: "--health-probe-bind-address=:8081 --health-addr=:9441",
			want: "--health-probe-bind-address=:9441",
		},
		"leader election": {
			release: "bootstrap-k3s@v0.3.1", args: "--enable-leader-election --leader-elect=false",
			want: "--enable-leader-election=false",
		},
		"metrics keep authentication": {
			release: core, args: "--diagnostics-address=:8443 --metrics-bind-addr=:8080",
			want: "--diagnostics-address=:8080", warnings: "caution",
		},
		"metrics are never opened": {
			release: hetzner, args: "--diagnostics-address=:8443", want: "=", errors: "no-equivalent",
		},
		"unless that is asked for": {
			release: hetzner, args: "--diagnostics-address=:8443 --insecure-diagnostics=true",
			want: "--metrics-bind-address=:8443", warnings: "dropped-flag",
		},
		"a flag that only tunes is dropped": {
			release: digitalocean, args: "--leader-elect --max-concurrent-reconciles=5", want: "--leader-elect",
			warnings: "dropped-flag",
		},
		"a bad count is dropped": {
			release: vsphere, args: "--v=2 --max-concurrent-reconciles=many", want: "--v=2", warnings: "dropped-flag",
		},
		"scope is never dropped": {release: linode, args: "--namespace=a", want: "=", errors: "unknown-flag"},
		"nor is any other unknown flag": {
			release: vsphere, args: "--webhook-host=a", want: "=", errors: "unknown-flag",
		},
		"a program that reads none": {
			release: "control-plane-hosted-control-plane@v1.7.2", args: "--v=2", want: "=", warnings: "no-equivalent",
		},
	})
}

func TestAResourceThatAsksForTheImpossibleIsRejected(t *testing.T) {
	req := request(digitalocean, "--max-concurrent-reconciles=5")
	req.Origins.Args = map[string]string{"--max-concurrent-reconciles=5": "spec.manager.maxConcurrentReconciles"}
	findings := translate.Builtin().Translate(req).Findings
	if codes(findings, translate.Error) != "no-equivalent" ||
		findings[0].Field != "spec.manager.maxConcurrentReconciles" {
		t.Fatal(said(findings))
	}
}

func TestAValueThatAResourceStatesIsNotTreatedAsShipped(t *testing.T) {
	req := request("bootstrap-rke2@v0.25.0", "--concurrency=10", "--max-concurrent-reconciles=20")
	req.Origins.Args = map[string]string{"--concurrency=10": "spec.deployment"}
	plan := translate.Builtin().Translate(req)
	if !slices.Equal(plan.Args, []string{"--concurrency=10"}) || codes(plan.Findings, translate.Warning) != "caution" {
		t.Fatal(plan.Args, said(plan.Findings))
	}
}

func TestArgumentsAreReadAsTheProviderReadsThem(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"two tokens": {
			release: vsphere, args: "--sync-period 10m --v 4", tuning: `{verbosity: 2}`,
			want: "--sync-period 10m --v 2",
		},
		"shorthand": {release: vsphere, args: "-v5", tuning: `{verbosity: 2}`, want: "-v2"},
		"one dash for flag": {
			release: linode, args: "-kube-api-qps=30", tuning: `{kubeAPI: {qps: 40}}`, want: "-kube-api-qps=40",
		},
		"one dash for pflag":    {release: vsphere, args: "-leader-elect", want: "=", errors: "invalid-name"},
		"no shorthand for flag": {release: "infrastructure-byoh@v0.5.0", args: "-v5", errors: "unknown-flag"},
		"durations by value": {
			release: vsphere, args: "--sync-period=300s", tuning: `{syncPeriod: 5m}`, want: "=",
		},
		"a bare switch by value": {
			release: vsphere, args: "--leader-elect", tuning: `{flags: {leader-elect: true}}`, want: "=",
		},
		"a bare switch turned off": {
			release: vsphere, args: "--leader-elect --v=1", tuning: `{flags: {leader-elect: false}}`,
			want: "--leader-elect=false --v=1",
		},
		"the last repeat counts": {
			release: vsphere, args: "--v=1 --v=2", tuning: `{verbosity: 3}`, want: "--v=1 --v=3",
		},
		"every repeat must parse": {release: vsphere, args: "--v=x --v=2", want: "=", errors: "invalid-value"},
		"a list is replaced whole": {
			release: aws, args: "--tls-cipher-suites=a --tls-cipher-suites=b",
			tuning: `{flags: {tls-cipher-suites: ""}}`, want: "--tls-cipher-suites=",
		},
		"nothing after --": {
			release: vsphere, args: "-- --bogus --v=1", tuning: `{verbosity: 2}`, want: "--v=2 -- --bogus --v=1",
		},
		"flag stops at a word": {
			release: linode, args: "--leader-elect true --bogus", tuning: `{verbosity: 2}`,
			want: "--leader-elect --zap-log-level=2 true --bogus", warnings: "stray-argument",
		},
		"a key without dashes": {release: vsphere, args: "watch-filter=a", want: "=", warnings: "stray-argument"},
		"a missing value": {
			release: vsphere, args: "--watch-filter", tuning: `{verbosity: 2}`, want: "--v=2 --watch-filter",
			errors: "invalid-value",
		},
		"flags in the command": {
			release: vsphere, command: "/manager --v=4", tuning: `{verbosity: 2, syncPeriod: 1m}`,
			want: "/manager --v=2 --sync-period=1m",
		},
		"behind a wrapper": {
			release: vsphere, command: "tini -s -- /manager", args: "--v=4", tuning: `{verbosity: 2}`,
			want: "tini -s -- /manager --v=2",
		},
		"behind a shell": {
			release: vsphere, command: "/bin/sh -c", args: "/manager", tuning: `{verbosity: 2}`, want: "=",
			warnings: "unknown-release",
		},
		"variables": {
			release: vsphere, args: "--v=$(LEVEL) --sync-period=${PERIOD:=10m} $(EXTRA) --kube-api-qps=${QPS}",
			want: "=",
		},
		"a live object has no ${}": {
			release: vsphere, live: true, tuning: `{flags: {v: "${LEVEL}"}}`, want: "=", errors: "invalid-value",
		},
		"underscores where they do": {
			release: vsphere, args: "--sync_period=1m", tuning: `{syncPeriod: 2m}`, want: "--sync_period=2m",
		},
		"underscores elsewhere": {
			release: aws, args: "--sync_period=1m", errors: "unknown-flag",
			says: []string{"did you mean --sync-period?"},
		},
	})
}

func TestGatesMergeKeyByKey(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"placeholders survive": {
			release: core, args: "--feature-gates=MachinePool=${A:=true},ClusterTopology=${B:=false}",
			tuning: `{featureGates: {ClusterTopology: true, RuntimeSDK: true}}`,
			want:   "--feature-gates=MachinePool=${A:=true},ClusterTopology=true,RuntimeSDK=true",
		},
		"across repeats": {
			release: core, args: "--feature-gates=RuntimeSDK=false --feature-gates MachinePool=true",
			tuning: `{featureGates: {RuntimeSDK: true, ClusterTopology: true}}`,
			want:   "--feature-gates=RuntimeSDK=true --feature-gates MachinePool=true,ClusterTopology=true",
		},
		"given as a flag": {
			release: core, args: "--feature-gates=MachinePool=true",
			tuning: `{featureGates: {RuntimeSDK: true}, flags: {feature-gates: "RuntimeSDK=false"}}`,
			want:   "--feature-gates=MachinePool=true,RuntimeSDK=false",
		},
		"one that help hides": {
			release: aws, tuning: `{featureGates: {ClusterResourceSet: true}}`,
			want: "--feature-gates=ClusterResourceSet=true", warnings: "no-effect",
		},
		"removed": {
			release: core, tuning: `{featureGates: {ClusterResourceSet: true}}`, want: "=", errors: "unknown-gate",
			says: []string{"removed in v1.12.0"},
		},
		"a variable's name": {
			release: core, tuning: `{featureGates: {EXP_MACHINE_POOL: true}}`, errors: "unknown-gate",
			says: []string{`"MachinePool"`},
		},
		"locked": {
			release: "infrastructure-azure@v1.26.0", tuning: `{featureGates: {AKS: false}}`, want: "=",
			errors: "locked-gate",
		},
		"a parser of its own": {
			release: "bootstrap-k0sproject-k0smotron@v2.1.0", args: `--feature-gates=${GATES:=""}`,
			tuning: `{featureGates: {CloudInitVars: true}}`,
			want:   "--feature-gates=CloudInitVars=true", says: []string{"K0SMOTRON_FEATURE_GATES"},
		},
		"none to set": {release: linode, tuning: `{featureGates: {A: true}}`, want: "=", errors: "no-equivalent"},
		"two in one name": {
			release: "cluster-api@v1.99.0", tuning: `{featureGates: {"A=true,B": true}}`, want: "=",
			errors: "invalid-name", warnings: "assumed-release",
		},
	})
}

func TestEveryProblemIsReportedAndTheRestApplied(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"at once": {
			release: vsphere111, want: "--v=3", errors: "invalid-value invalid-value unknown-flag unknown-flag",
			tuning: `{verbosity: 3, concurrency: {VSphereMachine: -1},
				flags: {vspherevm-concurrency: many, virtualmachinegroup-concurrency: 3, --sync-perod: 1m}}`,
			says: []string{`"many"`, "added in v1.15.1", "did you mean --sync-period?"},
		},
		"a replacement": {
			release: vsphere, tuning: `{flags: {clustercachetracker-concurrency: 3}}`, errors: "unknown-flag",
			says: []string{"(removed in v1.12.0); use --clustercache-concurrency"},
		},
		"all that a fan-out sets": {
			release: vsphere, tuning: `{flags: {max-concurrent-reconciles: 3}}`, errors: "unknown-flag",
			says: []string{"--servicediscovery-concurrency", "--vspherevm-concurrency"},
		},
		"gone and back": {
			release: "cluster-api@v1.7.0", tuning: `{flags: {bogus: 1}}`, args: "--webhook-cert-name=a",
			errors: "unknown-flag unknown-flag", says: []string{"removed in v1.7.0, back in v1.7.2"},
		},
		"a misspelled Kind": {
			release: vsphere, tuning: `{concurrency: {VSphereMachin: 3}}`, errors: "unknown-kind",
			says: []string{"--vspheremachine-concurrency"},
		},
		"a type's range": {release: linode, tuning: `{kubeAPI: {qps: 20.5}}`, want: "=", errors: "invalid-value"},
		"choices": {
			release: linode, tuning: `{verbosity: 200, flags: {zap-encoder: JSON, zap-time-encoding: foo}}`,
			want: "--zap-encoder=JSON", errors: "invalid-value invalid-value",
		},
		"choices in a list": {
			release: core, tuning: `{flags: {skip-crd-migration-phases: "CleanupManagedFields,Bogus"}}`, want: "=",
			errors: "invalid-value",
		},
		"a list": {
			release: vsphere, tuning: `{flags: {watch-filter: [a]}}`, want: "=", errors: "invalid-value",
		},
		"set twice":       {release: vsphere, tuning: `{flags: {v: 1, --v: 2}}`, errors: "contradiction"},
		"set and removed": {release: vsphere, tuning: `{flags: {v: 1}, removeFlags: [v]}`, errors: "contradiction"},
		"too many arguments": {
			release: vsphere, args: strings.Repeat("--v=1 ", 4096) + "--v=2", tuning: `{verbosity: 3}`, want: "=",
			errors: "invalid-value",
		},
		"too long a value": {
			release: vsphere, tuning: `{flags: {watch-filter: ` + strings.Repeat("a", 4097) + `}}`, want: "=",
			errors: "invalid-value",
		},
		"help": {
			release: "infrastructure-vsphere@v1.99.0", tuning: `{flags: {help: true}}`, want: "=",
			errors: "unknown-flag", warnings: "assumed-release",
		},
	})
}

func TestChoicesAreThoseOfTheRelease(t *testing.T) {
	const talos = "bootstrap-talos@v0.6.12"
	runScenarios(t, map[string]scenario{
		"a format that is not linked": {
			release: talos, tuning: `{flags: {logging-format: json}}`, want: "=", errors: "invalid-value",
		},
		"a later release may link it": {
			release: "bootstrap-talos@v0.99.0", tuning: `{flags: {logging-format: json}}`,
			want: "--logging-format=json", warnings: "assumed-release invalid-value",
		},
		"and so may a fork": {
			release: talos + "-acme", flagSet: `{version: v0.6.12-acme, basedOn: v0.6.12}`,
			tuning: `{flags: {logging-format: json}}`,
			want:   "--logging-format=json", warnings: "invalid-value",
		},
		"letter case counts": {
			release: core, tuning: `{flags: {logging-format: JSON}}`, want: "=", errors: "invalid-value",
		},
		"an option behind a gate": {
			release: core, tuning: `{flags: {log-json-split-stream: true, log-text-split-stream: 0}}`,
			errors: "invalid-value",
		},
		"the old spelling of TLS": {
			release: metal3 + "v1.5.0", tuning: `{flags: {tls-min-version: TLS13}}`, want: "--tls-min-version=TLS13",
		},
		"is refused after an upgrade": {
			release: metal3 + "v1.13.2", tuning: `{flags: {tls-min-version: TLS13}}`, errors: "invalid-value",
			says: []string{"or VersionTLS13"},
		},
		"a provider's own flag with the library's choices": {
			release: "infrastructure-vsphere@v1.5.0", tuning: `{flags: {tls-min-version: "1.3"}}`, want: "=",
			errors: "invalid-value",
		},
		"an array is not split at commas": {
			release: metal3 + "v1.13.2",
			tuning:  `{flags: {skip-crd-migration-phases: "StorageVersionMigration,CleanupManagedFields"}}`,
			errors:  "invalid-value",
		},
		"a level that zap gained late": {
			release: linode, tuning: `{flags: {zap-log-level: panic}}`, want: "--zap-log-level=panic",
			warnings: "caution",
		},
	})
}

func TestRulesBetweenValues(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"the setting that breaks a rule is left out": {
			release: aws, args: "--sync-period=5m", tuning: `{syncPeriod: 30m, verbosity: 2}`,
			want: "--sync-period=5m --v=2", errors: "broken-rule", says: []string{"EKS", "10m"},
		},
		"a gate lifts it": {
			release: aws, args: "--feature-gates=EKS=true", tuning: `{syncPeriod: 30m, featureGates: {EKS: false}}`,
			want: "--feature-gates=EKS=false --sync-period=30m",
		},
		"so does its whole stage": {
			release: aws, args: "--feature-gates=AllBeta=false", tuning: `{syncPeriod: 30m}`, has: "--sync-period=30m",
		},
		"a variable's default": {
			release: aws, args: "--feature-gates=EKS=${CAPA_EKS:=true}", tuning: `{syncPeriod: 30m}`,
			errors: "broken-rule", says: []string{"explicitly"},
		},
		"a variable without one": {
			release: aws, args: "--feature-gates=EKS=$(EKS)", tuning: `{syncPeriod: 30m}`, has: "--sync-period=30m",
			warnings: "broken-rule", says: []string{"explicitly"},
		},
		"an installer's stays": {release: aws, args: "--sync-period=1800s", want: "=", errors: "broken-rule"},
		"a gate needs another": {
			release: core, tuning: `{featureGates: {PriorityQueue: false}}`, want: "=", errors: "broken-rule",
			says: []string{"ReconcilerRateLimiting"},
		},
		"both may go": {
			release: core, tuning: `{featureGates: {PriorityQueue: false, ReconcilerRateLimiting: false}}`,
		},
		"a rule with two gates": {
			release: aws, tuning: `{featureGates: {EKSAllowAddRoles: true}}`, want: "=", errors: "broken-rule",
		},
		"lease timings": {
			release: vsphere, tuning: `{flags: {leader-elect-lease-duration: 5s}}`, want: "=", errors: "broken-rule",
		},
	})
}

func TestMovedAddressesAreComparedWithProbesAndProxy(t *testing.T) {
	for args, want := range map[string]string{
		"--health-addr=:9440": "", "--health-addr=:9441": "address-mismatch",
		"--health-addr=127.0.0.1:9440":       "address-mismatch",
		"--metrics-bind-addr=127.0.0.1:8080": "", "--metrics-bind-addr=:9000": "address-mismatch",
	} {
		req := request(hetzner, args)
		containers := &req.Manager.Workload.Containers
		(*containers)[0].ProbePorts = []int32{9440}
		proxy := translate.Container{Name: "proxy", Args: []string{"--upstream=http://127.0.0.1:8080/"}}
		*containers = append(*containers, proxy)
		if findings := translate.Builtin().Translate(req).Findings; codes(findings, translate.Warning) != want {
			t.Errorf("%s: want [%s], got:\n%s", args, want, said(findings))
		}
	}
}

func TestValuesThatWeDoNotManageAreNeverShown(t *testing.T) {
	req := request(aws, "--bogus=hunter2", "--bogus hunter2", "--v=hunter2", "--sync-period=777m",
		"--feature-gates=EKS=hunter2", "watch-filter=hunter2", "--health-addr=hunter2")
	plan := translate.Builtin().Translate(req)
	text := said(plan.Findings)
	if len(plan.Findings) < 6 || strings.Contains(text, "hunter2") || strings.Contains(text, "777") ||
		len(plan.Settings) > 0 {
		t.Fatalf("%s\n%v", text, plan.Settings)
	}
}

func TestAFindingHasTheIndexOfItsArgument(t *testing.T) {
	findings := scenario{release: core, command: "/manager --bogus", args: "--v 2 --other=1"}.plan(t).Findings
	if len(findings) != 2 || findings[0].InArgs || !findings[1].InArgs || findings[1].ArgIndex != 2 {
		t.Fatalf("got %+v", findings)
	}
}

func TestAnIgnoredDefaultBreaksNoRule(t *testing.T) {
	req := request(aws, "--feature-gates=EKS=${EKS:=true}")
	req.Tuning, req.Placeholders = parse[v1alpha1.ProviderTuningSpec](t, `{syncPeriod: 30m}`), true
	for _, req.IgnoreVariableDefaults = range []bool{false, true} {
		plan := translate.Builtin().Translate(req)
		if slices.Contains(plan.Args, "--sync-period=30m") != req.IgnoreVariableDefaults {
			t.Errorf("ignoring defaults is %t, and the arguments are %q", req.IgnoreVariableDefaults, plan.Args)
		}
	}
}

func TestSettingsNameTheirSourceAndDefault(t *testing.T) {
	plan := scenario{release: hetzner, args: "--v=4 --leader-elect", tuning: `{syncPeriod: 1m}`}.plan(t)
	want := []translate.Setting{
		{
			Flag: "log-level", Value: "debug", Default: "info", Role: v1alpha1.RoleVerbosity,
			Subject: translate.SubjectDeployment, Source: "--v",
		},
		{
			Flag: "sync-period", Value: "1m", Default: "3m0s", Role: v1alpha1.RoleSyncPeriod,
			Subject: translate.SubjectTuning, Source: "spec.syncPeriod",
		},
	}
	if !slices.Equal(plan.Settings, want) {
		t.Fatalf("got %+v", plan.Settings)
	}
}

func TestEquivalentIgnoresOnlyWhatTheParserDoes(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"--v=2 --sync-period=5m", "--sync-period 300s -v2"}:                                           true,
		{"--leader-elect", "--leader-elect=true"}:                                                      true,
		{"--a=1 --b=2", "--b=2 --a=1"}:                                                                 true,
		{"--feature-gates=EKS=true,ROSA=false", "--feature-gates=ROSA=false --feature-gates=EKS=true"}: true,
		{"--v=1 --v=2", "--v=2 --v=1"}:                                                                 false,
		{"--v=x --v=2", "--v=2"}:                                                                       false,
		{"--tls-cipher-suites=a --tls-cipher-suites=b", "--tls-cipher-suites=b"}:                       false,
		{"--watch-filter a --namespace b", "--watch-filter b --namespace a"}:                           false,
		{"--v=1 -- --leader-elect", "--leader-elect -- --v=1"}:                                         false,
		{"--v=1 $(EXTRA)", "$(EXTRA) --v=1"}:                                                           false,
	} {
		other := translate.Container{Args: strings.Fields(pair[1])}
		got := translate.Builtin().Equivalent(request(aws, strings.Fields(pair[0])...), other)
		if got != want {
			t.Errorf("%q: got %t", pair, got)
		}
	}
}

func BenchmarkTranslate(b *testing.B) {
	shipped := []string{
		"--leader-elect", "--diagnostics-address=:8443", "--insecure-diagnostics=false", "--v=4",
		"--feature-gates=MultiNetworks=false,NodeAntiAffinity=false,PriorityQueue=true",
	}
	generic := append(slices.Clone(shipped), "--max-concurrent-reconciles=15")
	for _, test := range []struct {
		name, tuning string
		args         []string
	}{
		{name: "generic-flag", args: generic},
		{name: "tuning", args: shipped, tuning: `{maxConcurrentReconciles: 20, syncPeriod: 5m,
			concurrency: {VSphereVM: 50}}`},
		{name: "everything", args: generic, tuning: `{maxConcurrentReconciles: 20, syncPeriod: 5m,
			concurrency: {VSphereVM: 50}, kubeAPI: {qps: 100, burst: 200}, verbosity: 2,
			featureGates: {NodeAntiAffinity: true}, flags: {leader-elect-lease-duration: 30s}}`},
	} {
		b.Run(test.name, func(b *testing.B) {
			req, registry := request(vsphere, test.args...), translate.Builtin()
			req.Tuning = parse[v1alpha1.ProviderTuningSpec](b, test.tuning)
			registry.Translate(req) // This loads the release.
			for b.Loop() {
				if plan := registry.Translate(req); plan.Findings.Rejected() {
					b.Fatal(said(plan.Findings))
				}
			}
		})
	}
}

func TestOneCauseOverManyFlagsIsOneFinding(t *testing.T) {
	findings := scenario{release: core, tuning: `{maxConcurrentReconciles: 20}`}.plan(t).Findings
	if len(findings) != 1 || findings[0].Flag != "" || strings.Count(findings[0].Message, "--") > 2 ||
		strings.Count(findings[0].Detail, "--") != 7 {
		t.Fatalf("got %+v", findings)
	}
	const twoCauses = `{concurrency: {Machine: 20}, featureGates: {Bogus: true}}`
	findings = scenario{release: core, tuning: twoCauses}.plan(t).Findings
	if len(findings) != 2 || findings[0].Gate != "Bogus" || findings[1].Flag != "machine-concurrency" ||
		findings[1].Detail != "" {
		t.Fatalf("got %+v", findings)
	}
}
