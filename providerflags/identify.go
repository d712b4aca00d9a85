package providerflags

import (
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/catalog"
)

// likeness is how strongly a workload resembles a provider's manager.
type likeness int

const (
	unlike          likeness = 0
	byContainerName likeness = 1
	byDeployment    likeness = 2
	byImage         likeness = 4
)

// sighting is a workload that was recognised.
type sighting struct {
	provider  string
	container int
	likeness  likeness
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
func (r *Registry) identify(w Workload) (sighting, bool) {
	if candidates := r.catalog.ByLabel[w.Label]; len(candidates) > 0 {
		return r.likeliest(w, candidates, byContainerName)
	}
	if len(r.taught[w.Label]) > 0 {
		return r.likeliest(w, []string{w.Label}, byContainerName)
	}
	// An installer may name a provider freely, so an unknown label rules nothing out.
	if found, ok := r.likeliest(w, r.Providers(), byImage); ok {
		return found, true
	}
	if w.Label != "" {
		return r.likeliest(w, []string{w.Label}, byContainerName)
	}
	// A name that two providers use tells nothing on its own.
	namesakes := slices.DeleteFunc(slices.Clone(r.catalog.Providers), func(p string) bool {
		return !slices.Contains(r.catalog.Index[p].Deployments, w.Name)
	})
	if len(namesakes) != 1 || !r.catalog.Index[namesakes[0]].Unlabelled {
		return sighting{}, false
	}
	return r.likeliest(w, namesakes, byDeployment)
}

// likeliest picks among providers. Those that tie run the same program, so a
// tuning may name any of them.
func (r *Registry) likeliest(w Workload, providers []string, least likeness) (sighting, bool) {
	var best sighting
	for _, provider := range providers {
		switch container, l := r.resemblance(w, provider); {
		case l < least:
		case l > best.likeness:
			best = sighting{provider: provider, container: container, likeness: l, aliases: []string{provider}}
		case l == best.likeness:
			best.aliases = append(best.aliases, provider)
		}
	}
	if w.Label != "" && !slices.Contains(best.aliases, w.Label) {
		best.aliases = append(best.aliases, w.Label)
	}
	return best, best.likeness != unlike
}

func (r *Registry) resemblance(w Workload, provider string) (container int, l likeness) {
	identity := r.catalog.Index[provider]
	if isOther(identity, w) {
		return -1, unlike
	}
	if slices.Contains(identity.Deployments, w.Name) {
		l = byDeployment
	}
	named := slices.IndexFunc(w.Containers, func(c Container) bool { return slices.Contains(containerNames(identity), c.Name) })
	switch hits := r.imageHits(w, provider); {
	case slices.Contains(hits, named):
		return named, l + byImage
	case len(hits) == 1:
		return hits[0], l + byImage
	case named < 0 || len(hits) > 0 || l == unlike && r.runsAnother(w.Containers[named], provider):
		return -1, unlike
	default:
		return named, l + byContainerName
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
		taught := slices.ContainsFunc(r.taught[provider], func(l lesson) bool {
			return l.set.Spec.Image != "" && sameImage(l.set.Spec.Image, c.Image)
		})
		if taught || hasImage(r.catalog.Index[provider], c.Image) {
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
	repository, _, _ := splitImage(image)
	for _, architecture := range []string{"-amd64", "-arm64", "-arm", "-ppc64le", "-s390x"} {
		repository = strings.TrimSuffix(repository, architecture)
	}
	return slices.ContainsFunc(identity.Images, func(name string) bool {
		rest, ok := strings.CutSuffix(repository, name)
		return ok && (rest == "" || strings.HasSuffix(rest, "/"))
	})
}
