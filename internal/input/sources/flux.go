package sources

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// bootstrapName is the name that `flux bootstrap` gives the source of the repository that holds Flux's configuration.
const bootstrapName = "flux-system"

// The allowlists hold the fields that are applied, and then those that cannot change a provider.
var (
	fluxCommonFields = []string{
		"targetNamespace", "commonMetadata",
		"dependsOn", "healthCheckExprs", "interval", "kubeConfig", "serviceAccountName", "suspend", "timeout",
	}
	fluxOverlayFields = []string{
		"patches", "patchesStrategicMerge", "patchesJson6902", "images", "components", "namePrefix", "nameSuffix",
	}
	fluxKustomizationFields = slices.Concat(fluxCommonFields, fluxOverlayFields, []string{
		"path", "sourceRef", "postBuild", "ignoreMissingComponents",
		"buildMetadata", "decryption", "deletionPolicy", "force", "healthChecks", "ignore", "prune", "retryInterval",
		"validation", "wait",
	})
	fluxSourceFields = []string{
		"url", "ref", "ignore",
		"accessFrom", "certSecretRef", "gitImplementation", "insecure", "interval", "layerSelector", "provider",
		"proxySecretRef", "recurseSubmodules", "secretRef", "serviceAccountName", "suspend", "timeout", "verify",
	}
)

// IsFluxKustomization reports whether an object is Flux's Kustomization, and not kustomize's own.
func IsFluxKustomization(o manifest.Object) bool {
	return o.Is("kustomize.toolkit.fluxcd.io", "Kustomization")
}

// follow resolves a reference, which stays in the object's namespace unless it names another.
func (e Env) follow(o manifest.Object, reference manifest.Document) (manifest.Object, bool) {
	return e.Find(reference.Text("kind"), cmp.Or(reference.Text("namespace"), o.Namespace()), reference.Text("name"))
}

// isAbsent reports whether an optional reference that [Env.follow] could not resolve names nothing in the repository.
func (e Env) isAbsent(o manifest.Object, reference manifest.Document) bool {
	return reference.Bool("optional") && !e.Declares(reference.Text("kind"), o.Namespace(), reference.Text("name"))
}

// revision returns the version that a GitRepository or an OCIRepository pins.
func revision(source manifest.Object) string {
	ref := source.Get("spec", "ref")
	version := cmp.Or(strings.TrimPrefix(ref.Text("name"), "refs/tags/"), ref.Text("semver"), ref.Text("tag"))
	return manifest.WithDigest(version, ref.Text("digest"))
}

var (
	urlSeparators = regexp.MustCompile(`[/:]+`)
	fluxVariable  = regexp.MustCompile(`\$\{.*?\}`)
)

// repositoryName returns OWNER/NAME, which is the same in a repository's SSH and HTTPS URLs.
func repositoryName(url string) string {
	url = strings.TrimSuffix(strings.TrimRight(strings.ToLower(url), "/"), ".git")
	parts := urlSeparators.Split(url, -1)
	return strings.Join(parts[max(0, len(parts)-2):], "/")
}

// ownership says whether a Flux source is this repository.
type ownership int

const (
	ownSource ownership = iota
	// undeclaredSource is not in the files, as is usual for the source that was made by hand to deploy them.
	undeclaredSource
	uncertainSource
	otherSource
)

