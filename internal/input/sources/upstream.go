package sources

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/semver"
	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
)

var (
	releaseURL = regexp.MustCompile(`([\w.-]+/[\w.-]+)/releases/(?:download/)?([^/]+)/(?:download/)?([\w.-]+)\.ya?ml$`)
	gitURL     = regexp.MustCompile(`\.\w+[/:]([\w.-]+/[\w.-]+?)(?:\.git)?/+(?:(.*)/)?config/default/?` +
		`\?(?:.*&)?(?:ref|version)=([^&]+)`)
	// ownFolder matches the folders of capiflags' own repository that install the manager, at any revision.
	ownFolder = regexp.MustCompile(`/` + manifest.OwnName +
		`(?:\.git)?/+config/(?:chart|default|manager|self-signed)/?(?:\?|$)`)
	// providerURL matches the URLs that are worth a note when they are not known.
	providerURL = regexp.MustCompile(
		`(?:core|bootstrap|control-?plane|infrastructure|ipam|addon|extensions?)-components|` +
			`/cluster-api[\w.-]*/+(?:.*/)?config/(?:default|manager)\b`)
)

// models replace the charts whose output is known even when the chart is not in the repository.
var models = map[string]func(manifest.Source) manifest.Output{
	manifest.OperatorName: RenderOperator,
	turtlesChart:          renderTurtles,
	turtlesProvidersChart: renderTurtlesProviders,
	manifest.OwnName: func(s manifest.Source) manifest.Output {
		return installs(manifest.OwnName, "", s.At)
	},
}

// IsModelled reports whether [Model] knows the chart with this name.
func IsModelled(chart string) bool { return models[chart] != nil }

// Model returns the objects of a source that is not in the repository. The output is empty for other software.
func Model(registry *translate.Registry, s manifest.Source) manifest.Output {
	var hasDigest bool
	s.Version, hasDigest = cutDigest(s.Version)
	out := model(registry, s)
	// No verdict depends on the version of capiflags' own chart.
	if hasDigest && len(out.Objects) > 0 && s.Chart != manifest.OwnName {
		out.Findings = append(out.Findings, manifest.Incomplete(translate.CodeNotModelled, s.At.Position(),
			"a digest selects this release, so %s is only assumed; pin a version without a digest, "+
				"or accept this warning if they are the same", cmp.Or(text.Clip(s.Version, 60), "the newest")))
	}
	return out
}

// digestSuffix matches the digest that ends a version or, as in Argo CD's targetRevision, stands for a version.
var digestSuffix = regexp.MustCompile(`(?:@|^sha\d+:).*`)

func cutDigest(version string) (tag string, hasDigest bool) {
	tag = digestSuffix.ReplaceAllString(version, "")
	return tag, tag != version
}

func model(registry *translate.Registry, s manifest.Source) manifest.Output {
	if render := models[s.Chart]; render != nil {
		return render(s)
	}
	out := resolveURL(registry, s.Remote, s.At)
	if len(out.Objects)+len(out.Findings) == 0 && strings.HasPrefix(s.Chart, chartPrefix) {
		out.Findings = append(out.Findings,
			manifest.Missing(s.At, "the chart %s is not in the repository, so it is not checked; "+
				manifest.CheckRendered, text.Name(s.Chart)))
	} else {
		out.Findings = append(out.Findings, renamedChart(registry, s)...)
	}
	return out
}

func installs(program string, version operator.Version, at manifest.Document) manifest.Output {
	return manifest.Output{Objects: []manifest.Object{manifest.Installs(program, string(version), at)}}
}

