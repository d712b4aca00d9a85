package providerflags

import (
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/imageref"
)

// matchScore is how strongly a workload resembles a provider's manager. The scores add up.
type matchScore int

const (
	noMatch          matchScore = 0
	byContainerName  matchScore = 1
	byDeploymentName matchScore = 2
	byImage          matchScore = 4
)

// match is a workload that was recognised as a provider's manager.
type match struct {
	provider  string
	container int
	score     matchScore
	// aliases are the names by which a tuning may ask for it.
	aliases []string
}

var defaultContainers = []string{"manager"}

func containerNames(identity catalog.Identity) []string {
	if len(identity.Containers) == 0 {
		return defaultContainers
	}
	return identity.Containers
}

// identify recognises a manager: by its label first, and then by the names
// that the catalog and the flag sets know.
func (r *Registry) identify(w Workload) (match, bool) {
	if candidates := r.catalog.ByLabel[w.Label]; len(candidates) > 0 {
		return r.bestMatch(w, candidates, byContainerName)
	}
	if len(r.flagSets.byProvider[w.Label]) > 0 {
		return r.bestMatch(w, []string{w.Label}, byContainerName)
	}
	// An installer may name a provider freely, so an unknown label rules nothing out.
	if found, ok := r.bestMatch(w, r.providersToTry(w), byImage); ok {
		return found, true
	}
	if w.Label != "" {
		return r.bestMatch(w, []string{w.Label}, byContainerName)
	}
	// A name that two providers use tells nothing on its own.
	namesakes := slices.DeleteFunc(slices.Clone(r.catalog.Providers), func(p string) bool {
		return !slices.Contains(r.catalog.Index[p].Deployments, w.Name)
	})
	if len(namesakes) != 1 || !r.catalog.Index[namesakes[0]].Unlabelled {
		return match{}, false
	}
	return r.bestMatch(w, namesakes, byDeploymentName)
}

// providersToTry returns, sorted, the catalog's providers and those whose flag
// sets claim one of the workload's images.
func (r *Registry) providersToTry(w Workload) []string {
	var claimants []string
	for _, c := range w.Containers {
		for _, key := range imageref.Keys(c.Image) {
			claimants = slices.AppendSeq(claimants, maps.Keys(r.flagSets.byImage[key]))
		}
	}
	if len(claimants) == 0 {
		return r.catalog.Providers
	}
	return slices.Compact(slices.Sorted(slices.Values(append(claimants, r.catalog.Providers...))))
}

// bestMatch picks among providers. Those that tie run the same program, so a
// tuning may name any of them.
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
	if isOther(identity, w) {
		return -1, noMatch
	}
	if slices.Contains(identity.Deployments, w.Name) {
		score = byDeploymentName
	}
	named := slices.IndexFunc(w.Containers, func(c Container) bool { return slices.Contains(containerNames(identity), c.Name) })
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

// isOther reports whether a workload is a known second program, perhaps behind
// a Helm release's prefix.
func isOther(identity catalog.Identity, w Workload) bool {
	return !slices.Contains(identity.Deployments, w.Name) &&
		slices.ContainsFunc(identity.Others, func(name string) bool { return w.Name == name || strings.HasSuffix(w.Name, "-"+name) })
}

// imageHits returns the containers that run one of the provider's images.
func (r *Registry) imageHits(w Workload, provider string) []int {
	var hits []int
	for i, c := range w.Containers {
		// A learnt flag set follows from a match, so it must not strengthen one.
		if set := r.flagSets.forImage(provider, c.Image); set != nil && !set.IsLearnt() || hasImage(r.catalog.Index[provider], c.Image) {
			hits = append(hits, i)
		}
	}
	return hits
}

// runsAnother reports whether a container runs the image of some other provider.
func (r *Registry) runsAnother(c Container, provider string) bool {
	_, inCatalog := r.catalog.Index[provider]
	return inCatalog && slices.ContainsFunc(r.catalog.Providers, func(other string) bool { return hasImage(r.catalog.Index[other], c.Image) })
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
