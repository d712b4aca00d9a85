package translate

import (
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/imageref"
)

// Recognize returns the manager that a workload runs, and the provider names by which a tuning may select it.
// It looks at this workload only. The planner decides between several workloads of one provider.
func (r *Registry) Recognize(w Workload) (m Manager, aliases []string, ok bool) {
	found, ok := r.identify(w)
	return Manager{found.provider, w, found.container, found.score == byContainerName}, found.aliases, ok
}

// LabelProviders returns the providers that the label of an unrecognized workload may stand for.
func (r *Registry) LabelProviders(w Workload) []string {
	providers := slices.Clone(r.catalog.ByLabel[w.Label])
	if !slices.Contains(providers, w.Label) {
		providers = append(providers, w.Label)
	}
	return slices.DeleteFunc(providers, func(provider string) bool { return r.IsOtherProgram(provider, w.Name) })
}

// IsOtherProgram reports whether a Deployment is known to ship with a provider and to run something else. Its name may
// have a Helm release's prefix.
func (r *Registry) IsOtherProgram(provider, deployment string) bool {
	identity := r.catalog.Index[r.canonical(provider)]
	matches := func(name string) bool { return strings.HasSuffix("-"+deployment, "-"+name) }
	return !slices.Contains(identity.Deployments, deployment) && slices.ContainsFunc(identity.Others, matches)
}

// Bundled returns the provider whose manager another provider ships as the Deployment with this name, or "".
func (r *Registry) Bundled(shipper, deployment string) string {
	if !r.IsOtherProgram(shipper, deployment) {
		return ""
	}
	for _, provider := range r.catalog.Providers {
		if slices.Contains(r.catalog.Index[provider].Deployments, deployment) {
			return provider
		}
	}
	return ""
}

// BundledIn returns the names of the Deployments in which a release ships other providers.
func (r *Registry) BundledIn(shipper, version string) (deployments []string) {
	for _, companion := range r.UpgradeFacts(shipper).Companions {
		if core := imageref.CoreVersion(version); core != "" && semver.Compare(core, companion.DroppedIn) < 0 {
			deployments = append(deployments, r.catalog.Index[companion.Provider].Deployments...)
		}
	}
	return deployments
}

// ManagerFor returns a workload's manager for a tuning that names the provider, and perhaps the container.
// The tuning may choose a container only if the images leave the choice open, and may never choose a proxy.
func (r *Registry) ManagerFor(w Workload, provider, container string) (Manager, bool) {
	found, recognized := r.identify(w)
	if !recognized {
		found.provider = r.canonical(provider)
		found.container, found.score = r.resemblance(w, found.provider)
	} else if provider != w.Label {
		found.provider = provider // Several providers run this program, and the tuning names one of them.
	}
	if container != "" {
		isNamed := func(c Container) bool { return c.Name == container && !isProxy(c) }
		found.container = slices.IndexFunc(w.Containers, isNamed)
		if hits := r.imageHits(w, found.provider); len(hits) > 0 && !slices.Contains(hits, found.container) {
			found.container = -1
		}
	}
	return Manager{found.provider, w, found.container, found.score <= byContainerName}, found.container >= 0
}

func isProxy(c Container) bool {
	_, forwards := proxyUpstream(c)
	return forwards || strings.HasSuffix(c.Name, "-proxy")
}

// CheckProviderName returns why the CRDs refuse a provider's name, and the known provider that the name is most
// likely a mistake for. Either may be empty.
func (r *Registry) CheckProviderName(name string) (problem, meant string) {
	if problem = providerProblem(name); problem != "" {
		return problem, ""
	}
	if meant = r.meantProvider(name); meant == name {
		return "", ""
	}
	return "", meant
}

// matchScore is how strongly a workload resembles a provider's manager. The scores add up.
type matchScore int

const (
	noMatch          matchScore = 0
	byContainerName  matchScore = 1
	byDeploymentName matchScore = 2
	byImage          matchScore = 4
)

// match is a workload that was recognized as a provider's manager.
type match struct {
	provider  string
	container int
	score     matchScore
	// aliases are the provider names by which a tuning may select the workload.
	aliases []string
}

