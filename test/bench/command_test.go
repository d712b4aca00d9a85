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

	"github.com/capiflags/capiflags/test/framework"
)

// workbench is a folder with the built command in it.
type workbench struct {
	*testing.B
	dir string
}

func newWorkbench(b *testing.B) workbench {
	b.Helper()
	w := workbench{b, b.TempDir()}
	succeed(b, framework.BuildTo(b.Context(), filepath.Join(w.dir, "capiflags"), "capiflags"))
	succeed(b, framework.GoBuild(b.Context(), ".", "./measure", filepath.Join(w.dir, "measure")))
	return w
}

func (w workbench) write(name, text string) string {
	path := filepath.Join(w.dir, name)
	succeed(w.B, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (w workbench) command() string { return filepath.Join(w.dir, "capiflags") }

// cost holds the median wall time, the median CPU time and the peak memory of several runs.
type cost struct{ ms, cpuMs, mib float64 }

// measure returns the cost of several runs, which must exit with wantCode.
func (w workbench) measure(runs, wantCode int, args ...string) (c cost) {
	w.Helper()
	walls, cpus := make([]time.Duration, runs), make([]time.Duration, runs)
	for i := range walls {
		out, err := exec.Command(filepath.Join(w.dir, "measure"), args...).Output()
		succeed(w.B, err)
		var code, kib int
		if _, err := fmt.Sscan(string(out), &code, &walls[i], &cpus[i], &kib); err != nil || code != wantCode {
			w.Fatalf("%v ended with %d, want %d (%v)", args, code, wantCode, err)
		}
		c.mib = max(c.mib, float64(kib)/1024)
	}
	return cost{percentileMs(walls, 50), percentileMs(cpus, 50), c.mib}
}

func BenchmarkCommandStart(b *testing.B) {
	w := newWorkbench(b)
	c := w.measure(21, 0, w.command(), "render", "../../examples/vsphere")
	reportFigures(b, map[string]float64{"ms": c.ms, "cpu-ms": c.cpuMs, "MiB": c.mib})
}

func BenchmarkCommandBesideKustomize(b *testing.B) {
	corpus := os.Getenv("CAPIFLAGS_CORPUS")
	if corpus == "" {
		b.Skip("CAPIFLAGS_CORPUS is not set")
	}
	text, err := os.ReadFile(filepath.Join(corpus, "components", "cluster-api@v1.14.0.yaml"))
	succeed(b, err)
	w := newWorkbench(b)
	render := []string{w.command(), "render", w.write("components.yaml", string(text)), w.write("tuning.yaml", `
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
spec: {provider: cluster-api, maxConcurrentReconciles: 120, syncPeriod: 5m}
`)}
	rendered, err := exec.Command(render[0], render[1:]...).Output()
	succeed(b, err)

	kustomization := "resources: [components.yaml]\npatches:\n- target: {kind: Deployment}\n  patch: |\n"
	for line := range strings.Lines(string(rendered)) {
		if !strings.Contains(string(text), line) {
			arg := strings.TrimPrefix(strings.TrimSpace(line), "- ")
			kustomization += "    - {op: add, path: /spec/template/spec/containers/0/args/-, value: " + arg + "}\n"
		}
	}
	if patches := strings.Count(kustomization, "op: add"); patches != 11 {
		b.Fatalf("the patch adds %d flags, want 11", patches)
	}
	w.write("kustomization.yaml", kustomization)

	ours := w.measure(21, 0, render...)
	theirs := w.measure(11, 0, "kustomize", "build", w.dir)
	reportFigures(b, map[string]float64{
		"render-ms": ours.ms, "render-MiB": ours.mib, "kustomize-ms": theirs.ms, "kustomize-MiB": theirs.mib,
		"times-as-fast": theirs.ms / ours.ms,
	})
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
	metadata := `"metadata": {"name": "` + name + `", "namespace": "` + namespace + `"`
	return separator + `{"apiVersion": "apps/v1", "kind": "Deployment", ` + metadata +
		`, "labels": {"cluster.x-k8s.io/provider": "infrastructure-vsphere"}}, "spec": {"template": {"spec": ` +
		`{"containers": [{"name": "manager", "image": "cluster-api-vsphere-controller:v1.16.1", ` +
		`"args": ["--v=4"]}]}}}}` +
		separator + `{"apiVersion": "capiflags.io/v1alpha1", "kind": "ProviderTuning", ` + metadata +
		`}, "spec": {"provider": "infrastructure-vsphere", "target": {"deployment": "` + name +
		`"}, "maxConcurrentReconciles": 20}}`
}

// tunedDeployments returns n Deployments with their tunings, in block style. Each Deployment has about the size
// and the number of values of a released Deployment.
func tunedDeployments(n int) string {
	env := repeat(22, func(i int) string {
		return fmt.Sprintf("        - name: SETTING_%d\n"+
			"          valueFrom: {fieldRef: {fieldPath: metadata.annotations.setting-%[1]d}}\n", i)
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

// maxGrowth is how many times the time and the memory may grow when the input grows tenfold.
const maxGrowth = 12

// reportGrowth compares the cost of an input with that of ten times the input. It uses CPU time, which depends much
// less on the machine's load than wall time does.
func reportGrowth(b *testing.B, small, large cost) {
	b.Helper()
	cpu, memory := large.cpuMs/small.cpuMs, large.mib/small.mib
	reportFigures(b, map[string]float64{
		"small-cpu-ms": small.cpuMs, "small-MiB": small.mib, "cpu-ms": large.cpuMs, "MiB": large.mib,
		"times-the-cpu": cpu, "times-the-memory": memory,
	})
	if max(cpu, memory) > maxGrowth {
		b.Errorf("ten times the input took %.1f times the CPU time and %.1f times the memory, want at most %d",
			cpu, memory, maxGrowth)
	}
}

// BenchmarkCommandScaling renders inputs of each shape at one size and at ten times that size.
func BenchmarkCommandScaling(b *testing.B) {
	shapes := map[string]func(n int) string{
		"other-documents": func(n int) string {
			data := strings.Repeat("  key: a value of no concern to capiflags\n", 280)
			return strings.Repeat("---\napiVersion: v1\nkind: ConfigMap\ndata:\n"+data, n)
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
				const spec = `}, "spec": {"provider"`
				return strings.Replace(both, `, "namespace": "`+fleetNamespace(i)+`"`+spec, spec, 1)
			})
		},
		// The larger input of these two is just within the limit on values, or on documents.
		"most-values": func(n int) string { return tunedDeployments(n * 7 / 10) },
		"most-documents": func(n int) string {
			return strings.Repeat("---\napiVersion: v1\nkind: ConfigMap\n", n*99/10)
		},
		"yaml-list": func(n int) string {
			items := repeat(n, func(i int) string { return provider("\n- ", fleetNamespace(i), "a") })
			return "kind: List\nitems:" + items
		},
		"one-line-json-list": func(n int) string {
			items := repeat(n, func(i int) string { return provider(",", fleetNamespace(i), "a") })
			return `{"kind": "List", "items": [{}` + items + "]}"
		},
	}
	w := newWorkbench(b)
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		b.Run(name, func(b *testing.B) {
			w := workbench{b, w.dir}
			small := w.measure(3, 0, w.command(), "render", w.write("in.yaml", shapes[name](1000)))
			input := shapes[name](10000)
			reportGrowth(b, small, w.measure(1, 0, w.command(), "render", w.write("in.yaml", input)))
			b.ReportMetric(float64(len(input))/(1<<20), "input-MiB")
		})
	}
}

// BenchmarkCommandRefusal measures input that is past a limit.
func BenchmarkCommandRefusal(b *testing.B) {
	const nearly = 127 << 20
	const tuning = "apiVersion: capiflags.io/v1alpha1\nkind: ProviderTuning\n" +
		"spec:\n  provider: infrastructure-vsphere\n  flags:\n"
	inputs := map[string]struct {
		code int
		text func() string
	}{
		"size":      {2, func() string { return strings.Repeat("#\n", 65<<20) }},
		"documents": {2, func() string { return strings.Repeat("---\n", nearly/4) }},
		"values":    {2, func() string { return "a: [" + strings.Repeat("a,", nearly/2) + "]" }},
		"values-in-many": {2, func() string {
			return strings.Repeat("---\na: ["+strings.Repeat("a,", 1000)+"]\n", nearly/2010)
		}},
		"nesting": {2, func() string { return strings.Repeat("[", 1<<20) }},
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
			c := w.measure(1, inputs[name].code, w.command(), "check", w.write("in.yaml", inputs[name].text()))
			reportFigures(b, map[string]float64{"ms": c.ms, "cpu-ms": c.cpuMs, "MiB": c.mib})
		})
	}
}
