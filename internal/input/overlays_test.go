package input_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/internal/translate"
)

type files = map[string]string

// overlayCase is a repository in parts. want has each resource's version, the variable V of each configSecret that is
// known, and the code of each finding.
type overlayCase struct {
	parts []files
	want  string
}

func runOverlayCases(t *testing.T, cases map[string]overlayCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			all := files{}
			for _, part := range c.parts {
				maps.Copy(all, part)
			}
			r := loadTexts(t, all)
			var got []string
			for _, set := range r.Clusters {
				for i, resource := range set.Resources {
					got = append(got, set.Object(translate.SubjectResource, i).Text("spec", "version"))
					if resource.Secret != nil {
						got = append(got, "V="+resource.Secret.Values["V"])
					}
				}
			}
			for _, f := range r.Findings {
				got = append(got, string(f.Code))
			}
			if !slices.Equal(got, strings.Fields(c.want)) {
				t.Errorf("got %q, want %q\nfindings: %v", got, c.want, r.Findings)
			}
		})
	}
}

func coreWith(spec string) string {
	return "{apiVersion: operator.cluster.x-k8s.io/v1alpha2, kind: CoreProvider, " +
		"metadata: {name: cluster-api, namespace: capi}, spec: {" + spec + "}}"
}

func configMapWith(metadata, value string) string {
	return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {" + metadata + "}, data: {V: " + value + "}}\n"
}

func baseWith(objects string) files {
	return files{"base/kustomization.yaml": "resources: [o.yaml]", "base/o.yaml": objects}
}

// overlayIn returns a kustomization that builds on the folder base.
func overlayIn(dir, settings string) files {
	base := strings.Repeat("../", strings.Count(dir, "/")+1) + "base"
	return files{dir + "/kustomization.yaml": "resources: [" + base + "]\n" + settings}
}

// adding returns an entry of patches that sets a field.
func adding(target, path, value string) string {
	return fmt.Sprintf(`{target: {%s}, patch: "- {op: add, path: %s, value: %s}"}`, target, path, value)
}

// usingVariables returns a cluster whose provider takes its version from a ConfigMap in the namespace flux.
func usingVariables(name, version string) files {
	return files{
		"apps/core.yaml": coreWith(`version: "` + version + `"`),
		"clusters/a/apps.yaml": fluxSync("apps, namespace: flux", "apps",
			", postBuild: {substituteFrom: [{kind: ConfigMap, name: "+name+", optional: true}]}"),
	}
}

const (
	remoteComponent = "components: [https://example.invalid/c]"
	plugin          = "transformers: ['{apiVersion: x/v1, kind: Run}']"
)

func TestVariablesThatMayLackAChange(t *testing.T) {
	apps, base := usingVariables("vars", "${V}"), baseWith(configMapWith("name: vars", "v1.9.0"))
	const reported = "v1.9.0 not-modelled"
	runOverlayCases(t, map[string]overlayCase{
		"a remote component": {[]files{apps, base, overlayIn("x", remoteComponent)}, reported},
		"a plugin":           {[]files{apps, base, overlayIn("x", plugin)}, reported},
		"a missing patch":    {[]files{apps, base, overlayIn("x", "patches: [{path: p.yaml}]")}, reported},
		"a remote patch": {
			[]files{apps, base, overlayIn("x", "patches: [{path: 'https://example.invalid/p'}]")}, reported,
		},
		"a replacement from a kind that is not kept": {[]files{apps, base, overlayIn("x",
			"replacements: [{source: {kind: Service}, targets: [{select: {name: vars}, fieldPaths: [data.V]}]}]"),
		}, reported},
		"a base of the deployer's own build": {[]files{
			apps, base, overlayIn("x", remoteComponent),
			{"clusters/a/kustomization.yaml": "resources: [apps.yaml, ../../x]"},
		}, reported},
		"one of two overlays deletes the object": {[]files{apps, base, overlayIn("x", ""), overlayIn("y",
			"patches: [{patch: '{$patch: delete, apiVersion: v1, kind: ConfigMap, metadata: {name: vars}}'}]"),
		}, reported},
		"a generator plugin": {
			[]files{apps, base, overlayIn("x", strings.Replace(plugin, "transformers", "generators", 1))}, "v1.9.0",
		},
		"a provider that uses no variable": {
			[]files{usingVariables("vars", "v1.8.0"), base, overlayIn("x", plugin)}, "v1.8.0",
		},
	})
}

