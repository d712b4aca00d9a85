package translate_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestDefaultsFillInOrSayWhyNot(t *testing.T) {
	for name, test := range map[string]struct {
		release, args, tuning, defaults string
		// want is every argument; skips is a part of the notes.
		want, skips string
	}{
		"an absent flag":  {release: vsphere, defaults: "syncPeriod: 15m", want: "--sync-period=15m"},
		"a shipped value": {release: vsphere, args: "--v=4", defaults: "verbosity: 3", want: "--v=3"},
		"a user's value": {
			release: vsphere, args: "--v=6", defaults: "verbosity: 3", want: "--v=6", skips: "another setting",
		},
		"a default that is spelled out": {
			release: vsphere, args: "--sync-period=10m", defaults: "syncPeriod: 15m", want: "--sync-period=10m",
			skips: "another setting",
		},
		"a tuning's value": {
			release: vsphere, tuning: "syncPeriod: 5m", defaults: "syncPeriod: 15m", want: "--sync-period=5m",
			skips: "another setting",
		},
		"a tuning's removal": {
			release: vsphere, args: "--v=4", tuning: "removeFlags: [v]", defaults: "verbosity: 3",
			skips: "another setting",
		},
		"the value that it has": {release: vsphere, defaults: "syncPeriod: 600s", skips: "this value already"},
		"no such flag": {
			release: digitalocean, defaults: "maxConcurrentReconciles: 20", skips: "no working flag",
		},
		"a lower rate": {release: core, defaults: "kubeAPI: {qps: 5}", skips: "default is higher"},
		"a rule":       {release: aws, defaults: "syncPeriod: 15m", skips: "--sync-period"},
		"a gate that lifts a rule": {
			release: aws, defaults: "{syncPeriod: 15m, featureGates: {EKS: false}}",
			want: "--feature-gates=EKS=false --sync-period=15m",
		},
		"a shipped gate": {
			release: core, args: "--feature-gates=ClusterTopology=${T:=false}",
			defaults: "featureGates: {ClusterTopology: true}", want: "--feature-gates=ClusterTopology=true",
		},
		"a user's gate": {
			release: core, args: "--feature-gates=MachinePool=false", defaults: "featureGates: {MachinePool: true}",
			want: "--feature-gates=MachinePool=false", skips: "another setting",
		},
		"no such gate": {
			release: vsphere, defaults: "featureGates: {ClusterTopology: true}", skips: "no such gate",
		},
		"timings without elections": {
			release: core, defaults: "leaderElection: {leaseDuration: 60s}", skips: "election is off",
		},
		"timings that fit only together": {
			release: core, args: "--leader-elect",
			defaults: "leaderElection: {leaseDuration: 4s, renewDeadline: 2s, retryPeriod: 1s}",
			want: "--leader-elect --leader-elect-lease-duration=4s " +
				"--leader-elect-renew-deadline=2s --leader-elect-retry-period=1s",
		},
		"a timing beside a user's": {
			release: core, args: "--leader-elect --leader-elect-lease-duration=20s",
			defaults: "leaderElection: {leaseDuration: 60s, renewDeadline: 40s}",
			want:     "--leader-elect --leader-elect-lease-duration=20s", skips: "--leader-elect-renew-deadline",
		},
	} {
		t.Run(name, func(t *testing.T) {
			req := request(test.release, strings.Fields(test.args)...)
			req.Tuning = parse[v1alpha1.ProviderTuningSpec](t, test.tuning)
			req.Defaults = parse[v1alpha1.DefaultSettings](t, test.defaults)
			req.Placeholders = true
			plan := translate.Builtin().Translate(req)
			if got := strings.Join(plan.Args, " "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			notes := said(plan.Findings)
			if !strings.Contains(notes, test.skips) || (notes == "") != (test.skips == "") || plan.Findings.Rejected() {
				t.Errorf("want a note with %q, got:\n%s", test.skips, notes)
			}
		})
	}
}

func TestADefaultTuningIsCheckedWithoutAProvider(t *testing.T) {
	for _, test := range []struct{ spec, want string }{
		{"{featureGates: {ClusterTopology: true, EKS: false}, providers: {include: ['infrastructure-*']}}", ""},
		{
			"featureGates: {ClusterTopologie: true}",
			`error: spec.featureGates[ClusterTopologie]: no known release has the gate ClusterTopologie; ` +
				`did you mean "ClusterTopology"?`,
		},
		{"providers: {exclude: ['[']}", `error: spec.providers.exclude[0]: "[" is not a glob`},
		{
			"providers: {exclude: [vsphere]}",
			`warning: spec.providers.exclude[0]: "vsphere" matches no known provider; ` +
				`did you mean "infrastructure-vsphere"?`,
		},
		{"leaderElection: {renewDeadline: 40s}", ""},
		{
			"leaderElection: {leaseDuration: 10s, renewDeadline: 40s}",
			"warning: spec.leaderElection.leaseDuration: is skipped, as a provider exits if",
		},
		{
			"leaderElection: {renewDeadline: 11s, retryPeriod: 10s}",
			"warning: spec.leaderElection.renewDeadline: is skipped",
		},
		{"maxConcurrentReconciles: 0", "error: spec.maxConcurrentReconciles: 0 is too low"},
	} {
		got := said(translate.Builtin().CheckDefaults(*parse[v1alpha1.DefaultTuningSpec](t, test.spec)))
		if !strings.HasPrefix(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: %s", test.spec, got)
		}
	}
}

func drawDefaults(gates []string) *rapid.Generator[v1alpha1.DefaultSettings] {
	return rapid.Custom(func(t *rapid.T) v1alpha1.DefaultSettings {
		count := func(least, most int32) *int32 {
			return rapid.Ptr(rapid.Int32Range(least, most), true).Draw(t, "count")
		}
		seconds := func(most int32) *metav1.Duration {
			if n := count(1, most); n != nil {
				return &metav1.Duration{Duration: time.Duration(*n) * time.Second}
			}
			return nil
		}
		return v1alpha1.DefaultSettings{
			MaxConcurrentReconciles: count(1, 20000), SyncPeriod: seconds(7200), Verbosity: count(0, 200),
			KubeAPI: &v1alpha1.KubeAPI{
				QPS: rapid.Ptr(rapid.Float64Range(0.5, 500), true).Draw(t, "qps"), Burst: count(1, 1000),
			},
			LeaderElection: &v1alpha1.LeaderElection{
				LeaseDuration: seconds(120), RenewDeadline: seconds(60), RetryPeriod: seconds(30),
			},
			FeatureGates: rapid.MapOf(rapid.SampledFrom(gates), rapid.Bool()).Draw(t, "gates"),
		}
	})
}

// Each release gets its shipped manifest, a user's changes to it, and one DefaultTuning.
func TestDefaultsNeverBreakAReleaseOrOverrideAUser(t *testing.T) {
	registry, seed, filled := translate.Builtin(), 0, 0
	for _, release := range testedReleases(t) {
		req := request(release.Provider + "@" + release.Version)
		if manifest := release.Manifest(); manifest != nil {
			req.Manager = manifest.Manager
		}
		req.Placeholders, seed = true, seed+1
		gates := []string{"ClusterTopology"}
		for _, gate := range release.FlagSet().FeatureGates {
			gates = append(gates, gate.Name)
		}
		// Half of the user's settings are in the arguments, and half are in a tuning.
		user := drawDefaults(gates).Example(-seed)
		req.Tuning = &v1alpha1.ProviderTuningSpec{SyncPeriod: user.SyncPeriod, KubeAPI: user.KubeAPI}
		container := &req.Manager.Workload.Containers[req.Manager.Container]
		stock, edited := container.Args, registry.Translate(req)
		container.Command, container.Args = edited.Command, edited.Args
		req.Tuning = &v1alpha1.ProviderTuningSpec{Verbosity: user.Verbosity, FeatureGates: user.FeatureGates}
		without := registry.Translate(req)

		req.Defaults = new(drawDefaults(gates).Example(seed))
		with := registry.Translate(req)
		filled += len(with.Settings) - len(without.Settings)
		for _, s := range slices.Concat(edited.Settings, without.Settings) {
			overridden := func(d translate.Setting) bool {
				return d.Subject == translate.SubjectDefaults && d.Flag == s.Flag && d.Gate == s.Gate
			}
			if slices.ContainsFunc(with.Settings, overridden) && !slices.Contains(stock, "--"+s.Flag+"="+s.Value) {
				t.Errorf("%s: a default overrides %+v", release, s)
			}
		}

		errorsOf := func(plan translate.Plan) string {
			req.Tuning, req.Defaults, container.Command, container.Args = nil, nil, plan.Command, plan.Args
			return codes(registry.Translate(req).Findings, translate.Error)
		}
		if after := errorsOf(with); after != "" && after != errorsOf(without) {
			t.Errorf("%s rejects %q: %s", release, with.Args, after)
		}
	}
	if filled < seed {
		t.Errorf("only %d settings were filled in, over %d releases", filled, seed)
	}
}
