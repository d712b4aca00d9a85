package input_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/translate"
)

func repeated(n int, format string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(strings.ReplaceAll(format, "<i>", fmt.Sprint(i)))
	}
	return text.String()
}

func awsIn(namespace, version string) string {
	return "---\napiVersion: operator.cluster.x-k8s.io/v1alpha2\nkind: InfrastructureProvider\n" +
		"metadata: {name: aws, namespace: " + namespace + "}\nspec: {version: '" + version + "'}\n"
}

func fluxSync(name, path, more string) string {
	return "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: " + name + "}\n" +
		"spec: {path: " + path + ", sourceRef: {kind: GitRepository, name: flux-system}" + more + "}\n"
}

func TestTheLimitsHoldForAFolder(t *testing.T) {
	const configMap = "apiVersion: v1\nkind: ConfigMap\n"
	// The aliases make about 800,000 values, which are cheap to parse.
	values := "a: &a [" + repeated(1000, "x,") + "]\nb: [" + repeated(800, "*a,") + "]\n"
	nested := "a: " + repeated(300, "[") + repeated(300, "]")
	builds := repeated(2001, `{i: "<i>"},`)
	for name, test := range map[string]struct {
		files []string
		want  string
	}{
		"values within the limit":     {[]string{configMap + values, configMap + values}, ""},
		"values in several files":     {slices.Repeat([]string{configMap + values}, 3), "2000000 values"},
		"values of other programs":    {[]string{values, values, values}, ""},
		"one manifest":                {[]string{configMap + nested}, "200 levels"},
		"one file of another program": {[]string{nested}, ""},
		"builds of one generator": {[]string{`{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, spec: {
  generators: [{list: {elements: [` + builds + `]}}],
  template: {spec: {source: {path: aws}, destination: {name: "c{{i}}"}}}}}`}, "2000 builds"},
	} {
		dir, files := t.TempDir(), fstest.MapFS{"aws/aws.yaml": {Data: []byte(awsIn("a", "v2.9.1"))}}
		for i, text := range test.files {
			files[fmt.Sprint(i, ".yaml")] = &fstest.MapFile{Data: []byte(text)}
		}
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}
		_, err := input.Load(t.Context(), []string{"."}, input.Options{Registry: translate.Builtin(), Dir: dir})
		if (err == nil) != (test.want == "") || !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s: got the error %v, want %q", name, err, test.want)
		}
	}
}

func TestLargeShapesGiveTheRightClusters(t *testing.T) {
	chain := map[string]string{"l30/aws.yaml": awsIn("a", "v2.9.1")}
	for i := range 30 {
		next := fmt.Sprint("l", i+1)
		chain[fmt.Sprint("l", i, "/sync.yaml")] = fluxSync("a"+next, next, "")
		if i > 0 && i < 29 {
			chain[fmt.Sprint("l", i, "/sync.yaml")] += fluxSync("b"+next, next, "")
		}
	}
	const configMap = "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {V: %s}\n"
	const fromSettings = ", postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}"
	others := repeated(120, fmt.Sprintf(configMap, "c<i>", "v2.8.<i>"))
	large := func(kustomization, more string) map[string]string {
		return map[string]string{
			"kustomization.yaml":      "resources: [base, aws.yaml]\nnamespace: b\n" + kustomization,
			"base/kustomization.yaml": "resources: [others.yaml]", "base/others.yaml": others + more,
			"aws.yaml": awsIn("a", "v2.9.1"),
		}
	}
	const tuning = "---\napiVersion: capiflags.io/v1alpha1\nkind: ProviderTuning\n" +
		"metadata: {name: t, namespace: n<i>}\nspec: {provider: infrastructure-aws}\n"
	// Each cluster is given by the namespaces and versions of its resources, and the namespaces of its tunings.
	for name, test := range map[string]struct {
		files map[string]string
		want  []string
	}{
		"two ways to each level of a chain": {chain, []string{"a v2.9.1"}},
		"one request for two clusters": {map[string]string{
			"root.yaml": fluxSync("root", "fleet", ""), "base/sync.yaml": fluxSync("aws", "aws", ""),
			"fleet/all.yaml": repeated(2, fluxSync("c<i>", "base", ", kubeConfig: {secretRef: {name: c<i>}}")),
			"aws/aws.yaml":   awsIn("a", "v2.9.1"),
		}, []string{"a v2.9.1", "a v2.9.1"}},
		"the nearest object of a name": {map[string]string{
			"a/sync.yaml":  fluxSync("aws", "aws", fromSettings),
			"a/x/v.yaml":   fmt.Sprintf(configMap, "settings", "v2.8.1"),
			"b/sync.yaml":  fluxSync("aws", "aws", fromSettings),
			"b/v.yaml":     fmt.Sprintf(configMap, "settings", "v2.9.1"),
			"aws/aws.yaml": awsIn("a", "${V}"),
		}, []string{"a v2.8.1", "a v2.9.1"}},
		"shared tunings, one without a provider": {map[string]string{
			"a/aws.yaml": awsIn("n0", "v2.8.1"), "b/aws.yaml": awsIn("n1", "v2.9.1"), "all.yaml": repeated(3, tuning),
		}, []string{"n0 v2.8.1 n0 n2", "n1 v2.9.1 n1 n2"}},
		"a large build with a replacement": {large(`replacements:
- source: {kind: ConfigMap, name: c3, fieldPath: data.V}
  targets: [{select: {kind: InfrastructureProvider}, fieldPaths: [spec.version]}]`, ""), []string{"b v2.8.3"}},
		"a large build with a patch": {
			large("patches:\n- patch: "+fmt.Sprintf("%q", awsIn("a", "v2.7.1")), ""), []string{"b v2.7.1"},
		},
		"a large build with an object twice": {
			large("", fmt.Sprintf(configMap, "c0", "v1")), []string{"", "build-failed"},
		},
	} {
		r := loadTexts(t, test.files)
		var got []string
		for _, set := range r.Clusters {
			var words []string
			for i, resource := range set.Resources {
				version := set.Object(translate.SubjectResource, i).Text("spec", "version")
				words = append(words, resource.Namespace, version)
			}
			for i := range set.Tunings {
				words = append(words, set.Object(translate.SubjectTuning, i).Namespace())
			}
			got = append(got, strings.Join(words, " "))
		}
		for _, f := range r.Findings {
			got = append(got, string(f.Code))
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
