package operator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

func installable(t *testing.T, kind, name, spec string) *operator.Resource {
	t.Helper()
	r, err := operator.Decode(fmt.Appendf(nil, "{kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, spec))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// saysOnly checks that the findings are one whose "SEVERITY: MESSAGE" contains want, or none if want is empty.
func saysOnly(t *testing.T, findings translate.Findings, want string) {
	t.Helper()
	if want == "" && len(findings) == 0 {
		return
	}
	if want == "" || len(findings) != 1 ||
		!strings.Contains(fmt.Sprint(findings[0].Severity, ": ", findings[0].Message), want) {
		t.Errorf("want %q, got %v", want, findings)
	}
}

func TestFetchURL(t *testing.T) {
	const gitLab = "/api/v4/projects/a%2Fb/packages/generic/p/v1.0.0/c.yaml"
	for url, want := range map[string]string{
		"https://github.com/o/r/releases/latest/c.yaml":          "",
		"https://github.com/o/r/releases/latest/download/c.yaml": "",
		"https://gitlab.example.com" + gitLab:                    "",
		"https://gitlab-eu.example.com" + gitLab:                 "",
		"${URL}":                                                 "",
		"https://github.com/o/r/releases/download/v1.0.0/c.yaml": "set spec.version",
		"https://github.com/o/r/releases":                        "releases/VERSION/FILE",
		"https://github.com/o/r/blob/main/c.yaml":                "releases/VERSION/FILE",
		"http://github.com/o/r/releases/latest/c.yaml":           "https URL",
		"https://git.example.com" + gitLab:                       "only from github.com",
		"https://gitlab.com/o/r/-/raw/main/c.yaml":               "packages/generic",
	} {
		t.Run(url, func(t *testing.T) {
			r := installable(t, "InfrastructureProvider", "acme", fmt.Sprintf("fetchConfig: {url: %q}", url))
			saysOnly(t, r.CheckSource(translate.Builtin().Operators()), want)
		})
	}
}

func TestSourceOfAName(t *testing.T) {
	const download = "url: 'https://github.com/o/r/releases/download/v1.0.0/c.yaml'"
	for _, test := range []struct{ operator, kind, name, spec, want string }{
		{"", "IPAMProvider", "in-cluster", "", ""},
		{"", "IPAMProvider", "incluster", "", `did you mean "in-cluster"`},
		{"", "InfrastructureProvider", "linode", "", `did you mean "linode-linode"`},
		{"", "CoreProvider", "core", "", `did you mean "cluster-api"`},
		{"", "AddonProvider", "rancher-fleet", "", ""},
		{"v0.16.0", "AddonProvider", "rancher-fleet", "", "warning: the operator v0.16.0 has no URL"},
		{"", "CAPIProvider", "fleet", "type: addon", ""},
		{"", "IPAMProvider", "acme", "fetchConfig: {selector: {}}", ""},
		{"", "IPAMProvider", "acme", "version: v1.0.0, fetchConfig: {" + download + "}", ""},
		{"", "IPAMProvider", "acme", "fetchConfig: {selector: {}, " + download + "}", "together with a selector"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := installable(t, test.kind, test.name, test.spec).ForOperator(operator.Version(test.operator))
			saysOnly(t, r.CheckSource(translate.Builtin().Operators()), test.want)
		})
	}
}

func TestRequiredVariables(t *testing.T) {
	const plain, named = "InfrastructureProvider", "configSecret: {name: s}"
	other := &operator.Secret{Values: map[string]string{"OTHER": "x"}}
	for name, test := range map[string]struct {
		kind, spec string
		secret     *operator.Secret
		want       string
	}{
		"lacking":             {plain, named, other, "error: acme does not install without KEY"},
		"empty":               {plain, named, &operator.Secret{Values: map[string]string{"KEY": ""}}, ""},
		"encrypted":           {plain, named, &operator.Secret{Encrypted: []string{"KEY"}}, ""},
		"out of reach":        {plain, named, nil, ""},
		"no Secret":           {plain, "", nil, "note: acme does not install without KEY"},
		"Turtles' variables":  {operator.TurtlesKind, "variables: {KEY: x}", other, ""},
		"Rancher credentials": {operator.TurtlesKind, "credentials: {rancherCloudCredential: c}", other, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r := installable(t, test.kind, "acme", test.spec)
			r.Secret = test.secret
			saysOnly(t, r.CheckRequired("acme", []string{"KEY"}, true), test.want)
		})
	}
}

func TestFirstAPINamesItsSecretInAnotherField(t *testing.T) {
	r := installable(t, "InfrastructureProvider, apiVersion: "+operator.Group+"/v1alpha1", "acme", "secretName: s")
	saysOnly(t, r.CheckRequired("acme", []string{"KEY"}, true), "")
}
