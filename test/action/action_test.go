// Package action_test runs the GitHub Action's script and the pre-commit hooks
// on a Git repository, with the real command.
package action_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/test/framework"
)

const root = "../.."

// bin is the folder that holds the built command.
var bin string

func TestMain(m *testing.M) {
	var err error
	if bin, err = os.MkdirTemp("", "capiflags-action"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(bin)
	if err := framework.BuildTo(context.Background(), filepath.Join(bin, "capiflags"), "capiflags"); err != nil {
		panic(err)
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bash runs a script in a folder, and returns all that it prints and its exit code.
func bash(t *testing.T, dir, script string, env ...string) (output string, code int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-euc", script)
	cmd.Dir = dir
	search := "PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH")
	cmd.Env = append([]string{search, "HOME=" + dir, "GIT_CONFIG_NOSYSTEM=1"}, env...)
	out, err := cmd.CombinedOutput()
	if exit := new(exec.ExitError); err != nil && !errors.As(err, &exit) {
		t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func provider(spec string) string {
	return "apiVersion: operator.cluster.x-k8s.io/v1alpha2\nkind: InfrastructureProvider\n" +
		"metadata: {name: vsphere, namespace: capv-system}\nspec: " + spec + "\n"
}

// pullRequest returns a checkout of depth one, as actions/checkout makes it, of
// a commit that changes a provider's spec. It also returns the parent commit.
func pullRequest(t *testing.T, before, after string) (checkout, base string) {
	t.Helper()
	dir := t.TempDir()
	out, code := bash(t, dir, `
		commit() { git add . && git -c user.name=test -c user.email=test@example.com commit --quiet --message=Change; }
		git init --quiet --initial-branch=main origin && cd origin && mkdir 'my cluster'
		printf '{\n  // A comment.\n  "a": {"b": 1},\n}\n' >tsconfig.json
		printf '{%% if a %%}\nb: {{ c }}\n{%% endif %%}\n' >template.yaml
		printf 'core: {cpu: {cores: 2}}\ninfrastructure: {network: {mtu: 9000}}\n' >settings.yaml
		echo "$BEFORE" >'my cluster/vsphere.yaml' && commit && git branch target && git rev-parse HEAD
		echo "$AFTER" >'my cluster/vsphere.yaml' && commit
		git clone --quiet --depth=1 "file://$PWD" ../checkout`, "BEFORE="+provider(before), "AFTER="+provider(after))
	if code != 0 {
		t.Fatal(out)
	}
	return filepath.Join(dir, "checkout"), strings.TrimSpace(out)
}

// result is what a run of the action's script leaves.
type result struct {
	log, sarif, summary string
	code                int
}

func runAction(t *testing.T, workspace string, env ...string) (r result) {
	t.Helper()
	temp := t.TempDir()
	r.log, r.code = bash(t, workspace, `touch "$GITHUB_OUTPUT" "$GITHUB_STEP_SUMMARY"; "$SCRIPT"`, append([]string{
		"SCRIPT=" + must(filepath.Abs(root+"/hack/action.sh")),
		"RUNNER_TEMP=" + temp, "GITHUB_OUTPUT=" + temp + "/output", "GITHUB_STEP_SUMMARY=" + temp + "/summary",
	}, env...)...)
	read := func(path string) string { return strings.TrimSpace(string(must(os.ReadFile(path)))) }
	if _, path, ok := strings.Cut(read(temp+"/output"), "sarif-file="); ok {
		r.sarif = read(path)
	}
	r.summary = read(temp + "/summary")
	return r
}

func TestTheActionChecksAndSummarisesAPullRequest(t *testing.T) {
	const (
		old      = "{version: v1.13.0}"
		upgraded = "{version: v1.16.1}"
		broken   = "{version: v1.16.1, manager: {featureGates: {Bogus: true}}}"
		generic  = "{version: v1.16.1, manager: {maxConcurrentReconciles: 20}}"
		careless = "{version: v1.16.1, manager: {gracefulShutDown: 1m}}"
	)
	for name, test := range map[string]struct {
		after               string
		env                 []string
		code                int
		log, sarif, summary string
	}{
		"an upgrade passes": {upgraded, nil, 0, "0 errors", `"2.1.0"`, "v1.16.1"},
		"an error fails":    {broken, nil, 1, "Bogus", "unknown-gate", "Bogus"},
		"flags reach check": {
			careless, []string{"CAPIFLAGS_ARGS= --strict\n--stock-operator"},
			1, "gracefulShutDown", "ignored-field", "v1.16.1",
		},
		"no manager is assumed": {generic, nil, 1, "stockOperator", "translated", "stockOperator"},
		"diff is told about the manager": {
			generic, []string{"CAPIFLAGS_ARGS=--stock-operator=false"}, 0, "0 errors", "translated", "0 new errors",
		},
		"a folder with a space": {
			broken, []string{"CAPIFLAGS_PATH=my cluster"}, 1, "Bogus", "my%20cluster/vsphere.yaml", "Bogus",
		},
		"a branch as the base": {
			upgraded, []string{"CAPIFLAGS_BASE=target"}, 0, "0 errors", `"2.1.0"`, "v1.13.0",
		},
		"a push has no diff":         {upgraded, []string{"CAPIFLAGS_BASE="}, 0, "0 errors", `"2.1.0"`, ""},
		"a missing base is named":    {upgraded, []string{"CAPIFLAGS_BASE=absent"}, 2, "fetch-depth", `"2.1.0"`, ""},
		"a bad flag leaves no SARIF": {upgraded, []string{"CAPIFLAGS_ARGS=--bogus"}, 2, "--bogus", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			checkout, base := pullRequest(t, old, test.after)
			got := runAction(t, checkout, append([]string{"CAPIFLAGS_BASE=" + base}, test.env...)...)
			if got.code != test.code {
				t.Errorf("it exits with %d, want %d", got.code, test.code)
			}
			pairs := [][2]string{{got.log, test.log}, {got.sarif, test.sarif}, {got.summary, test.summary}}
			for _, pair := range pairs {
				if got, want := pair[0], pair[1]; !strings.Contains(got, want) || want == "" && got != "" {
					t.Errorf("want %q in:\n%s", want, got)
				}
			}
		})
	}
}

func TestTheHooksFailOnlyForAProvider(t *testing.T) {
	var hooks []struct {
		ID, Entry     string
		PassFilenames *bool `yaml:"pass_filenames"`
	}
	if err := yaml.Unmarshal(must(os.ReadFile(root+"/.pre-commit-hooks.yaml")), &hooks); err != nil || len(hooks) != 2 {
		t.Fatal(hooks, err)
	}
	// The first run compiles the command, as in pre-commit's fresh clone.
	clone := must(filepath.Abs(root))
	if out, code := bash(t, clone, "rm -rf bin/hook; hack/hook.sh version; ls bin/hook", os.Environ()...); code != 0 ||
		!strings.HasSuffix(out, "\ncapiflags\n") {
		t.Fatal(out)
	}
	const strangers = " tsconfig.json template.yaml settings.yaml"
	sound, _ := pullRequest(t, "{}", "{version: v1.16.1}")
	broken, _ := pullRequest(t, "{}", "{version: v1.16.1, manager: {featureGates: {Bogus: true}}}")
	excluded, _ := pullRequest(t, "{}", "{version: v1.16.1}")
	exclude := `mkdir old; cp "$BROKEN"/*/vsphere.yaml old; echo 'exclude: [old]' >.capiflags.yaml`
	if out, code := bash(t, excluded, exclude, "BROKEN="+broken); code != 0 {
		t.Fatal(out)
	}
	generic, _ := pullRequest(t, "{}", "{version: v1.16.1, manager: {maxConcurrentReconciles: 20}}")
	managed, _ := pullRequest(t, "{}", "{version: v1.16.1, manager: {maxConcurrentReconciles: 20}}")
	const declare = `echo 'clusters: [{name: a, paths: [my cluster], stockOperator: false}]' >.capiflags.yaml`
	if out, code := bash(t, managed, declare); code != 0 {
		t.Fatal(out)
	}
	for _, hook := range hooks {
		for _, test := range []struct {
			checkout, changed string
			code              int
		}{
			{sound, strangers, 0}, {sound, strangers + " */vsphere.yaml", 0},
			{broken, strangers + " */vsphere.yaml", 1},
			{excluded, " */vsphere.yaml", 0}, {generic, " */vsphere.yaml", 1}, {managed, " */vsphere.yaml", 0},
		} {
			command := `"$CLONE"/` + hook.Entry + " --strict"
			if hook.PassFilenames == nil {
				command += test.changed
			}
			if out, code := bash(t, test.checkout, command, "CLONE="+clone); code != test.code {
				t.Errorf("%s: %s exits with %d, want %d:\n%s", hook.ID, command, code, test.code, out)
			}
		}
	}
}
