package translate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

func catalogRelease(t *testing.T, name string) *translate.Release {
	t.Helper()
	provider, version, _ := strings.Cut(name, "@")
	release, err := translate.Builtin().Release(provider, version)
	if err != nil {
		t.Fatal(err)
	}
	return release
}

// The flags come from a release's Go source and the arguments from its YAML, so each checks the other.
func TestEveryReleaseAcceptsItsOwnManifestUnchanged(t *testing.T) {
	for _, release := range allReleases(t) {
		manifest := release.Manifest()
		if manifest == nil {
			continue
		}
		req := translate.Request{Manager: manifest.Manager, Options: translate.Options{Placeholders: true}}
		plan := translate.Builtin().Translate(req)
		want := manifest.Manager.Workload.Containers[manifest.Manager.Container].Args
		if plan.Release != release.Version || plan.Findings.Rejected() || !slices.Equal(plan.Args, want) {
			t.Errorf("%s turns %q into %q:\n%s", release, want, plan.Args, said(plan.Findings))
		}
	}
}

func TestUpgradeFollowsTheManifests(t *testing.T) {
	const preflight = "--feature-gates=MachineSetPreflightChecks="
	for name, test := range map[string]struct {
		from, to, arg, tuning string
		alone                 bool
		errors, flips         string
	}{
		"a variable's default flips": {
			from: "cluster-api@v1.8.5", to: "v1.9.4", arg: preflight + "${CHECKS:=false}",
			flips: "MachineSetPreflightChecks moves from false to true in v1.9.0",
		},
		"so does its filled-in value": {
			from: "cluster-api@v1.8.5", to: "v1.9.4", arg: preflight + "false",
			flips: "MachineSetPreflightChecks moves from false to true in v1.9.0",
		},
		"a value that a user chose stays": {from: "cluster-api@v1.9.4", to: "v1.8.5", arg: preflight + "false"},
		"so does a tuning's": {
			from: "cluster-api@v1.8.5", to: "v1.9.4", arg: preflight + "false",
			tuning: "{featureGates: {MachineSetPreflightChecks: false}}",
		},
		"only the manifest flips": {
			from: "infrastructure-azure@v1.17.0", to: "v1.18.0", alone: true,
			flips: "MachinePool moves from false to true in v1.18.0",
		},
		"a custom Deployment": {
			from: "infrastructure-azure@v1.17.0", to: "v1.18.0", arg: "--leader-elect",
		},
		"a shipped switch goes": {
			from: "infrastructure-vsphere@v1.9.3", to: "v1.11.0", arg: "--enable-keep-alive",
		},
		"a switch that a user changed does not": {
			from: "infrastructure-vsphere@v1.9.3", to: "v1.11.0", arg: "--enable-keep-alive=false",
			errors: "unknown-flag",
		},
		"a shipped gate goes": {
			from: "cluster-api@v1.11.0", to: "v1.12.0", arg: "--feature-gates=ClusterResourceSet=true",
		},
		"a gate that was added does not": {
			from: "cluster-api@v1.4.0", to: "v1.5.0", arg: "--feature-gates=LazyRestmapper=true",
			errors: "unknown-gate",
		},
	} {
		t.Run(name, func(t *testing.T) {
			req := request(test.from, strings.Fields(test.arg)...)
			req.Placeholders, req.Alone = true, test.alone
			req.Tuning = parse[v1alpha1.ProviderTuningSpec](t, test.tuning)
			findings := planner.Upgrade(translate.Builtin(), req, test.to).Findings
			gates := slices.DeleteFunc(slices.Clone(findings), func(f translate.Finding) bool {
				return f.Gate == "" || f.Severity != translate.Warning
			})
			if codes(findings, translate.Error) != test.errors || len(gates) != min(len(test.flips), 1) ||
				!strings.Contains(said(gates), test.flips) {
				t.Errorf("got:\n%s", said(findings))
			}
		})
	}
}

