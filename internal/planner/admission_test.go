package planner_test

import (
	"slices"
	"testing"

	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestSettingIsAdmittedIfAReleaseThatItsWriterMayMeanAcceptsIt(t *testing.T) {
	// Each level admits more releases than the level before it.
	const running, known, future, never = 0, 1, 2, 3
	writers := []struct {
		level     int
		writer    planner.Writer
		upgraders []planner.Upgrader
	}{
		{running, planner.Person, nil},
		{running, planner.GitOps, []planner.Upgrader{planner.Manual, planner.SameSync}},
		{known, planner.GitOps, []planner.Upgrader{planner.Manual, planner.OtherResource}},
		{future, planner.GitOps, []planner.Upgrader{planner.OtherResource}},
		{future, planner.GitOps, nil},
	}
	for spec, from := range map[string]int{
		"concurrency: {VSphereVM: 5}":                   running,
		"flags: {virtualmachinegroup-concurrency: '5'}": known,
		"flags: {snapshot-interval: 1h}":                future,
		"flags: {vspherevmset-concurrency: '5'}":        future,
		"concurrency: {VSphereSnapshot: 5}":             future,
		"featureGates: {Snapshots: true}":               future,
		"flags: {vspherevm-concurency: '5'}":            never,
		"flags: {virtualmachinegroup-concurency: '5'}":  never,
		"flags: {sync-peroid: 1h}":                      never,
		"concurrency: {VSphereVMs: 5}":                  never,
		"featureGates: {NodeAntiAfinity: true}":         never,
		"featureGates: {EXP_NODE_ANTI_AFFINITY: true}":  never,
		"flags: {sync-period: often}":                   never,
		"flags: {kubeconfig: /other}":                   never,
	} {
		for _, w := range writers {
			edit := tuningEdit(spec)
			edit.Writer, edit.Upgraders = w.writer, w.upgraders
			if findings := planner.Admit(edit); findings.Rejected() != (w.level < from) {
				t.Errorf("%s, from %+v: %v", spec, w, findings)
			}
		}
	}
}

func TestOnlyAPrivilegeRuleDeniesAnInstallerOrAGitOpsDryRun(t *testing.T) {
	const typo, protected = "flags: {sync-peroid: 1h}", "flags: {kubeconfig: /other}"
	for _, test := range []struct {
		spec           string
		writer         planner.Writer
		dryRun, denied bool
	}{
		{typo, planner.Person, true, true},
		{typo, planner.GitOps, true, false},
		{typo, planner.Installer, false, false},
		{protected, planner.GitOps, true, true},
		{protected, planner.Installer, false, true},
	} {
		edit := tuningEdit(test.spec)
		edit.Writer, edit.DryRun = test.writer, test.dryRun
		if findings := planner.Admit(edit); findings.Rejected() != test.denied {
			t.Errorf("%+v: got %v", test, findings)
		}
	}
}

func TestWarningOnTheDeploymentNamesItAndTheFlag(t *testing.T) {
	edit := tuningEdit("verbosity: 3")
	d := vsphere("v1.16.1", "--leader-elect", "--max-concurrent-reconciles=5")
	edit.After.Deployments = deployments{d}
	want := "--max-concurrent-reconciles of Deployment " + d.Namespace + "/" + d.Workload.Name
	findings := planner.Admit(edit)
	if !slices.ContainsFunc(findings, func(f translate.Finding) bool {
		return f.Code == translate.CodeBelowDefault && f.Field == want
	}) {
		t.Errorf("got %v, want a warning on %s", findings, want)
	}
}

func tuningEdit(spec string) planner.Edit {
	return planner.Edit{Subject: translate.SubjectTuning, After: planner.Input{
		Registry: translate.Builtin(), Policy: inCluster,
		Deployments: deployments{vsphere("v1.11.0")}, Tunings: tunings{tuning("t", spec)},
	}}
}
