package kustomize

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: manager}
spec:
  template:
    spec:
      containers:
      - name: manager
        args: [--from-base]
`

// buildWith builds a kustomization that has deployment.yaml, secret.yaml and patch.yaml beside it.
func buildWith(t *testing.T, kustomization string) manifest.Output {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"kustomization.yaml": {Data: []byte(kustomization)},
		"deployment.yaml":    {Data: []byte(deployment)},
		"patch.yaml":         {Data: []byte(strings.Replace(deployment, "--from-base", "--from-patch", 1))},
		"secret.yaml":        {Data: []byte("{apiVersion: v1, kind: Secret, metadata: {name: credentials}}")},
	}); err != nil {
		t.Fatal(err)
	}
	repository, err := tree.Open(dir, []string{"."})
	if err != nil {
		t.Fatal(err)
	}
	remote, err := manifest.Parse("remote", []byte(deployment))
	if err != nil {
		t.Fatal(err)
	}
	isDeployment := func(o manifest.Object) bool { return o.Kind == "Deployment" }
	return Builder{
		Tree: repository, Kinds: []string{"Deployment", "Secret"},
		Matters: isDeployment, Deploys: isDeployment,
		Deploy: func(manifest.Source) manifest.Output {
			return manifest.Output{Objects: []manifest.Object{manifest.NewObject(remote)}}
		},
	}.Build(repository.RealPath("."))
}

// arguments lists the arguments of the built Deployments, each with the file and line where it was written.
func arguments(out manifest.Output) string {
	var all []string
	for _, object := range out.Objects {
		for _, arg := range object.Items("spec", "template", "spec", "containers", "0", "args") {
			all = append(all, fmt.Sprintf("%s@%s:%d", arg.Text(), arg.Position().File, arg.Position().Line))
		}
	}
	return strings.Join(all, " ")
}

func TestBuild(t *testing.T) {
	const (
		base      = "resources: [deployment.yaml]\n"
		unpatched = "--from-base@deployment.yaml:9"
		jsonPatch = "patches:\n- target: {kind: Deployment}\n  patch: |\n    - "
		addArg    = "{op: add, path: /spec/template/spec/containers/0/args/-, value: --added}\n"
		badPatch  = jsonPatch + "{op: remove, path: /spec/missing}\n"
	)
	for name, test := range map[string]struct{ kustomization, args, finding string }{
		"strategic merge patch": {base + "patches: [{path: patch.yaml}]", "--from-patch@patch.yaml:9", ""},
		"JSON patch":            {base + jsonPatch + addArg, unpatched + " --added@kustomization.yaml:5", ""},
		"patch of another kind": {base + "patches: [{target: {kind: Service}, path: missing.yaml}]", unpatched, ""},
		"remote base":           {"resources: [https://example.invalid/base]", "--from-base@remote:9", ""},
		"remote patch":          {base + "patches: [{path: https://example.invalid/p}]", unpatched, "is not fetched"},
		"plugin":                {base + "transformers: ['{apiVersion: x/v1, kind: Run}']", unpatched, "is not run"},
		"missing resource":      {"resources: [deployment.yaml, missing.yaml]", unpatched, "does not exist"},
		"resource outside":      {"resources: [deployment.yaml, ../a.yaml]", unpatched, "is outside the repository"},
		"cycle":                 {"resources: [.]", "", "which is a cycle"},
		"failed patch":          {base + badPatch, "", "nonexistent key: missing"},
		"failure with a Secret": {"resources: [deployment.yaml, secret.yaml]\n" + badPatch, "", "could show a Secret"},
	} {
		t.Run(name, func(t *testing.T) {
			out := buildWith(t, test.kustomization)
			if got := arguments(out); got != test.args {
				t.Errorf("got the arguments %q, want %q", got, test.args)
			}
			var messages string
			for _, finding := range out.Findings {
				messages += finding.Message + "\n"
			}
			if !strings.Contains(messages, test.finding) || test.finding == "" && messages != "" {
				t.Errorf("got the findings %q, want %q", messages, test.finding)
			}
		})
	}
}
