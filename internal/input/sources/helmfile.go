package sources

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// helmfileOptions say how Helm is run, in a release or in helmDefaults. None changes what a chart renders.
var helmfileOptions = []string{
	"kubeContext", "verify", "keyring", "enableDNS", "devel", "wait", "waitRetries", "waitForJobs", "timeout",
	"recreatePods", "force", "atomic", "rollbackOnFailure", "cleanupOnFail", "forceConflicts", "historyMax",
	"createNamespace", "skipCRDs", "skipDeps", "skipRefresh", "skipSchemaValidation", "cascade", "diffArgs",
	"suppressDiff", "suppressOutputLineRegex", "disableAutoDetectedKubeVersionForDiff", "disableValidation",
	"disableValidationOnInstall", "disableOpenAPIValidation", "insecureSkipTLSVerify", "plainHttp", "deleteWait",
	"deleteTimeout", "syncReleaseLabels", "takeOwnership", "serverSide", "updateStrategy",
}

// helmfile reads the releases of a helmfile that is plain YAML.
func helmfile(file manifest.Object, env Env) (request Request) {
	// Environments and state values reach a release only through templates, which are reported.
	unmodelled := slices.Concat(
		manifest.Unmodelled(file.Document, "releases", "repositories", "helmDefaults", "templates", "environments",
			"values", "helmfiles", "commonLabels", "namespace", "kubeContext", "apiVersions", "helmBinary",
			"kustomizeBinary", "missingFileHandler", "missingFileHandlerConfig", "lockFilePath"),
		manifest.Unmodelled(file.Get("helmDefaults"), helmfileOptions...))
	for _, release := range file.Items("releases") {
		if release.Text("installed") != "false" {
			s := helmfileRelease(file.Document, release, env)
			s.Findings = append(s.Findings, unmodelled...)
			request.Sources = append(request.Sources, s)
		}
	}
	return request
}

func helmfileRelease(file, release manifest.Document, env Env) manifest.Source {
	// Inheritance is reported. It is followed only to tell whether the release concerns a provider.
	chart := release.Text("chart")
	for _, parent := range slices.Concat(release.Items("inherit"), file.Items("defaultInherit")) {
		chart = cmp.Or(chart, file.Text("templates", cmp.Or(parent.Text("template"), parent.Text()), "chart"))
	}
	s := manifest.Source{
		At: release, Chart: manifest.ChartName(chart), Version: manifest.ChartVersion(chart, release.Text("version")),
		Name: release.Text("name"), Namespace: cmp.Or(file.Text("namespace"), release.Text("namespace")),
	}
	if chart != "" { // A folder of manifests or a kustomization also serves as a chart.
		s.Dir = cmp.Or(env.Paths(env.Dir, chart)...)
	}
	s.Findings = manifest.Unmodelled(release, slices.Concat(helmfileOptions, []string{
		"chart", "version", "name", "namespace", "values", "set", "setString", "apiVersions", "installed", "condition",
		"needs", "labels", "description", "missingFileHandler", "missingFileHandlerConfig", "unitTests",
	})...)
	if rendered := release.Pick("chart", "version", "values", "set", "setString"); rendered.Exists() &&
		strings.Contains(string(yamledit.JSON(rendered.Node)), "{{") {
		s.Findings = append(s.Findings, notRendered(release))
	}
	s.AddAPIVersions(file)
	s.AddAPIVersions(release)
	for _, values := range release.Items("values") {
		switch name := values.Text(); {
		case name == "":
			s.Values = append(s.Values, values)
		case strings.Contains(name, "{{"):
		case filepath.Ext(name) == ".gotmpl":
			s.Findings = append(s.Findings, manifest.Missing(values,
				"this template is not rendered, so its settings are not checked; "+
					manifest.CheckRendered))
		default:
			s.RequireValuesFile(env, env.Dir, name, values)
		}
	}
	setAll := func(list string, set func(string, manifest.Document)) {
		for _, entry := range release.Items(list) {
			s.Findings = append(s.Findings, manifest.Unmodelled(entry, "name", "value", "values")...)
			set(entry.Text("name"), entry.Get("values"))
			set(entry.Text("name"), entry.Get("value"))
		}
	}
	setAll("set", s.SetValue)
	setAll("setString", s.SetString)
	return s
}
