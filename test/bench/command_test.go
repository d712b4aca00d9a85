package bench

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// workbench is a folder with the built command in it.
type workbench struct {
	*testing.B
	dir string
}

func newWorkbench(b *testing.B) workbench {
	b.Helper()
	w := workbench{b, b.TempDir()}
	build := exec.Command("go", "build", "-o", w.dir, "../../cmd/capiflags", "./measure")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // As it is released.
	succeed(b, build.Run())
	return w
}

func (w workbench) write(name, text string) string {
	path := filepath.Join(w.dir, name)
	succeed(w.B, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (w workbench) command() string { return filepath.Join(w.dir, "capiflags") }

// measure returns the median time and the peak memory of some runs that end with this code.
func (w workbench) measure(runs, wantCode int, args ...string) (ms, mib float64) {
	w.Helper()
	walls := make([]time.Duration, runs)
	for i := range walls {
		out, err := exec.Command(filepath.Join(w.dir, "measure"), args...).Output()
		succeed(w.B, err)
		var code, kib int
		if _, err := fmt.Sscan(string(out), &code, &walls[i], &kib); err != nil || code != wantCode {
			w.Fatalf("%v ended with %d, want %d (%v)", args, code, wantCode, err)
		}
		mib = max(mib, float64(kib)/1024)
	}
	return percentileMs(walls, 50), mib
}

func BenchmarkCommandStart(b *testing.B) {
	w := newWorkbench(b)
	ms, mib := w.measure(21, 0, w.command(), "render", "../../examples/vsphere")
	reportFigures(b, map[string]float64{"ms": ms, "MiB": mib})
}

func BenchmarkCommandBesideKustomize(b *testing.B) {
	corpus := os.Getenv("CAPIFLAGS_CORPUS")
	if corpus == "" {
		b.Skip("CAPIFLAGS_CORPUS is not set")
	}
	text, err := os.ReadFile(filepath.Join(corpus, "components", "cluster-api@v1.14.0.yaml"))
	succeed(b, err)
	w := newWorkbench(b)
	render := []string{w.command(), "render", w.write("components.yaml", string(text)), w.write("tuning.yaml",
		"{apiVersion: capiflags.io/v1alpha1, kind: ProviderTuning, spec: {provider: cluster-api, maxConcurrentReconciles: 120, syncPeriod: 5m}}")}
	rendered, err := exec.Command(render[0], render[1:]...).Output()
	succeed(b, err)

	kustomization := "resources: [components.yaml]\npatches:\n- target: {kind: Deployment}\n  patch: |\n"
	for line := range strings.Lines(string(rendered)) {
		if !strings.Contains(string(text), line) {
			kustomization += "    - {op: add, path: /spec/template/spec/containers/0/args/-, value: " + strings.TrimPrefix(strings.TrimSpace(line), "- ") + "}\n"
		}
	}
	if patches := strings.Count(kustomization, "op: add"); patches != 11 {
		b.Fatalf("the patch adds %d flags, want 11", patches)
	}
	w.write("kustomization.yaml", kustomization)

	ms, mib := w.measure(21, 0, render...)
	theirMs, theirMiB := w.measure(11, 0, "kustomize", "build", w.dir)
	reportFigures(b, map[string]float64{"render-ms": ms, "render-MiB": mib, "kustomize-ms": theirMs, "kustomize-MiB": theirMiB, "times-as-fast": theirMs / ms})
}

func repeat(n int, item func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(item(i))
	}
	return text.String()
}

// provider returns a Deployment and its tuning, each after a separator.
func provider(separator, namespace, name string) string {
	return separator + `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "` + name + `", "namespace": "` + namespace +
		`", "labels": {"cluster.x-k8s.io/provider": "infrastructure-vsphere"}}, "spec": {"template": {"spec": {"containers": ` +
		`[{"name": "manager", "image": "cluster-api-vsphere-controller:v1.16.1", "args": ["--v=4"]}]}}}}` +
		separator + `{"apiVersion": "capiflags.io/v1alpha1", "kind": "ProviderTuning", "metadata": {"name": "` + name + `", "namespace": "` + namespace +
		`"}, "spec": {"provider": "infrastructure-vsphere", "target": {"deployment": "` + name + `"}, "maxConcurrentReconciles": 20}}`
}

// tunedDeployments returns n of them in block style, each of about the size and
// the number of values of a released one.
func tunedDeployments(n int) string {
	env := repeat(22, func(i int) string {
		return fmt.Sprintf("        - name: SETTING_%d\n          valueFrom: {fieldRef: {fieldPath: metadata.annotations.setting-%[1]d}}\n", i)
	})
	return repeat(n, func(i int) string {
		return `---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: capv-controller-manager
  namespace: ` + fleetNamespace(i) + `
  labels:
    cluster.x-k8s.io/provider: infrastructure-vsphere
spec:
  template:
    spec:
      containers:
      - name: manager
        image: example.com/cluster-api-vsphere-controller:v1.16.1
        args:
        - --leader-elect
        - --v=4
        - --feature-gates=NodeAntiAffinity=false,NamespaceScopedZones=false
        env:
` + env + `---
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata:
  name: vsphere
  namespace: ` + fleetNamespace(i) + `
spec:
  provider: infrastructure-vsphere
  maxConcurrentReconciles: 20
`
	})
}

func BenchmarkCommandFleet(b *testing.B) {
	w := newWorkbench(b)
	input := tunedDeployments(2000)
	ms, mib := w.measure(5, 0, w.command(), "render", w.write("in.yaml", input))
	reportFigures(b, map[string]float64{"input-MiB": float64(len(input)) / (1 << 20), "ms": ms, "MiB": mib})
}

// BenchmarkCommandTinyDocuments renders 700,000 documents. With a mapping in
// each, they are past the limit on values.
func BenchmarkCommandTinyDocuments(b *testing.B) {
	w := newWorkbench(b)
	for _, input := range []struct {
		name, document string
		code           int
	}{{"other-kind", "apiVersion: v1\nkind: ConfigMap", 0}, {"scalar", "a", 0}, {"mapping", "a: 1", 2}} {
		b.Run(input.name, func(b *testing.B) {
			w := workbench{b, w.dir}
			ms, mib := w.measure(3, input.code, w.command(), "render", w.write("in.yaml", strings.Repeat("---\n"+input.document+"\n", 700_000)))
			reportFigures(b, map[string]float64{"ms": ms, "MiB": mib})
		})
	}
}

// BenchmarkCommandScaling renders inputs of each shape at one size and at ten times that.
func BenchmarkCommandScaling(b *testing.B) {
	shapes := map[string]func(n int) string{
		"other-documents": func(n int) string {
			return strings.Repeat("---\napiVersion: v1\nkind: ConfigMap\ndata:\n"+strings.Repeat("  key: a value of no concern to capiflags\n", 280), n)
		},
		"namespaces": func(n int) string {
			return repeat(n, func(i int) string { return provider("\n--- # YAML\n", fleetNamespace(i), "a") })
		},
		"one-namespace": func(n int) string {
			return repeat(n, func(i int) string { return provider("\n--- # YAML\n", "a", fleetNamespace(i)) })
		},
		"tunings-without-namespace": func(n int) string {
			return repeat(n, func(i int) string {
				both := provider("\n--- # YAML\n", fleetNamespace(i), fleetNamespace(i))
				return strings.Replace(both, `, "namespace": "`+fleetNamespace(i)+`"}, "spec": {"provider"`, `}, "spec": {"provider"`, 1)
			})
		},
		// The larger input of these two is just within the limit on values, or on documents.
		"most-values":    func(n int) string { return tunedDeployments(n * 7 / 10) },
		"most-documents": func(n int) string { return strings.Repeat("---\napiVersion: v1\nkind: ConfigMap\n", 99*n) },
		"yaml-list": func(n int) string {
			return "kind: List\nitems:" + repeat(n, func(i int) string { return provider("\n- ", fleetNamespace(i), "a") })
		},
		"one-line-json-list": func(n int) string {
			return `{"kind": "List", "items": [{}` + repeat(n, func(i int) string { return provider(",", fleetNamespace(i), "a") }) + "]}"
		},
	}
	w := newWorkbench(b)
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		b.Run(name, func(b *testing.B) {
			w := workbench{b, w.dir}
			small, _ := w.measure(5, 0, w.command(), "render", w.write("in.yaml", shapes[name](1000)))
			input := shapes[name](10000)
			large, mib := w.measure(3, 0, w.command(), "render", w.write("in.yaml", input))
			reportFigures(b, map[string]float64{"input-MiB": float64(len(input)) / (1 << 20), "ms": large, "MiB": mib, "times-as-long": large / small})
		})
	}
}

