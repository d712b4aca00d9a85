package planner_test

import (
	"testing"

	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/providerflags"
)

func TestASettingIsAdmittedIfOneOfTheChosenReleasesMayTakeIt(t *testing.T) {
	const never = planner.FutureReleases + 1
	for spec, from := range map[string]planner.Releases{
		"concurrency: {VSphereVM: 5}":                   planner.RunningRelease,
		"flags: {virtualmachinegroup-concurrency: '5'}": planner.KnownReleases,
		"flags: {snapshot-interval: 1h}":                planner.FutureReleases,
		"flags: {vspherevmset-concurrency: '5'}":        planner.FutureReleases,
		"concurrency: {VSphereSnapshot: 5}":             planner.FutureReleases,
		"featureGates: {Snapshots: true}":               planner.FutureReleases,
		"flags: {vspherevm-concurency: '5'}":            never,
		"flags: {virtualmachinegroup-concurency: '5'}":  never,
		"flags: {sync-peroid: 1h}":                      never,
		"concurrency: {VSphereVMs: 5}":                  never,
		"featureGates: {NodeAntiAfinity: true}":         never,
		"featureGates: {EXP_NODE_ANTI_AFFINITY: true}":  never,
		"flags: {sync-period: often}":                   never,
		"flags: {kubeconfig: /other}":                   never,
	} {
		for releases := range never {
			findings := planner.Admit(planner.Edit{Subject: providerflags.SubjectTuning, Admits: releases, After: planner.Input{
				Registry: providerflags.Builtin(), Policy: inCluster, Deployments: deployments{vsphere("v1.11.0")}, Tunings: tunings{tuning("t", spec)},
			}})
			if findings.Rejected() != (releases < from) {
				t.Errorf("%s, for the releases %d: %v", spec, releases, findings)
			}
		}
	}
}
