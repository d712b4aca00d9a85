package operator_test

import (
	"testing"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

// test/parity compares the schema with the real CRD. These are the cases that a CRD alone cannot decide.
func TestSchemaCheckAllowsForVariablesChartsAndOlderOperators(t *testing.T) {
	const partial = `{leaderElection: {leaseDuration: 60s}}`
	for _, test := range []struct {
		spec     string
		inValues bool
		operator operator.Version
		want     string
	}{
		{spec: `{manager: ` + partial + `}`, want: "error invalid-field spec.manager.leaderElection"},
		{
			spec: `{additionalDeployments: {a: {manager: ` + partial + `}}}`, inValues: true,
			want: "error invalid-field spec.additionalDeployments[a].manager.leaderElection",
		},
		{spec: `{additionalDeployments: {a: {manager: ` + partial + `}}}`, operator: "v0.11.0"},
		{spec: `{deployment: {replicas: "${REPLICAS}", tolerations: "${TOLERATIONS}"}}`},
		{spec: `{manager: {featureGates: {A: "true"}}}`, want: "error invalid-field spec.manager.featureGates[A]"},
		{spec: `{manager: {featureGates: {A: "true"}}}`, inValues: true},
		{spec: `{manager: {additionalArgs: {--v: 5}}}`, want: "error invalid-field spec.manager.additionalArgs[--v]"},
		{spec: `{fetchConfig: {url: a, selector: {}}}`, want: "error invalid-field spec.fetchConfig"},
		{spec: `{fetchConfig: {url: a, selector: {}}}`, operator: "v0.15.0"},
		{spec: `{deployment: {fieldOfANewerOperator: 1}}`},
	} {
		node := parse(t, "{metadata: {name: vsphere}, spec: "+test.spec+"}")
		resource := operator.ReadFromFile("InfrastructureProvider", node, operator.Form{InValues: test.inValues})
		var errors translate.Findings
		for _, f := range resource.ForOperator(test.operator).Validate(nil) {
			if f.Severity == translate.Error {
				errors = append(errors, f)
			}
		}
		if got := summary(errors); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}
