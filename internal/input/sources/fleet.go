package sources

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// fleetOptions are the fields that a bundle and each of its targets may have.
var fleetOptions = []string{
	"helm", "kustomize", "namespace", "defaultNamespace", "name", "serviceAccount", "createNamespace",
	"forceSyncGeneration", "diff", "ignore", "correctDrift", "keepResources", "deleteNamespace", "deleteCRDResources",
	"namespaceLabels", "namespaceAnnotations", "downstreamResources", "allowedTargetNamespaceSelector",
}

// fleetTemplate matches what Fleet replaces in values with the facts of each cluster.
var fleetTemplate = regexp.MustCompile(`\$\{|global\.fleet\.clusterLabels\.`)

// fleet reads Fleet's fleet.yaml.
func fleet(file manifest.Object, env Env) Request {
	request := fleetBundle(file.Document, "targetCustomizations", env)
	ignored := fleetIgnored(env)
	if len(ignored) > 0 && len(request.Sources) == 0 {
		request.Sources = append(request.Sources, fleetSource(file.Document, manifest.Document{}, env))
	}
	for i, s := range request.Sources {
		isInBuild := func(path string) bool { return s.Dir != "" && tree.Within(path, s.Dir) }
		isBuilt := s.Chart != "" || len(env.Paths(env.Dir, "kustomization.y*ml")) > 0
		if !isBuilt {
			request.Sources[i].LeavesOut = func(path string) bool { return slices.Contains(ignored, path) }
		} else if slices.ContainsFunc(ignored, isInBuild) {
			finding := manifest.Incomplete(translate.CodeNotModelled, s.At.Position(),
				"%s leaves out manifests of a chart or a kustomization, which is not modelled; "+
					manifest.CheckRendered, fleetIgnoreFile)
			request.Sources[i].Findings = append(request.Sources[i].Findings, finding)
		}
	}
	return request
}

const fleetIgnoreFile = ".fleetignore"

// fleetIgnored returns the manifests that Fleet leaves out of a bundle. Unlike in .gitignore, a pattern is matched
// only against base names, at any depth, and NAME/* stands for the folder NAME.
func fleetIgnored(env Env) (ignored []string) {
	var visit func(dir string, patterns []string, isIgnored bool)
	visit = func(dir string, patterns []string, isIgnored bool) {
		for _, file := range env.Paths(dir, fleetIgnoreFile) {
			content, _ := env.Read(file) // With an unreadable file, everything is checked.
			content, _ = stream.Decode(file, content)
			for line := range strings.Lines(string(content)) {
				patterns = append(slices.Clip(patterns), strings.TrimSuffix(strings.TrimSpace(line), "/*"))
			}
		}
		for _, entry := range env.Paths(dir, "*") {
			leftOut := isIgnored || slices.ContainsFunc(patterns, func(pattern string) bool {
				matches, _ := path.Match(pattern, filepath.Base(entry)) // A malformed pattern matches nothing.
				return matches
			})
			switch {
			case filepath.Dir(entry) != dir: // A link could form a loop.
			case env.IsDir(entry):
				visit(entry, patterns, leftOut)
			case leftOut && tree.IsManifest(entry):
				ignored = append(ignored, entry)
			}
		}
	}
	visit(env.Dir, nil, false)
	return ignored
}

// fleetHelmOp reads a HelmOp, which has the fields of fleet.yaml but no folder.
func fleetHelmOp(o manifest.Object, env Env) Request {
	return fleetBundle(o.Get("spec"), "targets", env)
}