// resolveURL returns placeholders for the providers at a URL. The output is empty for other software.
func resolveURL(registry *translate.Registry, url string, at manifest.Document) (out manifest.Output) {
	if ownFolder.MatchString(url) {
		return installs(manifest.OwnName, "", at)
	}
	var repository, version string
	var providers []string
	if match := releaseURL.FindStringSubmatch(url); match != nil {
		if repository, version = match[1], match[2]; strings.Contains(match[3], "components") {
			providers = inAsset(inRepository(registry, repository), match[3])
		}
	} else if match := gitURL.FindStringSubmatch(url); match != nil {
		repository, version = match[1], match[3]
		providers = inFolder(registry, inRepository(registry, repository), cmp.Or(match[2], "."))
	}
	if path.Base(repository) == manifest.OperatorName {
		pinned, _ := operator.ParseVersion(version)
		return installs(manifest.OperatorName, pinned, at)
	}
	for _, provider := range providers {
		if shipped := nearestManifest(registry, provider, version); shipped != nil {
			out.Objects = append(out.Objects, placeholderDeployment(shipped, version, at))
		}
	}
	if len(out.Objects) == 0 && (len(providers) > 0 || providerURL.MatchString(url)) {
		out.Findings = append(out.Findings, manifest.Missing(at,
			"%s is not fetched and names no known release, so it is not checked; "+
				"use a release's URL, or copy it into the repository",
			strings.TrimPrefix(text.Clip(url, 200), "https://")))
	}
	return out
}

func inRepository(registry *translate.Registry, repository string) []string {
	return slices.DeleteFunc(slices.Clone(registry.Providers()), func(provider string) bool {
		return !strings.EqualFold(registry.Repository(provider), repository)
	})
}

// inAsset returns the providers of a repository that a release asset holds.
// An asset is named after the type of its provider, as in bootstrap-components.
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

// inFolder returns the providers of a repository that are built in a folder.
func inFolder(registry *translate.Registry, providers []string, folder string) []string {
	return slices.DeleteFunc(slices.Clone(providers), func(provider string) bool {
		programs, _ := registry.Program(provider)
		return len(providers) > 1 && !slices.ContainsFunc(programs, func(program string) bool {
			return program == folder || folder != "." && strings.HasPrefix(program, folder+"/")
		})
	})
}

// nearestManifest returns the manifest of a release, or else of the nearest known release.
func nearestManifest(registry *translate.Registry, provider, version string) *translate.Manifest {
	version, isVersion := imageref.Version(version)
	var nearest *translate.Manifest
	for _, known := range slices.Backward(registry.Versions(provider)) {
		if release, err := registry.Release(provider, known); isVersion && err == nil {
			nearest = cmp.Or(release.Manifest(), nearest)
			if nearest != nil && semver.Compare(known, version) <= 0 {
				break
			}
		}
	}
	return nearest
}

// placeholderDeployment returns a shipped manifest as a Deployment, at a version.
func placeholderDeployment(shipped *translate.Manifest, version string, at manifest.Document) manifest.Object {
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
		WithText(w.Label, "metadata", "labels", translate.ProviderLabel).
		// Kubebuilder gives every manager this label, and patches select by it.
		WithText("controller-manager", "metadata", "labels", "control-plane").
		WithText(version, "metadata", "annotations", manifest.PlaceholderAnnotation)
	return manifest.NewObject(manifest.At(d.Node, at.Position()))
}

func container(c translate.Container) *yaml.Node {
	node := yamledit.Set(yamledit.Set(nil, yamledit.String(c.Name), "name"), yamledit.String(c.Image), "image")
	node = yamledit.Set(node, yamledit.Strings(nil, c.Command), "command")
	node = yamledit.Set(node, yamledit.Strings(nil, c.Args), "args")
	ports := yamledit.Append(nil)
	for _, port := range c.Ports {
		ports = yamledit.Append(ports, yamledit.Set(nil, yamledit.Int(int(port)), "containerPort"))
	}
	for i, probe := range []string{"livenessProbe", "readinessProbe", "startupProbe"}[:min(3, len(c.ProbePorts))] {
		node = yamledit.Set(node, yamledit.String(strconv.Itoa(int(c.ProbePorts[i]))), probe, "httpGet", "port")
	}
	return yamledit.Set(node, ports, "ports")
}