// locate sets the revision and the URL of a folder in a Flux source.
func locate(s *manifest.Source, o manifest.Object, reference manifest.Document, folder string, env Env) ownership {
	source, found := env.follow(o, reference)
	s.Version, s.Ignore = revision(source), new(source.Text("spec", "ignore"))
	s.Findings = append(s.Findings, manifest.Unmodelled(source.Get("spec"), fluxSourceFields...)...)
	if reference.Text("name") == bootstrapName {
		return ownSource
	} else if !found {
		return undeclaredSource
	}
	own, knowsOwn := env.Find("GitRepository", "", bootstrapName)
	name := repositoryName(source.Text("spec", "url"))
	if knowsOwn && repositoryName(own.Text("spec", "url")) == name {
		return ownSource
	}
	tag, _ := cutDigest(s.Version)
	s.Remote = strings.TrimSuffix(source.Text("spec", "url"), "/") + "//" + folder + "?ref=" + tag
	ref := source.Get("spec", "ref")
	// An OCI artifact may be made from this repository, whatever its URL is.
	isOther := source.Kind == "GitRepository" && (knowsOwn || len(inRepository(env.Registry, name)) > 0)
	if hasOtherCommit(env.Registry, name, s.Version, ref.Text("commit")) &&
		(isOther || len(env.Paths("", folder)) == 0) {
		s.Findings = append(s.Findings, manifest.Incomplete(translate.CodeNotModelled, ref.Get("commit").Position(),
			"Flux deploys this commit, which is not known to be %s, so only that version is checked; "+
				"remove the commit, or accept this warning if it is the same", text.Name(s.Version)))
	}
	if isOther {
		return otherSource
	}
	return uncertainSource
}

// hasOtherCommit reports whether a source pins both a version and a commit that the catalog does not have for it.
func hasOtherCommit(registry *translate.Registry, repository, version, commit string) bool {
	isRelease := func(provider string) bool {
		release, err := registry.Release(provider, version)
		return err == nil && release.Commit != "" && strings.HasPrefix(commit, release.Commit)
	}
	return version != "" && commit != "" && !slices.ContainsFunc(inRepository(registry, repository), isRelease)
}

// unmodelledMetadata returns a warning for each key of commonMetadata that Cluster API or capiflags reads.
func unmodelledMetadata(spec manifest.Document) (findings []manifest.Finding) {
	for _, metadata := range spec.Entries("commonMetadata") {
		for key := range metadata.Entries() {
			if key == translate.ProviderLabel || strings.HasPrefix(key, manifest.OwnName+".io/") {
				findings = append(findings, manifest.Unmodelled(metadata.Pick(key))...)
			}
		}
	}
	return findings
}

func fluxKustomization(o manifest.Object, env Env) Request {
	spec := o.Get("spec").WithoutRepeatedKeys()
	s := manifest.Source{At: spec, Recurse: true, Variables: fluxVariables(o, spec.Get("postBuild"), env)}
	if spec.Get("path").Exists() {
		s.At = spec.Get("path")
	}
	s.Findings = slices.Concat(manifest.Unmodelled(spec, fluxKustomizationFields...), unmodelledMetadata(spec),
		manifest.Unmodelled(spec.Get("postBuild"), "substitute", "substituteFrom", "substituteStrategy"))
	s.Overlay = spec.Pick(fluxOverlayFields...).With(spec.Get("targetNamespace"), "namespace")
	folder := path.Clean("./" + spec.Text("path"))
	changes := spec.Pick(fluxOverlayFields...).Exists() || s.Variables != nil
	var doubt string
	switch owner := locate(&s, o, spec.Get("sourceRef"), folder, env); {
	case owner == otherSource:
	case fluxVariable.MatchString(folder):
		s.Candidates = env.Paths("", fluxVariable.ReplaceAllString(folder, "*"))
		doubt = "a variable in the path has no value here; set it in the parent's postBuild"
	case folder != "." || owner == ownSource:
		for _, dir := range env.Paths("", folder) {
			s.Dir = dir
		}
	// The path "." exists in every repository, so it is no evidence that the source is this repository.
	case changes && (owner == undeclaredSource || len(env.Paths("", "[kK]ustomization*")) > 0):
		s.Candidates = env.Paths("", folder)
		doubt = "the source may not be this repository; commit it and the GitRepository flux-system"
	}
	if changes && len(s.Candidates) > 0 {
		s.Findings = append(s.Findings,
			manifest.Missing(s.At, "what this Kustomization changes is not checked, as %s", doubt))
	}
	if spec.Bool("ignoreMissingComponents") && s.Dir != "" {
		present := yamledit.Append(nil)
		for _, component := range spec.Items("components") {
			if len(env.Paths(s.Dir, component.Text())) > 0 {
				present = yamledit.Append(present, component.Node)
			}
		}
		s.Overlay = s.Overlay.With(manifest.Assemble(present, spec), "components")
	}
	return Request{Sources: []manifest.Source{s}}
}