// fleetBundle returns a source for each target, and a source for the clusters that no target selects.
func fleetBundle(bundle manifest.Document, targets string, env Env) (request Request) {
	unmodelled := manifest.Unmodelled(bundle, slices.Concat(fleetOptions, []string{
		targets, "labels", "paused", "rolloutStrategy", "dependsOn", "targetRestrictions", "imageScans",
		"helmSecretName", "insecureSkipTLSVerify", "pollingInterval",
	})...)
	add := func(target manifest.Document) {
		s := fleetSource(bundle, target, env)
		s.Findings = slices.Concat(s.Findings, unmodelled, manifest.Unmodelled(target, slices.Concat(fleetOptions,
			[]string{"clusterName", "clusterSelector", "clusterGroup", "clusterGroupSelector", "doNotDeploy"})...))
		// The files of a plain folder are checked without a source.
		if s.Chart != "" || len(s.Findings) > 0 {
			request.Sources = append(request.Sources, s)
		}
	}
	// A fleet.yaml is also deployed to the other clusters of its GitRepo, but a HelmOp only to its targets.
	hasOthers := targets != "targets" || len(bundle.Items(targets)) == 0
	for _, target := range bundle.Items(targets) {
		if !target.Bool("doNotDeploy") {
			add(target)
		}
		selector := target.Get("clusterSelector")
		others := target.Pick("clusterName", "clusterGroup", "clusterGroupSelector")
		if selector.Exists() && isEmpty(selector.Node) && !others.Exists() {
			return request // The first target that matches wins, and this one matches every cluster.
		}
	}
	if hasOthers {
		add(manifest.Document{})
	}
	return request
}

func fleetSource(bundle, target manifest.Document, env Env) manifest.Source {
	options := manifest.Merge(bundle, target)
	helm, kustomize := options.Get("helm"), options.Get("kustomize")
	chart := cmp.Or(helm.Text("chart"), helm.Text("repo"))
	s := manifest.Source{
		At: bundle, Variant: target.Text("name"),
		Chart: manifest.ChartName(chart), Version: manifest.ChartVersion(chart, helm.Text("version")),
		Name: helm.Text("releaseName"), Namespace: cmp.Or(options.Text("namespace"), options.Text("defaultNamespace")),
	}
	if bundle.Get("helm").Exists() {
		s.At = bundle.Get("helm")
	}
	if helm.Text("repo") == "" {
		s.Dir = env.chartDir(env.Dir, cmp.Or(chart, "."))
	}
	folder := cmp.Or(kustomize.Text("dir"), ".")
	switch {
	case chart != "" || s.Dir != "":
		// Fleet passes a chart's output through the folder's kustomization.
		s.Chart = cmp.Or(s.Chart, path.Base(s.Dir))
		for _, file := range env.Paths(env.Dir, folder+"/kustomization.yaml") {
			kustomization, _ := env.Document(file) // Building the kustomization reports the error.
			s.Findings = append(s.Findings, manifest.Unmodelled(kustomization, "apiVersion", "kind", "resources")...)
		}
	case kustomize.Exists():
		s.Chart, s.Dir = folder, cmp.Or(env.Paths(env.Dir, folder)...)
	default:
		s.Dir, s.Recurse = env.Dir, true
	}
	s.Findings = slices.Concat(s.Findings, manifest.Unmodelled(kustomize, "dir"), manifest.Unmodelled(helm,
		"chart", "repo", "version", "releaseName", "values", "valuesFiles", "disablePreProcess", "timeoutSeconds",
		"force", "takeOwnership", "maxHistory", "waitForJobs", "atomic", "disableDNS", "skipSchemaValidation",
		"disableDependencyUpdate"))
	for _, layer := range []manifest.Document{bundle.Get("helm"), target.Get("helm")} {
		s.Values = append(s.Values, layer.Get("values"))
		for _, entry := range layer.Items("valuesFiles") {
			s.RequireValuesFile(env, env.Dir, entry.Text(), entry)
		}
	}
	for _, values := range s.Values {
		if values.Exists() && !helm.Bool("disablePreProcess") && fleetTemplate.Match(yamledit.JSON(values.Node)) {
			s.Findings = append(s.Findings, notRendered(values))
		}
	}
	return s
}