func TestVariablesThatAnOverlayRenames(t *testing.T) {
	const unknown = "${V:=v1.8.0} not-in-repository not-modelled"
	apps, prefixed := usingVariables("vars", "${V:=v1.8.0}"), usingVariables("a-vars", "${V:=v1.8.0}")
	base := baseWith(configMapWith("name: vars", "v1.9.0"))
	patch := "patches: [" + adding("kind: ConfigMap", "/data/V", "v1.10.0") + "]"
	builtin := func(kind, settings string) files {
		return overlayIn("x", "transformers: ['{apiVersion: builtin, kind: "+kind+", metadata: {name: t}, "+
			settings+"}']")
	}
	runOverlayCases(t, map[string]overlayCase{
		"to another name":      {[]files{apps, base, overlayIn("x", "namePrefix: a-")}, unknown},
		"to another namespace": {[]files{apps, base, overlayIn("x", "namespace: other")}, unknown},
		"one overlay for each namespace": {
			[]files{apps, base, overlayIn("x", "namespace: other\n"+patch), overlayIn("y", "namespace: flux")},
			"v1.9.0",
		},
		"to a name that another cluster writes": {[]files{
			prefixed, base, overlayIn("clusters/a/x", "namePrefix: a-\n"+patch),
			{"clusters/b/v.yaml": configMapWith("name: a-vars", "v1.7.0")},
		}, "v1.10.0"},
		"to a name that is written equally near": {[]files{
			prefixed, base, overlayIn("x", "namePrefix: a-"), {"y/v.yaml": configMapWith("name: a-vars", "v1.7.0")},
		}, "v1.7.0 not-modelled"},
		"and a deployer moves back": {[]files{
			apps, base, overlayIn("x", "namespace: other\n"+patch),
			{"clusters/a/v.yaml": fluxSync("v", "x", ", targetNamespace: flux")},
		}, "v1.10.0"},
		"with a transformer": {
			[]files{prefixed, base, builtin("PrefixTransformer", "prefix: a-, fieldSpecs: [{path: metadata/name}]")},
			"v1.9.0",
		},
		"a transformer's replacement": {[]files{apps, base, builtin("ReplacementTransformer",
			"replacements: [{sourceValue: v1.10.0, targets: [{select: {name: vars}, fieldPaths: [data.V]}]}]"),
		}, "v1.10.0"},
		"a generator for another namespace": {[]files{
			apps, overlayIn("x", "configMapGenerator: [{name: vars, namespace: z, behavior: merge, literals: [V=x]}]"),
			baseWith(configMapWith("name: vars, namespace: flux", "v1.9.0") +
				configMapWith("name: vars, namespace: z", "y")),
		}, "v1.9.0"},
	})
}

func TestObjectsThatAResourceRefersTo(t *testing.T) {
	const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: capi}, stringData: {V: a}}\n"
	core := files{"core.yaml": coreWith("version: v1.9.0, configSecret: {name: s}")}
	patch, other := adding("kind: Secret", "/stringData/V", "b"), configMapWith("name: other", "x")
	failing := func(patch string) string {
		return "patches: [" + patch + ", " + adding("kind: ConfigMap, name: other", "/no/such/key", "x") + "]"
	}
	partial := func(objects, settings string) files {
		const resources = "resources: [core.yaml, o.yaml, 'https://example.invalid/x.yaml']\n"
		return files{"o.yaml": objects, "kustomization.yaml": resources + settings}
	}
	const reported = "v1.9.0 not-modelled"
	runOverlayCases(t, map[string]overlayCase{
		"a Secret that a retry leaves out": {[]files{core, partial(secret+other, failing(patch))}, reported},
		"components that a retry leaves out": {[]files{
			{"core.yaml": coreWith("version: v1.9.0, fetchConfig: {selector: {matchLabels: {a: b}}}")},
			partial(configMapWith("name: v1.9.0", "x")+other,
				failing(adding("name: v1.9.0", "/metadata/labels", "{a: b}"))),
		}, reported},
		"a Secret whose own build fails": {
			[]files{core, baseWith(secret + other), overlayIn("x", failing(patch))}, reported,
		},
		"a Secret under a plugin":          {[]files{core, baseWith(secret), overlayIn("x", plugin)}, reported},
		"a Secret that is moved elsewhere": {[]files{core, baseWith(secret), overlayIn("x", "namespace: z")}, "v1.9.0"},
		"a plain file that Flux patches": {
			[]files{core, {"s/s.yaml": secret, "k.yaml": fluxSync("s", "s", ", patches: ["+patch+"]")}}, "v1.9.0 V=b",
		},
		"a name that another cluster's build has too": {[]files{
			baseWith(secret), overlayIn("b/s", "patches: ["+patch+"]"),
			{"a/core.yaml": core["core.yaml"], "a/s.yaml": secret, "b/core.yaml": core["core.yaml"]},
		}, "v1.9.0 V=a v1.9.0 V=b"},
		"only another cluster's Secret": {
			[]files{{"a/core.yaml": core["core.yaml"], "a/s.yaml": secret, "b/core.yaml": core["core.yaml"]}},
			"v1.9.0 V=a v1.9.0",
		},
		"a target with no kind beside a remote base": {
			[]files{core, partial(other, "patches: ["+adding("name: cluster-api", "/spec/version", "v1.10.0")+"]")},
			"v1.10.0",
		},
	})
}