func containerNames(identity catalog.Identity) []string {
	if len(identity.Containers) == 0 {
		return []string{"manager"}
	}
	return identity.Containers
}

// identify recognizes a manager by its label, or else by the names in the catalog and the flag sets.
func (r *Registry) identify(w Workload) (match, bool) {
	if candidates := r.catalog.ByLabel[w.Label]; len(candidates) > 0 {
		return r.bestMatch(w, candidates, byContainerName)
	}
	if len(r.byProvider[w.Label]) > 0 {
		return r.bestMatch(w, []string{w.Label}, byContainerName)
	}
	// An installer may name a provider freely, so an unknown label rules nothing out.
	if found, ok := r.bestMatch(w, r.Providers(), byImage); ok {
		return found, true
	}
	if w.Label != "" {
		return r.bestMatch(w, []string{w.Label}, byContainerName)
	}
	// A Deployment's name identifies a provider only if no other provider uses the name.
	namesakes := slices.DeleteFunc(slices.Clone(r.catalog.Providers), func(p string) bool {
		return !slices.Contains(r.catalog.Index[p].Deployments, w.Name)
	})
	if len(namesakes) != 1 || !r.catalog.Index[namesakes[0]].Unlabelled {
		return match{}, false
	}
	return r.bestMatch(w, namesakes, byDeploymentName)
}

// bestMatch returns the provider with the highest score. Providers that tie run the same program, so a tuning may name
// any of them.
func (r *Registry) bestMatch(w Workload, providers []string, least matchScore) (match, bool) {
	var best match
	for _, provider := range providers {
		switch container, score := r.resemblance(w, provider); {
		case score < least:
		case score > best.score:
			best = match{provider: provider, container: container, score: score, aliases: []string{provider}}
		case score == best.score:
			best.aliases = append(best.aliases, provider)
		}
	}
	if w.Label != "" && !slices.Contains(best.aliases, w.Label) {
		best.aliases = append(best.aliases, w.Label)
	}
	return best, best.score != noMatch
}

// resemblance returns the container that would run a provider, and how well the workload matches it.
func (r *Registry) resemblance(w Workload, provider string) (container int, score matchScore) {
	identity := r.catalog.Index[provider]
	if r.IsOtherProgram(provider, w.Name) {
		return -1, noMatch
	}
	if slices.Contains(identity.Deployments, w.Name) {
		score = byDeploymentName
	}
	hasName := func(c Container) bool { return slices.Contains(containerNames(identity), c.Name) }
	named := slices.IndexFunc(w.Containers, hasName)
	switch hits := r.imageHits(w, provider); {
	case slices.Contains(hits, named):
		return named, score + byImage
	case len(hits) == 1:
		return hits[0], score + byImage
	case named < 0 || len(hits) > 0 || score == noMatch && r.runsAnother(w.Containers[named], provider):
		return -1, noMatch
	default:
		return named, score + byContainerName
	}
}

// imageHits returns the containers that run one of the provider's images.
func (r *Registry) imageHits(w Workload, provider string) []int {
	var hits []int
	for i, c := range w.Containers {
		// A learned flag set is the result of a match, so it must not count as evidence for that match.
		set := r.forImage(provider, c.Image)
		if set != nil && !set.IsLearnt() || hasImage(r.catalog.Index[provider], c.Image) {
			hits = append(hits, i)
		}
	}
	return hits
}

// runsAnother reports whether a container runs the image of some other provider.
func (r *Registry) runsAnother(c Container, provider string) bool {
	_, inCatalog := r.catalog.Index[provider]
	runs := func(other string) bool { return hasImage(r.catalog.Index[other], c.Image) }
	return inCatalog && slices.ContainsFunc(r.catalog.Providers, runs)
}

func hasImage(identity catalog.Identity, image string) bool {
	repository, _ := imageref.Split(image)
	for _, architecture := range []string{"-amd64", "-arm64", "-arm", "-ppc64le", "-s390x"} {
		repository = strings.TrimSuffix(repository, architecture)
	}
	return slices.ContainsFunc(identity.Images, func(name string) bool {
		rest, ok := strings.CutSuffix(repository, name)
		return ok && (rest == "" || strings.HasSuffix(rest, "/"))
	})
}
