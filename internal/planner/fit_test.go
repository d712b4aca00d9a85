package planner_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

// versions reads a set that is written as "NAME@VERSION ...", where the name "operator" gives the operator's version.
func versions(t testing.TB, via planner.Via, text string) (set planner.Versions) {
	t.Helper()
	for entry := range strings.FieldsSeq(text) {
		name, version, _ := strings.Cut(entry, "@")
		if name == "operator" {
			set.Operator = operator.Version(version)
			continue
		}
		provider, err := translate.Builtin().Find(name)
		if err != nil {
			t.Fatal(err)
		}
		set.Members = append(set.Members, planner.Member{Provider: provider, Version: version, Via: via})
	}
	return set
}

// expect checks that the misfits are exactly one finding, given as "SEVERITY CODE: TEXT", or none if want is empty.
func expect(t *testing.T, misfits []planner.Misfit, want string) {
	t.Helper()
	kind, says, _ := strings.Cut(want, ": ")
	if want == "" && len(misfits) == 0 {
		return
	}
	if len(misfits) != 1 || fmt.Sprint(misfits[0].Severity, " ", misfits[0].Code) != kind ||
		!strings.Contains(misfits[0].Message, says) {
		t.Errorf("want %q, got %v", want, misfits)
	}
}

func TestFit(t *testing.T) {
	for _, test := range []struct{ set, want string }{
		{"cluster-api@v1.10.10 openstack@v0.13.1", "error core-too-old: needs core v1.11 or later, for the v1beta2"},
		// It declares v1beta1, and imports v1beta2.
		{"cluster-api@v1.10.10 aws@v2.10.0", "error core-too-old: or use v2.9."},
		{"cluster-api@v1.10.10 aws@v2.9.0", ""},
		{"cluster-api@v1.10.99 aws@v2.10.99", "error core-too-old"},
		{"cluster-api@v1.10.10-acme.1 aws@v2.10.0-acme.1", "error core-too-old"},
		{"cluster-api@v1.10.10 aws@v2.99.0", ""},
		{"cluster-api@v1.11.0-rc.0 aws@v2.10.0", ""},
		{"cluster-api@v1.14.0 aws@v2.9.0", ""},
		{"cluster-api@v1.10.10 cluster-api@v1.11.0 aws@v2.10.0", ""},
		{"cluster-api@v0.1.0 aws@v2.10.0", ""},
		{"cluster-api@ aws@v2.10.0", ""},
		{"aws@v2.10.0", ""},
		{"operator@v0.23.1 cluster-api@v1.11.0", "error operator-mismatch: upgrade the operator to v0.24.0"},
		{"operator@v0.23.1 aws@v2.10.0", ""},
		{"operator@v0.24.0 cluster-api@v1.11.0", ""},
		{"operator@v0.29.0 cluster-api@v1.10.10", ""},
		{"helm@v0.5.0", "warning missing-series: use v0.5.1"},
		{"helm@v0.5.0-acme.1", ""},
	} {
		t.Run(test.set, func(t *testing.T) {
			expect(t, planner.Fit(translate.Builtin(), versions(t, planner.ViaOperator, test.set)), test.want)
		})
	}
}

