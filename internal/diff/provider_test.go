package diff_test

import (
	"testing"

	"github.com/capiflags/capiflags/internal/diff"
)

func TestPodsRestartOnlyForARealChange(t *testing.T) {
	const (
		plain    = "v1.11.0"
		tuned    = plain + ", manager: {maxConcurrentReconciles: 20, syncPeriod: 5m}"
		patches  = plain + ", patches: [{target: {kind: Deployment}, patch: "
		selector = patches + `'[{"op": "add", "path": "/spec/template/spec/nodeSelector", "value": {"pool": "a"}}]'}]`
		noName   = plain + ", deployment: {containers: [{args: {--v: '2'}}]}"
		template = "the pod template changes"
	)
	// An empty reason means that the report must be empty.
	for name, test := range map[string]struct{ before, after, reason string }{
		"a new version": {plain, "v1.16.1", "the version changes"},
		"a new setting": {plain, tuned, "the arguments change"},
		"another spelling": {
			tuned, plain + ", manager: {syncPeriod: 300s, maxConcurrentReconciles: 20}", "",
		},
		"more replicas":                         {tuned, tuned + ", deployment: {replicas: 2}", ""},
		"an unchanged container without a name": {noName, noName, ""},
		"an environment variable": {
			tuned, tuned + ", deployment: {containers: [{name: manager, env: [{name: A, value: b}]}]}", template,
		},
		"a JSON patch": {plain, selector, template},
		"a merge patch": {plain, plain + ", manifestPatches: ['{apiVersion: apps/v1, kind: Deployment, " +
			"spec: {template: {metadata: {annotations: {team: platform}}}}}']", template},
		"a reformatted patch, and a patch outside the template": {selector, patches +
			"'[{path: /spec/template/spec/nodeSelector, op: add, value: {pool: a}}, " +
			"{op: add, path: /spec/revisionHistoryLimit, value: 2}]'}]", ""},
	} {
		t.Run(name, func(t *testing.T) {
			report := diff.Compare(loadSpec(t, test.before), loadSpec(t, test.after))
			if test.reason == "" && len(report.Providers)+len(report.Findings) > 0 {
				t.Errorf("want no change, got %+v", report)
			}
			if test.reason != "" && (len(report.Providers) != 1 || report.Providers[0].Reason != test.reason) {
				t.Errorf("want a restart because %s, got %+v", test.reason, report)
			}
			if report.Rejected() {
				t.Errorf("unexpected errors: %+v", report.Findings)
			}
		})
	}
}

func TestContainersOfTheWrongTypeAreAFinding(t *testing.T) {
	report := diff.Compare(loadSpec(t, "v1.11.0"), loadSpec(t, "v1.11.0, deployment: {containers: {name: manager}}"))
	if !report.Rejected() || report.Findings[0].Code != "invalid-field" {
		t.Errorf("got %+v", report)
	}
}
