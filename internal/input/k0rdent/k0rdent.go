// Package k0rdent reads the providers that a k0rdent Management installs.
package k0rdent

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/providerflags"
)

// Kinds are the kinds that install providers, and Referenced those that they refer to.
var (
	Kinds      = []string{"Management"}
	Referenced = []string{"Release", "ProviderTemplate"}
)

// chartPrefix starts the name of each chart that holds a provider.
const chartPrefix = "cluster-api-provider-"

// Handles reports whether an object is a Management.
func Handles(o manifest.Object) bool { return o.Is("k0rdent.mirantis.com", "Management") }

// Installer turns a Management into resources of the operator.
type Installer struct {
	Registry   *providerflags.Registry
	Repository manifest.Repository
	// Render renders a chart if it is in the repository at this version.
	Render func(manifest.Source) (manifest.Output, bool)
}

// Install returns what a Management installs.
func (in Installer) Install(o manifest.Object) manifest.Output {
	out := manifest.Output{Objects: []manifest.Object{manifest.Installs(manifest.OperatorName, "", o.Document)}}
	release, _ := in.Repository.Find("Release", "", o.Text("spec", "release"))
	core := o.Get("spec", "core", "capi")
	if !core.Exists() {
		core = manifest.Assemble(nil, o.Get("spec"))
	}
	out.Add(in.install(core, release.Text("spec", "capi", "template"), []resource{{"CoreProvider", operator.CoreName, ""}}))
	for _, entry := range o.Items("spec", "providers") {
		template := ""
		for _, released := range release.Items("spec", "providers") {
			if released.Text("name") == entry.Text("name") {
				template = released.Text("template")
			}
		}
		out.Add(in.install(entry, template, in.resources(entry.Text("name"))))
	}
	return out
}

// resource is one that a chart renders, from the values under a key or at the top.
type resource struct{ kind, name, key string }

// resources returns those that a chart of this name renders, going by the catalog.
func (in Installer) resources(chart string) []resource {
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
		if i := slices.IndexFunc(in.Registry.Providers(), fits); i >= 0 {
			found = append(found, resource{t.kind, strings.TrimPrefix(in.Registry.Providers()[i], t.prefix), t.key})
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

func (in Installer) install(entry manifest.Document, template string, resources []resource) manifest.Output {
	config := entry.Get("config")
	if found, ok := in.Repository.Find("ProviderTemplate", "", cmp.Or(entry.Text("template"), template)); ok {
		chart := found.Get("spec", "helm", "chartSpec")
		if out, ok := in.Render(manifest.Source{At: entry, Chart: chart.Text("chart"), Version: chart.Text("version"), Values: []manifest.Document{config}}); ok {
			return out
		}
	}
	var out manifest.Output
	for _, r := range resources {
		values := config
		if r.key != "" {
			values = config.Get(r.key)
		}
		d := manifest.Assemble(nil, entry).WithText(operator.Group+"/"+operator.APIVersion, "apiVersion").WithText(r.kind, "kind").
			WithText(r.name, "metadata", "name").With(values.Pick("manager", "deployment", "patches"), "spec")
		// The chart writes its variables into a Secret, which others may add to.
		out.Objects = append(out.Objects, manifest.NewObject(d.WithText(r.name+"-variables", "spec", "configSecret", "name")))
	}
	return out
}
