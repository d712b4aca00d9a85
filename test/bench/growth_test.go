package bench

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// repository holds the files of a made-up repository.
type repository fstest.MapFS

// add appends text to a file. In the name and the text, <i> stands for a number, and <next> for the next number.
func (r repository) add(i int, name, text string) {
	numbers := strings.NewReplacer("<i>", fmt.Sprint(i), "<next>", fmt.Sprint(i+1))
	if name = numbers.Replace(name); r[name] == nil {
		r[name] = &fstest.MapFile{}
	}
	r[name].Data = append(r[name].Data, numbers.Replace(text)...)
}

// shape is a way in which a repository grows.
type shape struct {
	// size is the smaller of the two sizes, and code is the exit code of `check`.
	size, code int
	// first is written once and each for every number below the size. last is written with the size as its number.
	first, each, last files
}

type files map[string]string

func (s shape) write(b *testing.B, size int) (dir string) {
	b.Helper()
	r := repository{".capiflags.yaml": {}}
	for i, part := range slices.Concat([]files{s.first}, slices.Repeat([]files{s.each}, size), []files{s.last}) {
		for name, text := range part {
			r.add(max(i-1, 0), name, text)
		}
	}
	dir = filepath.Join(b.TempDir(), "repository")
	succeed(b, os.CopyFS(dir, fstest.MapFS(r)))
	return dir
}

func object(apiVersion, kind, metadata, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {%s}\n%s\n", apiVersion, kind, metadata, rest)
}

func resource(namespace, version string) string {
	return object("operator.cluster.x-k8s.io/v1alpha2", "InfrastructureProvider",
		"name: vsphere, namespace: "+namespace, "spec: {version: '"+version+"'}")
}

func tuningIn(namespace string) string {
	return object("capiflags.io/v1alpha1", "ProviderTuning", "name: vsphere, namespace: "+namespace,
		"spec: {provider: infrastructure-vsphere, maxConcurrentReconciles: 20}")
}

func fluxKustomization(name, path, more string) string {
	return object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "name: "+name+", namespace: flux-system",
		"spec: {path: ./"+path+", sourceRef: {kind: GitRepository, name: flux-system}"+more+"}")
}

func growthShapes() map[string]shape {
	vsphere, sharedTunings := resource("capv", "v1.16.1"), tuningIn("ns-<i>")
	source := object("source.toolkit.fluxcd.io/v1", "GitRepository", "name: flux-system, namespace: flux-system",
		"spec: {url: 'https://example.com/org/fleet'}")
	release := object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "name: app-<i>, namespace: apps",
		"spec: {chart: {spec: {chart: app-<i>, sourceRef: {kind: HelmRepository, name: apps}}}, values: {replicas: 2}}")
	settings := object("v1", "ConfigMap", "name: settings, namespace: flux-system", "data: {VERSION: v1.16.1, N: n<i>}")
	return map[string]shape{
		"clusters-sharing-tunings": {size: 100, each: files{
			"clusters/c<i>/provider.yaml": resource("ns-<i>", "v1.16.1"), "tunings.yaml": sharedTunings,
		}},
		"configured-clusters": {size: 100, first: files{".capiflags.yaml": "clusters:\n"}, each: files{
			".capiflags.yaml":             "- {name: c<i>, paths: [clusters/c<i>]}\n",
			"clusters/c<i>/provider.yaml": resource("ns-<i>", "v1.16.1"), "tunings.yaml": sharedTunings,
		}},
		"clusters-sharing-a-base": {
			size:  30,
			first: files{"base/kustomization.yaml": "resources: [provider.yaml]\n", "base/provider.yaml": vsphere},
			each: files{
				"clusters/c<i>/kustomization.yaml": "resources: [../../base, tuning.yaml]\n",
				"clusters/c<i>/tuning.yaml":        tuningIn("capv"),
			},
		},
		"clusters-with-variables": {
			size: 100, first: files{"base/provider.yaml": resource("capv", "${VERSION}")},
			each: files{
				"clusters/c<i>/settings.yaml": source + settings,
				"clusters/c<i>/sync.yaml": fluxKustomization("capi", "base",
					", postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}"),
			},
		},
		"flux-chain": {
			size: 20, each: files{"level-<i>/sync.yaml": fluxKustomization("a<i>", "level-<next>", "")},
			last: files{"level-<i>/provider.yaml": vsphere},
		},
		"flux-chain-upward": {
			size: 20, first: files{"level-0/provider.yaml": vsphere},
			each: files{"level-<next>/sync.yaml": fluxKustomization("a<i>", "level-<i>", "")},
		},
		"flux-chain-two-wide": {
			size: 20, last: files{"level-<i>/provider.yaml": vsphere},
			each: files{"level-<i>/sync.yaml": fluxKustomization("a<i>", "level-<next>", "") +
				fluxKustomization("b<i>", "level-<next>", "")},
		},
		"unrelated-flux-kustomizations": {
			size: 100, first: files{"capi/provider.yaml": vsphere, "cluster/sync.yaml": source +
				fluxKustomization("flux-system", "cluster", "") + fluxKustomization("capi", "capi", "")},
			each: files{
				"cluster/app-<i>.yaml":            fluxKustomization("app-<i>", "apps/app-<i>", ""),
				"apps/app-<i>/kustomization.yaml": "resources: [release.yaml]\n", "apps/app-<i>/release.yaml": release,
			},
		},
		"unrelated-helmreleases": {
			size: 100,
			first: files{
				"kustomization.yaml": "namespace: all\nresources:\n- provider.yaml\n", "provider.yaml": vsphere,
			},
			each: files{"kustomization.yaml": "- app-<i>.yaml\n", "app-<i>.yaml": release},
		},
		"unrelated-bases": {
			size: 100, first: files{"kustomization.yaml": "resources:\n- provider.yaml\n", "provider.yaml": vsphere},
			each: files{
				"kustomization.yaml":         "- app-<i>\n",
				"app-<i>/kustomization.yaml": "resources: [release.yaml]\n", "app-<i>/release.yaml": release,
			},
		},
		"kustomize-chain": {
			size: 20, each: files{"level-<i>/kustomization.yaml": "resources: [../level-<next>]\n"},
			last: files{
				"level-<i>/kustomization.yaml": "resources: [provider.yaml]\n", "level-<i>/provider.yaml": vsphere,
			},
		},
		"scripts": {size: 100, each: files{
			"c<i>/init.sh": "#!/bin/sh\nclusterctl init --core cluster-api:v1.13.4 --infrastructure vsphere:v1.16.1\n",
		}},
		"markers": {size: 100, each: files{
			"c<i>/versions.tf": "# capiflags: infrastructure-vsphere\nversion_<i> = \"v1.16.1\"\n",
		}},
		"markers-in-one-file": {size: 100, each: files{
			"versions.tf": "version_<i> = \"v1.16.1\" # capiflags: infrastructure-vsphere\n",
		}},
		"charts": {size: 5, each: files{
			"c<i>/Chart.yaml":              "{apiVersion: v2, version: 1.0.0, name: c<i>}\n",
			"c<i>/values.yaml":             "version: v1.16.1\n",
			"c<i>/templates/provider.yaml": resource("capv", "{{ .Values.version }}"),
		}},
		"flag-sets": {size: 100, first: files{"provider.yaml": vsphere}, each: files{
			"sets/s<i>.yaml": object("capiflags.io/v1alpha1", "ProviderFlagSet", "name: s<i>",
				"spec: {provider: infrastructure-p<i>, version: v1.0.0, flags: [{name: workers, type: int}]}"),
		}},
		"accept-entries": {size: 100, first: files{".capiflags.yaml": "accept:\n"}, each: files{
			".capiflags.yaml":    "- {code: unreadable-file, path: c<i>/broken.yaml, reason: a template}\n",
			"c<i>/provider.yaml": vsphere, "c<i>/broken.yaml": resource("capv", "{{ version }}"),
		}},
	}
}

