// Package upstream stands in for what a repository fetches from a provider's
// own: a release's components, or its kustomize folder at a tag.
package upstream

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/mod/semver"
	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

var (
	releaseURL = regexp.MustCompile(`([\w.-]+/[\w.-]+)/releases/(?:download/)?([^/]+)/(?:download/)?([\w.-]+)\.ya?ml$`)
	gitURL     = regexp.MustCompile(`\.\w+[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/+(?:(.*)/)?config/default/?\?(?:.*&)?(?:ref|version)=([^&]+)`)
	// hint matches the URLs that are worth a note when they are not known.
	hint = regexp.MustCompile(`(?:core|bootstrap|control-?plane|infrastructure|ipam|addon|extensions?)-components|` +
		`/cluster-api[\w.-]*/+(?:.*/)?config/(?:default|manager)\b`)
)

// Releases knows the providers' repositories.
type Releases struct {
	registry     *providerflags.Registry
	byRepository func() map[string][]string
}

// New returns the releases of a registry.
func New(registry *providerflags.Registry) *Releases {
	return &Releases{registry, sync.OnceValue(func() map[string][]string {
		providers := map[string][]string{}
		for _, provider := range registry.Providers() {
			repository := strings.ToLower(registry.Repository(provider))
			providers[repository] = append(providers[repository], provider)
		}
		return providers
	})}
}

// Resolve returns the placeholders for a URL. Those of other software give nothing.
func (r *Releases) Resolve(url string, at manifest.Document) manifest.Output {
	var out manifest.Output
	var repository, version string
	var providers []string
	if match := releaseURL.FindStringSubmatch(url); match != nil {
		if repository, version = match[1], match[2]; strings.Contains(match[3], "components") {
			providers = inAsset(r.byRepository()[strings.ToLower(repository)], match[3])
		}
	} else if match := gitURL.FindStringSubmatch(url); match != nil {
		repository, version = match[1], match[3]
		providers = r.inFolder(r.byRepository()[strings.ToLower(repository)], cmp.Or(match[2], "."))
	}
	switch path.Base(repository) {
	case manifest.OperatorName:
		pinned, _ := operator.ParseVersion(version)
		return manifest.Output{Objects: []manifest.Object{manifest.Installs(manifest.OperatorName, string(pinned), at)}}
	case manifest.OwnName:
		return manifest.Output{Objects: []manifest.Object{manifest.Installs(manifest.OwnName, "", at)}}
	}
	for _, provider := range providers {
		if shipped := r.manifest(provider, version); shipped != nil {
			out.Objects = append(out.Objects, placeholder(shipped, version, at))
		}
	}
	if len(out.Objects) == 0 && (len(providers) > 0 || hint.MatchString(url)) {
		out.Findings = append(out.Findings, manifest.Missing(at,
			"%s is not fetched and names no known release, so it is not checked", text.Clip(strings.TrimPrefix(url, "https://"), 200)))
	}
	return out
}

// inAsset returns those of a repository's providers that one of its files holds.
// Such a file is named after their type, as in bootstrap-components.
func inAsset(providers []string, asset string) []string {
	if len(providers) < 2 {
		return providers
	}
	word, _, _ := strings.Cut(strings.ReplaceAll(asset, "-", ""), "components")
	typed := func(provider, word string) bool {
		return strings.HasPrefix(strings.ReplaceAll(provider, "-", ""), word)
	}
	return slices.DeleteFunc(slices.Clone(providers), func(provider string) bool {
		switch {
		case word == "core":
			return typed(provider, "bootstrap") || typed(provider, "controlplane") || typed(provider, "infrastructure")
		case slices.Contains(providers, strings.TrimSuffix(asset, "-components")):
			// A file with the core provider's name bundles all but the infrastructure for tests.
			return typed(provider, "infrastructure")
		default:
			return !typed(provider, word)
		}
	})
}

// inFolder returns those of a repository's providers that are built in a folder.
func (r *Releases) inFolder(providers []string, folder string) []string {
	return slices.DeleteFunc(slices.Clone(providers), func(provider string) bool {
		programs, _ := r.registry.Program(provider)
		return len(providers) > 1 && !slices.ContainsFunc(programs, func(program string) bool {
			return program == folder || folder != "." && strings.HasPrefix(program, folder+"/")
		})
	})
}

// manifest returns the manifest of a release, or else of the nearest known one.
func (r *Releases) manifest(provider, version string) *providerflags.Manifest {
	version, isVersion := imageref.Version(version)
	var nearest *providerflags.Manifest
	for _, known := range slices.Backward(r.registry.Versions(provider)) {
		if release, err := r.registry.Release(provider, known); isVersion && err == nil {
			if nearest = cmp.Or(release.Manifest(), nearest); nearest != nil && semver.Compare(known, version) <= 0 {
				break
			}
		}
	}
	return nearest
}

// placeholder returns a shipped manifest as a Deployment, at a version.
func placeholder(shipped *providerflags.Manifest, version string, at manifest.Document) manifest.Object {
	w := shipped.Manager.Workload
	containers := yamledit.Append(nil)
	for i, c := range w.Containers {
		if i == shipped.Manager.Container {
			repository, _ := imageref.Split(c.Image)
			c.Image = repository + ":" + version
		}
		containers = yamledit.Append(containers, container(c))
	}
	d := manifest.Document{Node: yamledit.Set(nil, containers, workload.ContainersPath()...)}.
		WithText("apps/v1", "apiVersion").WithText("Deployment", "kind").
		WithText(w.Name, "metadata", "name").WithText(shipped.Namespace, "metadata", "namespace").
		WithText(w.Label, "metadata", "labels", providerflags.ProviderLabel).
		// Kubebuilder gives every manager this label, and patches select by it.
		WithText("controller-manager", "metadata", "labels", "control-plane").
		WithText(version, "metadata", "annotations", manifest.PlaceholderAnnotation)
	return manifest.NewObject(manifest.At(d.Node, at.Position()))
}

func container(c providerflags.Container) *yaml.Node {
	node := yamledit.Set(yamledit.Set(nil, yamledit.String(c.Name), "name"), yamledit.String(c.Image), "image")
	node = yamledit.Set(yamledit.Set(node, yamledit.Strings(nil, c.Command), "command"), yamledit.Strings(nil, c.Args), "args")
	ports := yamledit.Append(nil)
	for _, port := range c.Ports {
		ports = yamledit.Append(ports, yamledit.Set(nil, yamledit.Int(int(port)), "containerPort"))
	}
	for i, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"}[:min(3, len(c.ProbePorts))] {
		node = yamledit.Set(node, yamledit.String(strconv.Itoa(int(c.ProbePorts[i]))), probe, "httpGet", "port")
	}
	return yamledit.Set(node, ports, "ports")
}
