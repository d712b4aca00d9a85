package translate_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	logsv1 "k8s.io/component-base/logs/api/v1"
	"pgregory.net/rapid"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

const (
	metal3    = "infrastructure-metal3@"
	openstack = "infrastructure-openstack@"
)

func TestStartupRules(t *testing.T) {
	const kamaji = "control-plane-kamaji@v0.20.0"
	runScenarios(t, map[string]scenario{
		"lease timings": {
			release: vsphere, tuning: `{leaderElection: {leaseDuration: 60s, renewDeadline: 40s, retryPeriod: 10s}}`,
			want: "--leader-elect-lease-duration=1m --leader-elect-renew-deadline=40s --leader-elect-retry-period=10s",
		},
		"one timing against the defaults": {
			release: vsphere, tuning: `{leaderElection: {renewDeadline: 40s}}`, want: "=", errors: "broken-rule",
		},
		"timings with no election": {
			release: core, tuning: `{leaderElection: {renewDeadline: 40s}}`, want: "--leader-elect-renew-deadline=40s",
		},
		"a release without timings": {
			release: hetzner, tuning: `{leaderElection: {leaseDuration: 60s}}`, want: "=", errors: "no-equivalent",
		},
		"a lease of no whole second": {
			release: vsphere,
			args: "--leader-elect-lease-duration=900ms --leader-elect-renew-deadline=500ms " +
				"--leader-elect-retry-period=100ms",
			errors: "broken-rule",
		},
		"a zero period is reported once": {
			release: vsphere, args: "--leader-elect-retry-period=0s", errors: "broken-rule",
		},
		"a Lease's name": {
			release: vsphere, tuning: `{flags: {leader-election-id: Bad_Name}}`, want: "=", errors: "broken-rule",
			says: []string{"never gets its Lease"},
		},
		"a Lease's namespace": {
			release: aws, args: "--leader-elect --leader-elect-namespace=a.b", errors: "broken-rule",
		},

		"a gate that needs a client": {
			release: "cluster-api@v1.12.0", tuning: `{featureGates: {InPlaceUpdates: true}}`, want: "=",
			errors: "broken-rule",
		},
		"a flag that needs a gate": {
			release: kamaji, args: "--dynamic-infrastructure-clusters=a", errors: "broken-rule",
		},
		"and has it": {
			release: kamaji,
			args:    "--dynamic-infrastructure-clusters=a --feature-gates=DynamicInfrastructureClusterPatch=true",
		},

		"a cipher in any repeat": {
			release: aws, args: "--tls-cipher-suites=RC4 --tls-cipher-suites=TLS_AES_128_GCM_SHA256",
			errors: "broken-rule",
		},
		"ciphers that are unused": {
			release: metal3 + "v1.5.0", args: "--tls-min-version=TLS13 --tls-cipher-suites=RC4",
		},
		"ciphers that are used": {release: metal3 + "v1.5.0", args: "--tls-cipher-suites=RC4", errors: "broken-rule"},
		"TLS versions in order": {
			release: metal3 + "v1.5.0", args: "--tls-min-version=TLS13 --tls-max-version=TLS12", errors: "broken-rule",
		},
		"JSON with klog's flags": {
			release: aws, args: "--logging-format=json --alsologtostderr", errors: "broken-rule",
		},
		"a glob for a regexp": {
			release: core, tuning: `{flags: {additional-sync-machine-labels: "a.*,*.example.com"}}`, want: "=",
			errors: "broken-rule",
		},
		"a preflight check": {
			release: core, tuning: `{flags: {machineset-preflight-checks: "All,None"}}`, want: "=",
			errors: "invalid-value",
		},
		"no preflight check": {release: core, tuning: `{flags: {machineset-preflight-checks: ""}}`},
		"a severity":         {release: aws, args: "--stderrthreshold=warn", errors: "broken-rule"},
		"a label's value": {
			release: "bootstrap-k0sproject-k0smotron@v2.1.0", args: "--watch-filter=a/b", errors: "broken-rule",
		},
		"no grace period": {release: core, args: "--remote-connection-grace-period=0s", errors: "broken-rule"},
		"an etcd timeout": {
			release: "control-plane-kubeadm@v1.14.0", args: "--etcd-call-timeout-duration=0", errors: "broken-rule",
		},

		"one port twice": {
			release: core, tuning: `{flags: {profiler-address: "localhost:9440"}}`, want: "=", errors: "broken-rule",
		},
		"the webhook's port": {release: core, args: "--health-addr=:9443", errors: "broken-rule"},
		"one port on two hosts": {
			release: core, args: "--health-addr=127.0.0.2:7000 --diagnostics-address=127.0.0.1:7000",
		},
		"two ports that trade places": {
			release: core, tuning: `{flags: {health-addr: ":8443", diagnostics-address: ":9440"}}`,
		},
		"a profiler that may not bind": {release: aws, args: "--profiler-address=:9440", warnings: "broken-rule"},
		"an address that is not used": {
			release: vsphere111, args: "--metrics-bind-addr=:8080 --diagnostics-address=:9440",
		},
		"two names for one address": {
			release: "infrastructure-nutanix@v1.10.3", args: "--health-addr=:8081 --health-probe-bind-address=:8081",
		},
	})
}

