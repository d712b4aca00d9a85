package sources

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// chartPrefix starts the name of each chart that holds a provider.
const chartPrefix = "cluster-api-provider-"

// ManagementKind is the kind that lists the providers of k0rdent.
const ManagementKind = "Management"

// managementName is the only name that k0rdent allows a Management to have.
const managementName = "kcm"

// passedKeys are the values that a provider's chart copies to the spec of its resource.
var passedKeys = []string{"manager", "deployment", "patches"}

// k0rdent reads a Management, or a Region, which installs providers in another cluster from the Management's Release.
func k0rdent(o manifest.Object, env Env) Request {
	request := Request{Objects: []manifest.Object{manifest.Installs(manifest.OperatorName, "", o.Document)}}
	allow := func(mapping manifest.Document, fields ...string) {
		request.Findings = append(request.Findings, manifest.Unmodelled(mapping, fields...)...)
	}
	allow(o.Get("spec"), "release", "core", "providers", "cleanup", "kubeConfig", "clusterDeployment")
	allow(o.Get("spec", "core"), "capi", "kcm")
	management, _ := env.Find(ManagementKind, "", managementName)
	releaseName := cmp.Or(o.Text("spec", "release"), management.Text("spec", "release"))
	var missing []string // These name the Release or the ProviderTemplates that lead to no chart in the repository.
	install := func(entry manifest.Document, defaultTemplate string, resources []resource) {
		if len(resources) > 0 {
			allow(entry, "name", "template", "config")
		}
		name := cmp.Or(entry.Text("template"), defaultTemplate)
		template, found := env.Find("ProviderTemplate", "", name)
		chart := template.Get("spec", "helm", "chartSpec")
		s := manifest.Source{
			At: entry, Chart: chart.Text("chart"), Version: chart.Text("version"),
			Values: []manifest.Document{entry.Get("config")}, FromSecret: o.FromSecret,
		}
		if s.Dir = env.Charts()[s.Chart+"@"+strings.ToLower(s.Version)]; found && s.Dir != "" {
			request.Charts = append(request.Charts, s)
			return
		}
		if name = cmp.Or(name, releaseName); name != "" && len(resources) > 0 && !slices.Contains(missing, name) {
			missing = append(missing, name)
		}
		if config := entry.Get("config"); len(resources) == 0 &&
			(hasManagerSettings(config) || HoldsProviderValues(env.Registry, config)) {
			request.Findings = append(request.Findings, uncheckedValues(config, entry.Text("name")))
		}
		// The keys that these charts share hold a Secret's variables, a proxy and a registry.
		keys := []string{"config", "configSecret", "proxy", "global"}
		for _, r := range resources {
			request.Objects = append(request.Objects, r.model(entry)...)
			if r.key == "" {
				keys = append(keys, passedKeys...)
			} else {
				keys = append(keys, r.key)
				allow(entry.Get("config", r.key), passedKeys...)
			}
		}
		if len(resources) > 0 {
			allow(entry.Get("config"), keys...)
		}
	}
	if config := o.Get("spec", "core", "kcm", "config"); HoldsProviderValues(env.Registry, config) {
		request.Findings = append(request.Findings, uncheckedValues(config, managementName))
	}
	release, _ := env.Find("Release", "", releaseName)
	core := o.Get("spec", "core", "capi")
	if !core.Exists() {
		core = manifest.Assemble(nil, o.Get("spec"))
	}
	install(core, release.Text("spec", "capi", "template"), []resource{{"CoreProvider", catalog.CoreProvider, ""}})
	templates := map[string]string{}
	for _, released := range release.Items("spec", "providers") {
		templates[released.Text("name")] = released.Text("template")
	}
	for _, entry := range o.Items("spec", "providers") {
		install(entry, templates[entry.Text("name")], resourcesOf(env.Registry.Providers(), entry.Text("name")))
	}
	if len(missing) > 0 {
		request.Findings = append(request.Findings, unknownVersions(o.Get("spec"), missing))
	}
	return request
}

// unknownVersions returns the note for a Release or ProviderTemplates that lead to no chart in the repository.
func unknownVersions(at manifest.Document, names []string) manifest.Finding {
	for i, name := range names {
		names[i] = text.Name(name)
	}
	f := manifest.Missing(at, "the charts of %s are not in the repository, so the newest releases are checked; "+
		"to check the installed versions, run `capiflags status`", strings.Join(names, ", "))
	f.Severity, f.Incomplete = translate.Note, false
	return f
}

// resource is a provider resource that a chart renders. Its values are under key, or at the top if key is empty.
type resource struct{ kind, name, key string }

// resourcesOf infers from the names of the known providers which resources a chart renders.
func resourcesOf(providers []string, chart string) []resource {
	name, isProvider := strings.CutPrefix(chart, chartPrefix)
	var found []resource
	for _, t := range []struct{ prefix, kind, key string }{
		{"infrastructure-", "InfrastructureProvider", "infrastructure"},
		{"bootstrap-", "BootstrapProvider", "bootstrap"},
		{"control-plane-", "ControlPlaneProvider", "controlPlane"},
		{"ipam-", "IPAMProvider", "ipam"},
	} {
		// A chart is named after the provider, the end of its name, or its type.
		fits := func(provider string) bool {
			return strings.HasPrefix(provider, t.prefix) && (strings.HasSuffix(provider, "-"+name) || name == t.key)
		}
		if i := slices.IndexFunc(providers, fits); i >= 0 {
			found = append(found, resource{t.kind, strings.TrimPrefix(providers[i], t.prefix), t.key})
		}
	}
	switch {
	case len(found) == 1:
		found[0].key = ""
	case len(found) == 0 && isProvider:
		return []resource{{"InfrastructureProvider", name, ""}}
	}
	return found
}

// model returns the resource and its Secret, as the chart would render them from an entry of a Management.
func (r resource) model(entry manifest.Document) []manifest.Object {
	config, values := entry.Get("config"), entry.Get("config")
	if r.key != "" {
		values = values.Get(r.key)
	}
	secret := cmp.Or(config.Text("configSecret", "name"), r.name+"-variables")
	objects := []manifest.Object{manifest.NewObject(manifest.Assemble(nil, entry).
		WithText(operator.Group+"/"+operator.APIVersion, "apiVersion").WithText(r.kind, "kind").
		WithText(r.name, "metadata", "name").With(values.Pick(passedKeys...), "spec").
		WithText(secret, "spec", "configSecret", "name"))}
	if config.Bool("configSecret", "create") {
		objects = append(objects, manifest.NewObject(manifest.Assemble(nil, entry).WithText("v1", "apiVersion").
			WithText("Secret", "kind").WithText(secret, "metadata", "name").With(config.Get("config"), "stringData")))
	}
	return objects
}