// fluxVariables returns the variables of postBuild, or nil if Flux substitutes nothing.
func fluxVariables(o manifest.Object, postBuild manifest.Document, env Env) *manifest.Variables {
	v := &manifest.Variables{Values: map[string]string{}, FromSecret: o.FromSecret}
	doubted := map[string]bool{}
	set := func(name string, value manifest.Document) {
		delete(doubted, name)
		v.Values[name] = strings.ReplaceAll(value.Text(), "\n", "")
		// The Kustomization that deploys this Kustomization could not fill in the value.
		if strings.Contains(value.Text(), "${") {
			v.Values[name] = manifest.Hidden
		}
	}
	for _, reference := range postBuild.Items("substituteFrom") {
		holder, found := env.follow(o, reference)
		data, hidden := holder.Data()
		v.FromSecret = v.FromSecret || holder.HoldsSecret()
		if !found || slices.Contains(hidden, manifest.UnknownKeys) {
			if v.MayHaveMore = true; found || !env.isAbsent(o, reference) {
				v.MustHaveMore = true
				for name := range v.Values {
					doubted[name] = true
				}
			}
		}
		for name, value := range data {
			set(name, value)
		}
		for _, name := range hidden {
			v.Values[name] = manifest.Hidden
		}
	}
	for name, value := range postBuild.Entries("substitute") {
		set(name, value)
	}
	v.Doubted = slices.Sorted(maps.Keys(doubted))
	if len(v.Values) == 0 && !v.MayHaveMore && postBuild.Text("substituteStrategy") != "Always" {
		return nil
	}
	return v
}

// fluxResourceSet reads a ResourceSet of the Flux operator. Its templates are not rendered.
func fluxResourceSet(o manifest.Object, env Env) (request Request) {
	spec := o.Get("spec")
	unrendered := manifest.Incomplete(translate.CodeNotModelled, spec.Position(),
		"a ResourceSet is not rendered, so its providers are not checked; "+
			"pipe `flux-operator build resourceset` into `capiflags check -`")
	if NewScanner(env.Registry).Of(yamledit.YAML(o.Node)).MayContainProvider() {
		s := manifest.Source{At: spec, ConcernsProvider: true, Findings: []manifest.Finding{unrendered}}
		return Request{Sources: []manifest.Source{s}}
	}
	// The providers may also be in a folder or a chart that the ResourceSet deploys.
	resources := spec.Get("resourcesTemplate").EmbeddedObjects(nil)
	for _, resource := range spec.Items("resources") {
		resources = append(resources, manifest.NewObject(resource))
	}
	for _, resource := range resources {
		read := map[string]Deployer{"HelmRelease": fluxHelmRelease, "Kustomization": fluxKustomization}[resource.Kind]
		if read == nil {
			continue
		}
		resource.Document = resource.Rewrite(func(value string) string {
			return resourceSetTemplate.ReplaceAllLiteralString(value, manifest.Hidden)
		})
		for _, s := range read(resource, env).Sources {
			if strings.Contains(string(yamledit.JSON(resource.Get("spec").Node)), manifest.Hidden) {
				s.Findings = append(s.Findings, unrendered)
			}
			s.Variant = resource.Name()
			request.Sources = append(request.Sources, s)
		}
	}
	return request
}

var resourceSetTemplate = regexp.MustCompile(`<<.*?>>`)