func TestThePodTakesPartInRules(t *testing.T) {
	for name, test := range map[string]struct {
		args             string
		sidecar          translate.Container
		replicas         int32
		errors, warnings string
	}{
		"a proxy on the port": {
			args:    "--diagnostics-address=:8443",
			sidecar: translate.Container{Args: []string{"--secure-listen-address", "0.0.0.0:8443"}},
			errors:  "broken-rule",
		},
		"a port that is declared": {
			args: "--diagnostics-address=:8443", sidecar: translate.Container{Ports: []int32{8443}},
			warnings: "broken-rule",
		},
		"another port": {
			args: "--diagnostics-address=:8444", sidecar: translate.Container{Ports: []int32{8443}},
		},
		"two pods and no leader": {replicas: 2, warnings: "caution"},
		"two pods and a leader":  {replicas: 2, args: "--leader-elect"},
		"one pod":                {replicas: 1, args: "--leader-elect=false"},
	} {
		req := request(core, strings.Fields(test.args)...)
		w := &req.Manager.Workload
		w.Replicas, w.Containers = test.replicas, append(w.Containers, test.sidecar)
		findings := translate.Builtin().Translate(req).Findings
		if codes(findings, translate.Error) != test.errors || codes(findings, translate.Warning) != test.warnings {
			t.Errorf("%s:\n%s", name, said(findings))
		}
	}
}

func TestCautionsAreAboutWhatAUserSet(t *testing.T) {
	const keepAlive, servers = `{flags: {enable-keep-alive: true}}`, `{concurrency: {OpenStackMachine: 30}}`
	runScenarios(t, map[string]scenario{
		"keep-alive": {
			release: "infrastructure-vsphere@v1.8.9", tuning: keepAlive, warnings: "caution",
			says: []string{"fixed in v1.8.10"},
		},
		"as it is shipped": {release: "infrastructure-vsphere@v1.8.9", args: "--enable-keep-alive"},
		"turned off": {
			release: "infrastructure-vsphere@v1.8.9", tuning: `{flags: {enable-keep-alive: false}}`,
		},
		"once it is fixed": {release: "infrastructure-vsphere@v1.8.10", tuning: keepAlive},
		"one server worker": {
			release: openstack + "v0.11.5", tuning: servers, warnings: "caution", says: []string{"fixed in v0.11.6"},
		},
		"many server workers": {release: openstack + "v0.11.6", tuning: servers},
		"a sync every 30s":    {release: core, tuning: `{syncPeriod: 30s}`, warnings: "caution"},
		"in a Deployment too": {release: core, args: "--sync-period=30s", warnings: "caution"},
		"TLS flags": {
			release: "cluster-api@v1.7.0", tuning: `{flags: {tls-min-version: VersionTLS13}}`, warnings: "caution",
			says: []string{"fixed in v1.8.0"},
		},
		"with no TLS to miss": {
			release: "cluster-api@v1.7.0", args: "--insecure-diagnostics",
			tuning: `{flags: {tls-min-version: VersionTLS13}}`,
		},
	})
}

