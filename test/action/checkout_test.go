package action_test

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// git runs a script that may commit, and returns its output.
func git(t *testing.T, dir, script string) string {
	t.Helper()
	out, code := bash(t, dir, script, "GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	if code != 0 {
		t.Fatal(out)
	}
	return strings.TrimSpace(out)
}

func (r result) want(t *testing.T, code int, got, part string) {
	t.Helper()
	if r.code != code || !strings.Contains(got, part) {
		t.Errorf("want code %d and %q, got %+v", code, part, r)
	}
}

func TestAChangeToTheTargetIsNotBlamedOnThePullRequest(t *testing.T) {
	// The provider is upgraded on main after the pull request, which only adds a README, was opened.
	checkout, base := pullRequest(t, "{version: v1.13.0}", "{version: v1.16.1}")
	head := git(t, checkout+"/../origin", `
		git switch --quiet --create readme target && echo Hello >README && git add . && git commit --quiet -m Greet
		git rev-parse HEAD && git switch --quiet --create merge main && git merge --quiet --no-edit readme >/dev/null
		git clone --quiet --depth=1 "file://$PWD" ../merged`)
	event := []string{"PULL_REQUEST_BASE=" + base, "PULL_REQUEST_HEAD=" + head}
	got := runAction(t, checkout+"/../merged", append(event, "CAPIFLAGS_BASE="+base)...)
	got.want(t, 0, got.summary, "No provider changes")
	// A base that the user chose is kept.
	got = runAction(t, checkout+"/../merged", append(event, "CAPIFLAGS_BASE=target")...)
	got.want(t, 0, got.summary, "v1.13.0")
}

func TestTheCheckoutMayBeInASubfolder(t *testing.T) {
	checkout, base := pullRequest(t, "{version: v1.13.0}", "{version: v1.16.1, manager: {featureGates: {Bogus: true}}}")
	for _, path := range []string{"checkout", "checkout/my cluster/", "checkout/my cluster/vsphere.yaml"} {
		got := runAction(t, filepath.Dir(checkout), "CAPIFLAGS_BASE="+base, "CAPIFLAGS_PATH="+path)
		got.want(t, 1, got.summary, "v1.13.0")
		got.want(t, 1, got.sarif, `"my%20cluster/vsphere.yaml"`)
	}
}

func TestAFullCloneKeepsItsHistory(t *testing.T) {
	checkout, _ := pullRequest(t, "{version: v1.13.0}", "{version: v1.16.1}")
	git(t, checkout, "git fetch --quiet --unshallow")
	got := runAction(t, checkout, "CAPIFLAGS_BASE=target")
	got.want(t, 0, got.summary, "v1.13.0")
	if shallow := git(t, checkout, "git rev-parse --is-shallow-repository"); shallow != "false" {
		t.Errorf("the clone is shallow: %s", shallow)
	}
}

func TestAFilesNameIsNotAWorkflowCommand(t *testing.T) {
	checkout, _ := pullRequest(t, "{}", "{version: v1.16.1, manager: {featureGates: {Bogus: true}}}")
	git(t, checkout, "mv */vsphere.yaml ::warning::x.yaml")
	got := runAction(t, checkout)
	fenced := regexp.MustCompile(`(?s)^::stop-commands::(\w{32})\n.*warning.*\n::(\w{32})::\n$`)
	if tokens := fenced.FindStringSubmatch(got.log); tokens == nil || tokens[1] != tokens[2] {
		t.Errorf("commands are not stopped around the findings:\n%s", got.log)
	}
}

func TestAnIncompleteCheckFailsWithAllItsReports(t *testing.T) {
	const missingValues = `cat >release.yaml <<-END
		apiVersion: helm.toolkit.fluxcd.io/v2
		kind: HelmRelease
		metadata: {name: operator}
		spec:
		  chart: {spec: {chart: cluster-api-operator, sourceRef: {kind: HelmRepository, name: operator}}}
		  valuesFrom: [{kind: ConfigMap, name: absent}]
		END`
	for after, code := range map[string]int{
		"{version: v1.16.1}": 3, "{version: v1.16.1, manager: {featureGates: {Bogus: true}}}": 1,
	} {
		checkout, base := pullRequest(t, "{version: v1.13.0}", after)
		git(t, checkout, missingValues)
		got := runAction(t, checkout, "CAPIFLAGS_BASE="+base)
		got.want(t, code, got.sarif, "release.yaml")
		got.want(t, code, got.summary, "v1.13.0")
		if strings.Contains(got.log, "::error::Not everything was checked") != (code == 3) {
			t.Errorf("with code %d, the log is:\n%s", code, got.log)
		}
	}
}