// matrix returns an ApplicationSet whose two lists of n elements give n by n Applications, one with a provider.
func matrix(n int) shape {
	list := func(key string) string {
		elements := repeat(n, func(i int) string { return fmt.Sprintf("{%s: n%d},", key, i) })
		return "{list: {elements: [" + elements + "]}}"
	}
	return shape{first: files{
		"apps/n0/n0/provider.yaml": resource("capv", "v1.16.1"),
		"set.yaml": object("argoproj.io/v1alpha1", "ApplicationSet", "name: apps", `spec:
  generators: [{matrix: {generators: [`+list("cluster")+", "+list("app")+`]}}]
  template:
    metadata: {name: '{{cluster}}-{{app}}'}
    spec:
      source: {repoURL: 'https://example.com/org/fleet', path: 'apps/{{cluster}}/{{app}}'}
      destination: {name: '{{cluster}}'}`),
	}}
}

// BenchmarkRepositoryGrowth checks repositories of each shape at one size and at ten times that size.
func BenchmarkRepositoryGrowth(b *testing.B) {
	w, shapes := newWorkbench(b), growthShapes()
	compare := func(b *testing.B, code int, small, large string) {
		b.Helper()
		w := workbench{b, w.dir}
		reportGrowth(b, w.measure(3, code, w.command(), "check", small),
			w.measure(1, code, w.command(), "check", large))
	}
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		s := shapes[name]
		b.Run(name, func(b *testing.B) { compare(b, s.code, s.write(b, s.size), s.write(b, 10*s.size)) })
	}
	b.Run("matrix", func(b *testing.B) { compare(b, 0, matrix(32).write(b, 0), matrix(101).write(b, 0)) })
}

// BenchmarkRepositoryRefusal measures folders that are past a limit, though none of their files is.
func BenchmarkRepositoryRefusal(b *testing.B) {
	configMap := func(data string) shape {
		return shape{size: 100, each: files{"c<i>.yaml": object("v1", "ConfigMap", "name: c<i>", "data:\n"+data)}}
	}
	shapes := map[string]shape{
		"size":      configMap("  text: |\n" + strings.Repeat("    "+strings.Repeat("a", 95)+"\n", 16_000)),
		"values":    configMap(repeat(20_000, func(i int) string { return fmt.Sprintf("  k%d: v\n", i) })),
		"documents": {size: 100, each: files{"c<i>.yaml": strings.Repeat(object("v1", "Secret", "", ""), 2000)}},
		"matrix":    matrix(1000),
	}
	w := newWorkbench(b)
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		b.Run(name, func(b *testing.B) {
			cost := workbench{b, w.dir}.measure(1, 2, w.command(), "check", shapes[name].write(b, shapes[name].size))
			reportFigures(b, map[string]float64{"cpu-ms": cost.cpuMs, "MiB": cost.mib})
		})
	}
}