func TestWhatACRDRefusesCannotBeRelaxed(t *testing.T) {
	for spec, relaxable := range map[string]bool{
		`{maxConcurrentReconciles: 0}`: false, `{verbosity: -1}`: false, `{kubeAPI: {qps: 0}}`: false,
		`{leaderElection: {retryPeriod: 0s}}`: false,
		`{provider: acme-}`:                   false, `{target: {container: ` + strings.Repeat("a", 64) + `}}`: false,
		`{concurrency: {VSphereVM: 0}}`: true, `{flags: {bogus: 1}}`: true, `{version: "1.16"}`: true,
	} {
		req := request(vsphere)
		req.Tuning = parse[v1alpha1.ProviderTuningSpec](t, spec)
		findings := translate.Builtin().Translate(req).Findings
		if len(findings) != 1 || findings[0].Relaxable() != relaxable {
			t.Errorf("%s: want one finding, relaxable %t, got:\n%s", spec, relaxable, said(findings))
		}
	}
}

// client-go is too large to link into the command, so the catalog repeats its rules.
func TestLeaseRulesAreClientGos(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string) time.Duration {
			return time.Duration(rapid.IntRange(5, 30).Draw(t, name)) * time.Second
		}
		lease, renew, retry := draw("lease"), draw("renew"), draw("retry")
		_, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			LeaseDuration: lease, RenewDeadline: renew, RetryPeriod: retry,
			Lock: &resourcelock.LeaseLock{LockConfig: resourcelock.ResourceLockConfig{Identity: "test"}},
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(context.Context) {}, OnStoppedLeading: func() {},
			},
		})
		args := fmt.Sprintf("--leader-elect --leader-elect-lease-duration=%s "+
			"--leader-elect-renew-deadline=%s --leader-elect-retry-period=%s", lease, renew, retry)
		findings := translate.Builtin().Translate(request(core, strings.Fields(args)...)).Findings
		if findings.Rejected() != (err != nil) {
			t.Fatalf("%s: client-go says %v, and we say:\n%s", args, err, said(findings))
		}
	})
}

// component-base's logging package is also too large to link into the command.
func TestLoggingRulesAreComponentBases(t *testing.T) {
	// Validation only asks whether the format is registered. A second run of the test finds it there.
	_ = logsv1.RegisterLogFormat(logsv1.JSONLogFormat, nil, logsv1.LoggingBetaOptions)
	choices := []string{
		"--logging-format=json", "--logging-format=yaml", "--log-flush-frequency=0s", "--log-flush-frequency=-1s",
		"--log-flush-frequency=1ms",
		"--vmodule=", "--vmodule=,", "--vmodule=a*=1,b=2,", "--vmodule=a", "--vmodule==1", "--vmodule=a=-1",
		"--vmodule=a=1=2", "--vmodule=a=2147483648",
		"--log-json-split-stream", "--log-text-info-buffer-size=1Ki", "--log-json-info-buffer-size=0", "--v=4",
	}
	rapid.Check(t, func(t *rapid.T) {
		name := func(arg string) string { return strings.Split(arg, "=")[0] }
		args := rapid.SliceOfNDistinct(rapid.SampledFrom(choices), 1, 3, name).Draw(t, "args")
		options, flags := logsv1.NewLoggingConfiguration(), pflag.NewFlagSet("", pflag.ContinueOnError)
		logsv1.AddFlags(options, flags)
		refused := flags.Parse(args) != nil || len(logsv1.Validate(options, nil, nil)) > 0
		if findings := translate.Builtin().Translate(request(core, args...)).Findings; findings.Rejected() != refused {
			t.Fatalf("%q: component-base refuses it: %t, and we say:\n%s", args, refused, said(findings))
		}
	})
}

func TestStockManifestsGetNoAdvice(t *testing.T) {
	for _, release := range allReleases(t) {
		manifest := release.Manifest()
		if manifest == nil {
			continue
		}
		req := translate.Request{Manager: manifest.Manager, Options: translate.Options{Placeholders: true}}
		plan := translate.Builtin().Translate(req)
		for _, f := range plan.Findings {
			if f.Code == translate.CodeCaution || f.Code == translate.CodeNoEffect ||
				f.Code == translate.CodeBrokenRule {
				t.Errorf("%s: %s", release, f)
			}
		}
		for _, gate := range translate.Builtin().SharedGates(req, plan) {
			if gate.Changed {
				t.Errorf("%s: %s counts as changed", release, gate.Name)
			}
		}
	}
}
