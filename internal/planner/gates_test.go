package planner_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestOnlyAPersonsSettingMakesGatesDisagree(t *testing.T) {
	core := func(namespace, gates string) planner.Deployment {
		return manager(namespace, "cluster-api", "capi-controller-manager", "cluster-api-controller:v1.14.0",
			"--feature-gates="+gates)
	}
	controlPlane := func(gates string) planner.Deployment {
		return manager("b", "control-plane-kubeadm", "kcp", "kubeadm-control-plane-controller:v1.14.0",
			"--feature-gates="+gates)
	}
	const off, on = "ClusterTopology=false", "ClusterTopology=true"
	topology := tunings{tuning("t", "provider: cluster-api, featureGates: {ClusterTopology: true}")}
	for name, test := range map[string]struct {
		in   planner.Input
		want []string
	}{
		"a tuning turns it on in core alone": {
			planner.Input{Deployments: deployments{core("a", off), controlPlane(off)}, Tunings: topology}, []string{
				"warning gate-mismatch on t",
			},
		},
		"the other Deployment has it too": {
			in: planner.Input{Deployments: deployments{core("a", off), controlPlane(on)}, Tunings: topology},
		},
		"the control plane has it alone": {
			planner.Input{Deployments: deployments{core("a", off), controlPlane(on)}}, []string{
				"warning gate-mismatch on kcp",
			},
		},
		"a variable may turn it on": {
			in: planner.Input{Deployments: deployments{core("a", on), controlPlane("ClusterTopology=$(TOPOLOGY)")}},
		},
		"stock manifests differ": {
			in: planner.Input{
				Deployments: deployments{core("c", "MachinePool=true"), aws("--feature-gates=MachinePool=false")},
			},
		},
		"the other release's manifest does not list the gate": {in: planner.Input{Deployments: deployments{
			manager("a", "cluster-api", "capi-controller-manager", "cluster-api-controller:v1.5.2",
				"--feature-gates=MachinePool=true"),
			manager("b", "control-plane-kubeadm", "kcp", "kubeadm-control-plane-controller:v1.5.2"),
		}}},
		"two cores leave it unclear": {
			in: planner.Input{Deployments: deployments{core("a", off), core("c", off), controlPlane(on)}},
		},
		"a provider outside the feature": {in: planner.Input{Deployments: deployments{core("c", on), aws()}}},
		"a resource asks for what core has off": {planner.Input{
			Deployments: deployments{core("c", "MachinePool=false")},
			Resources:   resources{resource("aws", "version: v2.11.1, manager: {featureGates: {MachinePool: true}}")},
		}, []string{"warning gate-mismatch on aws"}},
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(test.want, brief(plan(test.in).Findings)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAnUnknownReleaseIsIncompleteOnlyWithASettingOfTheUsers(t *testing.T) {
	for argument, want := range map[string]bool{
		"--leader-elect": false,
		"--feature-gates=ClusterTopology=${CLUSTER_TOPOLOGY:=false}": false,
		"--feature-gates=MadeUp=true":                                true,
		"--machine-concurrency=3":                                    true,
	} {
		d := manager("a", "cluster-api", "capi-controller-manager", "cluster-api-controller:latest", argument)
		findings := planner.Plan(planner.Input{Registry: translate.Builtin(), Deployments: deployments{d}}).Findings
		if len(findings) != 1 || findings[0].Incomplete != want {
			t.Errorf("%s: got %+v, want one finding with Incomplete %t", argument, findings, want)
		}
	}
}