func TestMove(t *testing.T) {
	const op, files = planner.ViaOperator, planner.ViaManifests
	for _, test := range []struct {
		via            planner.Via
		from, to, want string
	}{
		{op, "aws@v2.9.0", "aws@v2.8.4", "error downgrade: v2.9.0 to v2.8.4"},
		{op, "aws@v2.0.0", "aws@v1.5.5", "error downgrade"},
		{op, "aws@v2.9.0", "operator@v0.8.1 aws@v2.8.4", "warning downgrade"},
		{files, "aws@v2.9.0", "aws@v2.8.4", "warning downgrade"},
		{op, "aws@v2.9.1", "aws@v2.9.0", ""},
		{op, "aws@", "aws@v2.9.0", ""},
		{op, "aws@v2.2.1", "aws@v2.9.0", ""},
		{op, "cluster-api@v1.10.0", "cluster-api@v1.13.0", ""},
		{op, "cluster-api@v1.10.0", "cluster-api@v1.14.0", "error skipped-minors: upgrade to v1.13."},
		{op, "bootstrap-kubeadm@v1.10.0", "operator@v0.23.0 bootstrap-kubeadm@v1.14.0", "warning skipped-minors"},
		{op, "cluster-api@v1.9.11", "cluster-api@v1.13.0", "warning skipped-minors: upgrade to v1.12."},
		{planner.ViaClusterctlUpgrade, "cluster-api@v1.10.0", "cluster-api@v1.14.0", "error skipped-minors"},
		{planner.ViaClusterctlInit, "cluster-api@v1.10.0", "cluster-api@v1.14.0", "warning skipped-minors"},
		{op, "azure@v1.18.0", "azure@v1.20.0", "warning skipped-minors: upgrade to v1.19."},
		{op, "openstack@v0.11.6", "openstack@v0.12.2", "warning companion: ORC"},
		{op, "openstack@v0.12.0", "openstack@v0.12.2", ""},
		{op, "infrastructure-metal3@v1.9.3", "infrastructure-metal3@v1.10.0", "warning companion: IPAM"},
		{op, "infrastructure-metal3@v1.9.3", "infrastructure-metal3@v1.10.0 ipam-metal3@v1.10.0", ""},
	} {
		t.Run(test.from+" to "+test.to, func(t *testing.T) {
			from, to := versions(t, test.via, test.from), versions(t, test.via, test.to)
			expect(t, planner.Move(translate.Builtin(), from, to), test.want)
		})
	}
}

func TestNewOperatorUpgradesNothingBesideAnOldCore(t *testing.T) {
	from := versions(t, planner.ViaOperator, "cluster-api@v1.10.4 aws@v2.8.1")
	for to, want := range map[string]string{
		"operator@v0.24.0 cluster-api@v1.10.4 aws@v2.9.0":  "error operator-mismatch: upgrade core to v1.11",
		"operator@v0.28.0 cluster-api@v1.10.10 aws@v2.8.1": "error operator-mismatch: v1beta2",
		"operator@v0.28.0 cluster-api@v1.11.0 aws@v2.9.0":  "",
		"operator@v0.28.0 cluster-api@v1.10.4 aws@v2.8.1":  "",
		"operator@v0.23.1 cluster-api@v1.10.10 aws@v2.9.0": "",
		"cluster-api@v1.10.10 aws@v2.9.0":                  "",
	} {
		t.Run(to, func(t *testing.T) {
			expect(t, planner.Move(translate.Builtin(), from, versions(t, planner.ViaOperator, to)), want)
		})
	}
}

func TestAdmissionOnlyWarnsOfVersions(t *testing.T) {
	core := manager("c", "cluster-api", "capi-controller-manager", "cluster-api-controller:v1.10.10")
	for name, test := range map[string]struct {
		running           deployments
		previous, version string
		want              translate.Code
	}{
		"an old core":               {deployments{core}, "v1.13.0", "v1.15.3", translate.CodeCoreTooOld},
		"a downgrade":               {deployments{vsphere("v1.16.1")}, "v1.16.1", "v1.15.3", translate.CodeDowngrade},
		"an upgrade that never ran": {deployments{vsphere("v1.15.3")}, "v1.16.1", "v1.15.3", ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := resource("vsphere", "configSecret: {name: s}, version: "+test.version)
			r.Previous = resource("vsphere", "version: "+test.previous).Resource
			findings := planner.Admit(planner.Edit{Subject: translate.SubjectResource, After: planner.Input{
				Registry: translate.Builtin(), Policy: inCluster, Deployments: test.running, Resources: resources{r},
			}})
			var got translate.Code
			for _, f := range findings {
				got += f.Code
			}
			if findings.Rejected() || got != test.want {
				t.Errorf("want only a warning %q, got %v", test.want, findings)
			}
		})
	}
}

func BenchmarkFitAndMove(b *testing.B) {
	from := versions(b, planner.ViaOperator, "cluster-api@v1.10.4 bootstrap-kubeadm@v1.10.4 aws@v2.8.1 helm@v0.3.1")
	to := versions(b, planner.ViaOperator,
		"operator@v0.28.0 cluster-api@v1.13.0 bootstrap-kubeadm@v1.13.0 aws@v2.11.1 helm@v0.5.1")
	for b.Loop() {
		if len(planner.Fit(translate.Builtin(), to))+len(planner.Move(translate.Builtin(), from, to)) > 0 {
			b.Fatal("the move does not fit")
		}
	}
}
