package planner_test

import (
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

func capiProvider(t *testing.T, name, spec string) planner.Resource {
	t.Helper()
	r, err := operator.Decode([]byte("{kind: CAPIProvider, metadata: {name: " + name + "}, spec: {" + spec + "}}"))
	if err != nil {
		t.Fatal(err)
	}
	return planner.Resource{Resource: r, Kind: operator.TurtlesKind, Namespace: "a", Name: name}
}

func withSecret(r planner.Resource, secret operator.Secret) planner.Resource {
	r.Resource = new(*r.Resource)
	r.Secret = &secret
	return r
}

func eks(value string) operator.Secret {
	return operator.Secret{Values: map[string]string{"CAPA_EKS": value, "TOKEN": "private"}}
}

func components(d planner.Deployment) deployments {
	d.Manifest = &yaml.Node{Kind: yaml.MappingNode}
	return deployments{d}
}

const eksVariable = "--feature-gates=EKS=${CAPA_EKS:=true}"

func TestVariablesDecideWhetherARuleHolds(t *testing.T) {
	const (
		slow    = "version: v2.11.1, manager: {syncPeriod: 15m}"
		turtles = "type: infrastructure, " + slow
		secret  = ", configSecret: {name: s}" //nolint:gosec // It names a Secret, and holds none.
		broken  = "error broken-rule on aws"
		doubted = "warning broken-rule on aws"
	)
	slowAWS := resource("aws", slow+secret)
	for name, test := range map[string]struct {
		resource planner.Resource
		want     string
	}{
		"no Secret":                     {resource("aws", slow), broken},
		"a Secret out of sight":         {slowAWS, doubted},
		"the Secret turns the gate off": {withSecret(slowAWS, eks("false\n")), ""},
		"the Secret turns it on":        {withSecret(slowAWS, eks("true")), broken},
		"an empty value is the default": {withSecret(slowAWS, eks("")), broken},
		"the value is encrypted": {
			withSecret(slowAWS, operator.Secret{Encrypted: []string{"CAPA_EKS"}}), doubted,
		},
		"another value is encrypted": {withSecret(slowAWS, operator.Secret{Encrypted: []string{"TOKEN"}}), broken},
		"the value is no boolean": {
			withSecret(resource("aws", "version: v2.11.1"+secret), eks("yes")), "error invalid-value on aws",
		},
		"the resource's gate beats any": {
			resource("aws", "version: v2.11.1, manager: {syncPeriod: 15m, featureGates: {EKS: true}}"+secret), broken,
		},
		"the merge reads True as false": {
			withSecret(resource("aws",
				"version: v2.11.1, manager: {syncPeriod: 15m, featureGates: {MachinePool: true}}"+secret), eks("True")),
			"warning overridden on aws",
		},
		"Turtles turns the gate off": {capiProvider(t, "aws", turtles+`, variables: {CAPA_EKS: "false"}`), ""},
		"Turtles beats its Secret": {
			withSecret(capiProvider(t, "aws", turtles+secret+`, variables: {CAPA_EKS: "true"}`), eks("false")), broken,
		},
	} {
		for view, in := range map[string]planner.Input{
			"alone":        {},
			"at admission": {Policy: inCluster},
			"with components": {
				Deployments: components(aws(eksVariable)), Policy: planner.Policy{
					Options: translate.Options{Placeholders: true},
				},
			},
		} {
			in.Resources = resources{test.resource}
			findings := plan(in).Findings
			if got := strings.Join(brief(findings), "; "); got != test.want {
				t.Errorf("%s, %s: got %q, want %q: %v", name, view, got, test.want, findings)
			}
			if slices.ContainsFunc(findings, func(f planner.Finding) bool {
				return strings.Contains(f.Message+f.Detail, "private")
			}) {
				t.Errorf("%s, %s: a finding shows the Secret: %v", name, view, findings)
			}
		}
	}
}

func TestTurtlesFillsTheShippedGates(t *testing.T) {
	for spec, want := range map[string]string{
		"name: cluster-api":                      "ClusterTopology=true",
		`variables: {CLUSTER_TOPOLOGY: "false"}`: "ClusterTopology=false",
		`variables: {CLUSTER_TOPOLOGY: "true"}, features: {machinePool: true}`: "ClusterTopology=false",
		"features: {clusterTopology: true}":                                    "MachinePool=false",
	} {
		result := plan(planner.Input{
			Resources: resources{capiProvider(t, "cluster-api", "type: core, version: v1.14.0, "+spec)},
		})
		if args := strings.Join(result.Targets[0].Plan.Args, " "); !strings.Contains(args, want) ||
			strings.Contains(args, "${") {
			t.Errorf("%s gives %s, want %s", spec, args, want)
		}
	}
}

func TestRenderKeepsTheVariablesThatItJudgesBy(t *testing.T) {
	slowAWS := resource("aws", "version: v2.11.1, configSecret: {name: s}")
	for _, r := range []planner.Resource{slowAWS, withSecret(slowAWS, eks("false"))} {
		result := plan(planner.Input{
			Deployments: components(aws(eksVariable)), Resources: resources{r}, Tunings: tunings{
				tuning("t", "provider: infrastructure-aws, syncPeriod: 15m"),
			},
			Policy: planner.Policy{RequireDeployments: true, Options: translate.Options{Placeholders: true}},
		})
		if got := result.Workloads[0].Containers[0].Args; !slices.Equal(got, []string{
			eksVariable, "--sync-period=15m",
		}) {
			t.Errorf("got %q: %v", got, result.Findings)
		}
	}
}

func TestAVariableBeatsADefault(t *testing.T) {
	args := []string{"--v=${CAPA_LOGLEVEL:=0}", "--feature-gates=MachinePool=${EXP_MACHINE_POOL:=false}"}
	secret := operator.Secret{Values: map[string]string{"CAPA_LOGLEVEL": "5", "EXP_MACHINE_POOL": "false"}}
	result := plan(planner.Input{
		Deployments: components(aws(args...)), Resources: resources{
			withSecret(resource("aws", "configSecret: {name: s}"), secret),
		},
		Defaults: []v1alpha1.DefaultTuning{
			{
				Spec: parse[v1alpha1.DefaultTuningSpec](
					"verbosity: 2, featureGates: {MachinePool: true}, syncPeriod: 5m"),
			},
		},
		Policy: planner.Policy{RequireDeployments: true, Options: translate.Options{Placeholders: true}},
	})
	if got := result.Workloads[0].Containers[0].Args; !slices.Equal(got, append(args, "--sync-period=5m")) {
		t.Errorf("got %q: %v", got, result.Findings)
	}
}

func TestEveryStockReleasePassesOnItsShippedManifest(t *testing.T) {
	registry := translate.Builtin()
	for _, provider := range registry.Providers() {
		for _, version := range registry.Versions(provider) {
			r := planner.Resource{
				Resource: &operator.Resource{Provider: provider, Spec: operator.Spec{Version: version}},
			}
			if findings := plan(planner.Input{Resources: resources{r},
				Policy: planner.Policy{Manager: planner.ManagerAbsent}}).Findings; len(brief(findings)) > 0 {
				t.Errorf("%s %s: %v", provider, version, findings)
			}
		}
	}
}