// BenchmarkCommandRefusal measures input that is past a limit.
func BenchmarkCommandRefusal(b *testing.B) {
	const nearly = 127 << 20
	const tuning = "apiVersion: capiflags.io/v1alpha1\nkind: ProviderTuning\nspec:\n  provider: infrastructure-vsphere\n  flags:\n"
	inputs := map[string]struct {
		code int
		text func() string
	}{
		"size":           {2, func() string { return strings.Repeat("#\n", 65<<20) }},
		"documents":      {2, func() string { return strings.Repeat("---\n", nearly/4) }},
		"values":         {2, func() string { return "a: [" + strings.Repeat("a,", nearly/2) + "]" }},
		"values-in-many": {2, func() string { return strings.Repeat("---\na: ["+strings.Repeat("a,", 1000)+"]\n", nearly/2010) }},
		"nesting":        {2, func() string { return strings.Repeat("[", 1<<20) }},
		"aliases": {2, func() string {
			return "a0: &a0 x\n" + repeat(30, func(i int) string {
				return fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
			})
		}},
		"flags": {1, func() string {
			return tuning + repeat(200000, func(i int) string { return fmt.Sprintf("    flag-%d: 1\n", i) })
		}},
		"flag-length": {1, func() string { return tuning + "    watch-filter: " + strings.Repeat("a", 32<<20) }},
		"arguments": {1, func() string {
			return strings.Replace(provider("\n---\n", "a", "a"), `"--v=4"`, strings.Repeat(`"--v=4",`, 500000)+`""`, 1)
		}},
	}
	w := newWorkbench(b)
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		b.Run(name, func(b *testing.B) {
			w := workbench{b, w.dir}
			ms, mib := w.measure(1, inputs[name].code, w.command(), "check", w.write("in.yaml", inputs[name].text()))
			reportFigures(b, map[string]float64{"ms": ms, "MiB": mib})
		})
	}
}
