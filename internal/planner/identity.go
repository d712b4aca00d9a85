package planner

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

// Certainty says how sure it is that a Deployment runs a provider's manager.
type Certainty string

const (
	// Certain means that the Deployment has the provider's image or name.
	Certain Certainty = "certain"
	// Guessed means that only a container's name matches. A Certain Deployment of the same provider outranks it.
	Guessed Certainty = "guessed"
	// Unrecognized means that the Deployment only has the label, so it needs a tuning to count as a manager.
	Unrecognized Certainty = "unrecognized"
)

// Certainties lists every [Certainty].
var Certainties = []Certainty{Certain, Guessed, Unrecognized}

// Identity says which objects can affect the pairing of one Deployment, so that a caller need not gather a whole
// namespace. It may include too many objects.
type Identity struct {
	Deployment string
	// Providers are the names by which a tuning may select the Deployment.
	Providers []string
	Certainty Certainty
}

// Identify returns a Deployment's identity, from the catalog and the Deployment only.
func Identify(catalog *translate.Registry, w translate.Workload) Identity {
	id := Identity{Deployment: w.Name, Providers: []string{w.Label}, Certainty: Unrecognized}
	var provider string
	if manager, _, ok := catalog.Recognize(w); ok {
		provider, id.Certainty = manager.Provider, Certain
		if manager.Guessed {
			id.Certainty = Guessed
		}
	} else {
		provider, _ = catalog.Find(w.Label)
	}
	if provider == "" || provider == w.Label {
		return id
	}
	// Under a shared or custom label, a tuning may name any provider that ships a Deployment of the same name.
	id.Providers = append(id.Providers, provider)
	shipped := catalog.Names(provider).Deployments
	isShipped := func(name string) bool { return slices.Contains(shipped, name) }
	for _, other := range catalog.Providers() {
		if !slices.Contains(id.Providers, other) && slices.ContainsFunc(catalog.Names(other).Deployments, isShipped) {
			id.Providers = append(id.Providers, other)
		}
	}
	return id
}

// SelectableBy reports whether a tuning may select the Deployment.
func (id Identity) SelectableBy(t *v1alpha1.ProviderTuning) bool {
	provider, target := t.Aim()
	return slices.Contains(id.Providers, provider) && (target.Deployment == "" || target.Deployment == id.Deployment)
}

// Rivals returns which other Deployments of the same providers matter for the pairing: those that can make one of
// the tunings ambiguous, and those that outrank this Deployment.
func (id Identity) Rivals(tunings []v1alpha1.ProviderTuning) []Certainty {
	for i := range tunings {
		if _, target := tunings[i].Aim(); target.Deployment == "" {
			return Certainties
		}
	}
	if id.Certainty == Guessed {
		return []Certainty{Certain}
	}
	return nil
}

// Keeps reports whether the Deployment keeps its tunings whatever rivals it has. It does if it has the provider's usual
// name, and each tuning's status already names it.
func (id Identity) Keeps(catalog *translate.Registry, tunings []v1alpha1.ProviderTuning) bool {
	return id.Certainty == Certain && !slices.ContainsFunc(tunings, func(t v1alpha1.ProviderTuning) bool {
		provider, _ := t.Aim()
		usualName := slices.Contains(catalog.Names(provider).Deployments, id.Deployment)
		return !usualName || t.Status.Deployment != id.Deployment
	})
}
