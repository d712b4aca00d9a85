package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"golang.org/x/sync/errgroup"
)

// The shape of the largest public repository that is known to hold providers.
const (
	repositoryCharts = 409
	repositoryFiles  = 6158
)

var repositoryProviders = map[string]string{
	"cluster-api":            "cluster-api-controller:v1.13.4",
	"bootstrap-kubeadm":      "kubeadm-bootstrap-controller:v1.13.4",
	"control-plane-kubeadm":  "kubeadm-control-plane-controller:v1.13.4",
	"infrastructure-metal3":  "cluster-api-provider-metal3:v1.13.1",
	"infrastructure-vsphere": "cluster-api-vsphere-controller:v1.16.1",
	"infrastructure-aws":     "cluster-api-aws-controller:v2.11.1",
	"addon-helm":             "cluster-api-helm-controller:v0.6.4",
}

// madeUpRepository returns many charts, a few of which hold a provider. The other
// files are templates, alert rules and dashboards.
func madeUpRepository() fstest.MapFS {
	files := fstest.MapFS{}
	var charts []string
	add := func(name, text string) { files[name] = &fstest.MapFile{Data: []byte(text)} }
	addChart := func(name, label, image string) {
		dir := "charts/" + name
		charts = append(charts, dir)
		add(dir+"/Chart.yaml", "{apiVersion: v2, version: 1.0.0, name: "+name+"}\n")
		add(dir+"/values.yaml", "image: example.com/"+image+"\nargs: [--leader-elect]\n")
		add(dir+"/templates/deployment.yaml", `apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: {`+label+`}
spec:
  template:
    spec:
      containers:
      - name: manager
        image: {{ .Values.image }}
        args: {{ toJson .Values.args }}
`)
	}
	for provider, image := range repositoryProviders {
		addChart(provider, "cluster.x-k8s.io/provider: "+provider, image)
	}
	for len(charts) < repositoryCharts {
		addChart(fmt.Sprint("service-", len(charts)), "app: service", "service:1.0.0")
	}
	alerts := strings.Repeat("- alert: Down\n  expr: up == 0\n  labels: {severity: warning}\n", 150)
	panels := strings.Repeat(`{"title": "Requests", "expr": "rate(requests[5m])"}, `, 400)
	config := strings.Repeat("    listen /srv/{{ .Release.Name }}/socket with some options that follow it\n", 80)
	const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: config-%d}\ndata:\n  config: |\n%s"
	for i := 0; len(files) < repositoryFiles; i++ {
		switch name := fmt.Sprintf("%s/%%s/file-%d.", charts[i%len(charts)], i); i % 10 {
		case 0:
			add(fmt.Sprintf(name, "alerts")+"yaml", "groups:\n"+alerts)
		case 1:
			add(fmt.Sprintf(name, "dashboards")+"json", `{"panels": [`+panels+`{}]}`)
		default:
			add(fmt.Sprintf(name, "templates")+"yaml", fmt.Sprintf(configMap, i, config))
		}
	}
	return files
}

// largeRepository returns the checkout that CAPIFLAGS_REPOSITORY names, or else writes the made-up repository.
func largeRepository(b *testing.B, dir string) string {
	b.Helper()
	root := os.Getenv("CAPIFLAGS_REPOSITORY")
	if root == "" {
		root = filepath.Join(dir, "repository")
		succeed(b, os.CopyFS(root, madeUpRepository()))
	}
	return root
}

// checkExit returns the exit code to expect of check. A real checkout may have sources that cannot be checked.
func checkExit(w workbench, root string) int {
	const incomplete = 3
	if cmd := exec.Command(w.command(), "check", root); cmd.Run() != nil && cmd.ProcessState.ExitCode() == incomplete {
		return incomplete
	}
	return 0
}

// BenchmarkRepositoryUpgrade compares `upgrade` of a whole repository with `check`.
func BenchmarkRepositoryUpgrade(b *testing.B) {
	w := newWorkbench(b)
	root := largeRepository(b, w.dir)
	check := w.measure(5, checkExit(w, root), w.command(), "check", root)
	c := w.measure(5, 0, w.command(), "upgrade", root)
	reportFigures(b, map[string]float64{
		"ms": c.ms, "MiB": c.mib, "times-check": c.ms / check.ms, "times-check-cpu": c.cpuMs / check.cpuMs,
	})
}

// BenchmarkRepositoryBesideHelm compares `check` of a whole repository with
// `helm template` on all its charts, two at a time. CAPIFLAGS_REPOSITORY names
// a checkout to use in place of the made-up repository.
func BenchmarkRepositoryBesideHelm(b *testing.B) {
	if _, err := exec.LookPath("helm"); err != nil {
		b.Skip("there is no helm on the PATH")
	}
	w := newWorkbench(b)
	root := largeRepository(b, w.dir)
	c := w.measure(5, checkExit(w, root), w.command(), "check", root)

	var helm errgroup.Group
	helm.SetLimit(2)
	began := time.Now()
	succeed(b, filepath.WalkDir(root, func(path string, _ os.DirEntry, err error) error {
		if filepath.Base(path) == "Chart.yaml" {
			helm.Go(exec.Command("helm", "template", filepath.Dir(path)).Run)
		}
		return err
	}))
	// Many charts of a real checkout fail because their dependencies are missing.
	if err := helm.Wait(); os.Getenv("CAPIFLAGS_REPOSITORY") == "" {
		succeed(b, err)
	}
	helmMs := float64(time.Since(began).Milliseconds())
	reportFigures(b, map[string]float64{
		"ms": c.ms, "cpu-ms": c.cpuMs, "MiB": c.mib, "helm-ms": helmMs, "times-faster": helmMs / c.ms,
	})
}