func TestUpgradeOmitsDefaultsWithTheSameEffect(t *testing.T) {
	for _, test := range []struct{ from, to, flag string }{
		{"infrastructure-vsphere@v1.7.4", "v1.16.1", "--webhook-port"},
		{"bootstrap-rke2@v0.24.0", "v0.25.0", "--stderrthreshold"},
	} {
		got := said(planner.Upgrade(translate.Builtin(), request(test.from), test.to).Findings)
		if strings.Contains(got, test.flag) {
			t.Errorf("from %s, got:\n%s", test.from, got)
		}
	}
}

func TestCatalogRequiresNoEscapedVariable(t *testing.T) {
	for version, want := range map[string]string{"v0.5.0": "BIN_PATH", "v0.6.0": "", "v0.50.0": ""} {
		got := translate.Builtin().Needs("runtime-extension-nutanix", version).Variables
		if strings.Join(got, " ") != want {
			t.Errorf("%s requires %q, want %q", version, got, want)
		}
	}
}

func TestCatalogKnowsWhichGatesAreRead(t *testing.T) {
	for _, test := range []struct {
		release, gate string
		ignored       bool
	}{
		{aws, "ClusterTopology", true},
		{aws, "EKS", false},
		{core, "ClusterTopology", false},
		// Only a package of the bootstrap provider, which it imports, reads this one.
		{"control-plane-kubeadm@v1.10.0", "KubeadmBootstrapFormatIgnition", false},
		// Only Cluster API's builder of controllers reads this one.
		{vsphere, "ReconcilerRateLimiting", false},
		{"control-plane-k0sproject-k0smotron@v2.1.0", "InPlaceUpdates", false},
	} {
		if got := catalogRelease(t, test.release).IgnoresGate(test.gate); got != test.ignored {
			t.Errorf("%s ignores %s: got %t", test.release, test.gate, got)
		}
	}
}

func TestCatalogKnowsWhichFlagDrivesAController(t *testing.T) {
	for _, test := range []struct{ release, controller, want string }{
		{core, "machine", "machine-concurrency"},
		{core, "topology/cluster", "clustertopology-concurrency"},
		{core, "topology/machineset", ""},
		{core, "crdmigrator", ""},
		{"cluster-api@v1.8.0", "remote/clustercache", "clustercachetracker-concurrency"},
		{"control-plane-kubeadm@v1.14.0", "extensionconfig", ""},
		{vsphere, "servicediscovery/vspherecluster", "servicediscovery-concurrency"},
		// Two controllers had this label then.
		{"infrastructure-vsphere@v1.8.0", "vspherecluster", ""},
		{aws, "awsinstancestate", "instance-state-concurrency"},
		{aws, "awsmachinetemplate", "awscluster-concurrency"},
		{"infrastructure-azure@v1.26.0", "ASOSecret", "azurecluster-concurrency"},
		{"infrastructure-azure@v1.26.0", "managedclustersagentpool", "azuremachinepool-concurrency"},
		{"infrastructure-metal3@v1.13.2", "baremetalhost", "metal3labelsync-concurrency"},
		{"infrastructure-openstack@v0.14.7", "openstackserver", "openstackmachine-concurrency"},
		{"infrastructure-openstack@v0.14.7", "openstackfloatingippool", ""},
	} {
		if got := catalogRelease(t, test.release).WorkerFlag(test.controller); got != test.want {
			t.Errorf("%s, %s: got %q, want %q", test.release, test.controller, got, test.want)
		}
	}
}

func TestAssumedReleaseSaysHowOldTheCatalogIs(t *testing.T) {
	date := translate.Builtin().CatalogDate()
	findings := translate.Builtin().Translate(request("cluster-api@v9.0.0")).Findings
	if date.IsZero() || !strings.Contains(said(findings), date.Format("2006-01-02")) {
		t.Errorf("the catalog is of %v, and the findings are:\n%s", date, said(findings))
	}
}
