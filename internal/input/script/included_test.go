package script_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/script"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// files holds a repository's texts, in which INIT stands for a clusterctl command and GATE for a gate's variable.
type files map[string]string

const unread = "unread"

// gate returns the values that the commands give to the gate's variable, or unread if there is a warning.
func (f files) gate() string {
	expand := strings.NewReplacer("INIT", "clusterctl init --core cluster-api:v1.10.4", "GATE", "CLUSTER_TOPOLOGY")
	never := func(manifest.Object) bool { return false }
	var read []*script.File
	for _, name := range slices.Sorted(maps.Keys(f)) {
		text := []byte(expand.Replace(f[name]))
		if strings.HasPrefix(name, "vendor/") || !script.MayMatter(name, text) {
			continue
		}
		read = append(read, script.Read(name, text, script.Env{
			Registry: translate.Builtin(), Path: name, Concerns: never, IsDeployed: never,
			Open: func(reference string) (string, []byte) {
				for _, found := range []string{path.Join(path.Dir(name), reference), path.Clean(reference)} {
					if other, ok := f[found]; ok {
						return found, []byte(expand.Replace(other))
					}
				}
				return "", nil
			},
		}))
	}
	installations, findings := script.Resolve(read, func(string, yamledit.Position) bool { return false })
	if len(findings) > 0 {
		return unread
	}
	var values []string
	for _, installation := range installations {
		values = append(values, installation.Objects[0].Command.Variables["CLUSTER_TOPOLOGY"])
	}
	return strings.Join(values, ",")
}

func TestVariablesBeforeACommand(t *testing.T) {
	for code, want := range map[string]string{
		// The paths of other files.
		". lib/nested.sh":                  "nested",
		"cd lib; . ./set.sh":               "nested",
		`. "envs/$1.env"`:                  unread,
		`. "envs/$1/vars.sh"`:              unread,
		`. "$1"`:                           unread,
		"for f in lib/*.sh; do . $f; done": unread,
		". ./missing.sh":                   "",
		// Sourced code.
		". ./set.sh a":   "a",
		"X=a . ./set.sh": "a",
		". ./guard.sh; export GATE=a; . ./guard.sh":     "a",
		`eval "$(cat .env)"`:                            "",
		`set -a; eval "$(cat .env)"`:                    "yes",
		`eval "export GATE=a"`:                          "a",
		`eval "$(bash print.sh)"`:                       unread,
		"(set -a; . ./.env); X=$(. ./set.sh a); GATE=a": "",
		// Exported files.
		"#!/bin/bash -ea\n. ./.env":                           "yes",
		"export $(grep ^AWS_ .env)":                           unread,
		"export $(grep -v '^#' .env | xargs -d '\\n')":        "yes",
		"export $(xargs <quoted.env)":                         "true",
		"export $(cat quoted.env)":                            unread,
		"export $(xargs <spaces.env)":                         unread,
		"all=$(xargs <.env); export $all":                     "yes",
		"for line in $(cat .env); do export $line; done":      "yes",
		`while read l; do export "$l"; done < <(cat .env)`:    unread,
		"export $(sops -d .env); export GATE=${GATE:-true}":   unread,
		"export GATE=true; test -f . && export $(sops .env)":  unread,
		"export GATE=true; command env GATE=a $(cat .env) \\": "yes",
		// The script's own variables.
		"export GATE; case $1 in a) GATE=a;; b) GATE=b;; c) GATE=c;; esac": unread,
		"export GATE=a; if x; then unset GATE; fi":                         unread,
		"export GATE=a; export -n GATE":                                    "",
		"export GATE=a; env -u GATE \\":                                    "",
		"export GATE=a; env -i \\":                                         "",
		"declare -rx GATE=a":                                               "a",
		`clusterctl() { GATE=a command clusterctl "$@"; }`:                 "a",
		". lib/wrap.sh; log_and_run \\":                                    "wrapped",
	} {
		got := files{
			"up.sh": code + "\nINIT", ".env": "GATE=yes", "quoted.env": `GATE="true"`, "spaces.env": "GATE=a B=c d",
			"set.sh": "export GATE=${1:-$X}", "guard.sh": "[ $G ] && return\nG=1\nexport GATE=guard",
			"print.sh": "echo export GATE=a", "lib/nested.sh": `. "$(dirname "$BASH_SOURCE")/set.sh"`,
			"lib/set.sh": "export GATE=nested", "lib/wrap.sh": `log_and_run() { GATE=wrapped "$@"; }`,
		}.gate()
		if got != want {
			t.Errorf("%q gives %q, want %q", code, got, want)
		}
	}
}

func TestCommandsOfOtherFiles(t *testing.T) {
	const up, steps = "up() { INIT; }\n", "jobs:\n  a:\n    steps:\n"
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"a library's own .env": {files{"a.sh": ". ./b.sh; up", "b.sh": "set -a; . ./e\n" + up, "e": "GATE=a"}, "a"},
		"the same value":       {files{"a.sh": "GATE=a ./b.sh", "b.sh": "export GATE=${GATE:-a}; INIT"}, "a"},
		"an unused function":   {files{"a.sh": "f() { export GATE=a; }\n" + up}, ""},
		"a library's setter":   {files{"a.sh": ". ./b.sh; f; up", "b.sh": up + "f() { export GATE=a; }"}, unread},
		"a provider":           {files{"a.sh": ". ./b.sh; f gcp", "b.sh": "f() { INIT -i ${1:-aws}; }"}, unread},
		"an unknown provider":  {files{"a.sh": ". ./b.sh; f $(x)", "b.sh": "f() { INIT -i ${1:-aws}; }"}, unread},
		"an unknown version":   {files{"a.sh": "V=$(x); . ./b.sh", "b.sh": "INIT -i aws:${V:-v2.9.0}"}, unread},
		"a file that is not searched": {
			files{"a.sh": ". vendor/b.sh; up", "vendor/b.sh": up}, unread,
		},
		"a dispatcher": {files{"a.sh": `. ./b.sh; export GATE=a; "$@"`, "b.sh": up}, unread},
		"a function that sources": {
			files{"a.sh": ". ./b.sh; f; GATE=a up", "b.sh": "f() { . ./c.sh; }", "c.sh": up}, unread,
		},
		"a script that is run":  {files{"a.sh": "export GATE=a; bash b.sh", "b.sh": "INIT"}, unread},
		"a variable that stays": {files{"a.sh": "GATE=a; bash b.sh", "b.sh": "INIT"}, ""},
		"an included recipe":    {files{"Makefile": "export GATE=a\ninclude b.mk", "b.mk": "up: ; INIT"}, unread},
		"an included variable": {
			files{"Makefile": "include b.mk\nup: ; GATE=a $(I)", "b.mk": "I = clusterctl init"}, "a",
		},
		"an include of a pattern":  {files{"Makefile": "include $(wildcard *.env)\nup: ; INIT"}, unread},
		"a recipe that sources":    {files{"Makefile": "up: ; . ./b.sh && GATE=a up", "b.sh": up}, unread},
		"set -a in an earlier one": {files{"ci.yml": "a: {script: [set -a, GATE=a, 'INIT']}"}, "a"},
		"a workflow's script": {
			files{".github/workflows/a.yml": "env: {GATE: a}\n" + steps + "    - run: ./b.sh", "b.sh": "INIT"}, unread,
		},
		"GITHUB_ENV": {
			files{"ci.yml": steps + "    - run: cat e >> $GITHUB_ENV\n    - run: INIT", "e": "GATE=a"}, "a",
		},
		"Task's first file wins": {
			files{"Taskfile.yml": "dotenv: [a, b]\ntasks:\n  up: INIT", "a": "GATE='a'", "b": "GATE=b"}, "a",
		},
	} {
		if got := c.files.gate(); got != c.want {
			t.Errorf("%s gives %q, want %q", name, got, c.want)
		}
	}
}

func TestLibrariesWithGuardsMaySourceEachOther(t *testing.T) {
	var all string
	for i := range 12 {
		all += fmt.Sprintf(". ./%d.sh\n", i)
	}
	f := files{"up.sh": all + "GATE=a INIT"}
	for i := range 12 {
		f[fmt.Sprint(i, ".sh")] = fmt.Sprintf("[ $L%d ] && return\nL%[1]d=1\n%s", i, all)
	}
	if got := f.gate(); got != "a" {
		t.Errorf("got %q, want a", got)
	}
}
