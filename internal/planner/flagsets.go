package planner

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

// Registries gives each namespace the catalog with the flag sets that apply there.
type Registries struct {
	catalog *translate.Registry
	all     []v1alpha1.ProviderFlagSet
	sets    map[string][]v1alpha1.ProviderFlagSet
	built   map[string]*translate.Registry
	// shared serves the namespaces that have no flag set of their own.
	shared *translate.Registry
}

// NewRegistries groups flag sets by their namespace.
func NewRegistries(catalog *translate.Registry, sets []v1alpha1.ProviderFlagSet) *Registries {
	r := &Registries{
		catalog: catalog, all: sets, sets: map[string][]v1alpha1.ProviderFlagSet{},
		built: map[string]*translate.Registry{},
	}
	for _, set := range sets {
		r.sets[set.Namespace] = append(r.sets[set.Namespace], set)
	}
	r.shared = catalog.With(r.sets[""]...)
	return r
}

// In returns the registry for a namespace. With no namespace, every flag set counts.
func (r *Registries) In(namespace string) *translate.Registry {
	switch {
	case r.built[namespace] != nil:
	case namespace == "":
		r.built[namespace] = r.catalog.With(r.all...)
	case len(r.sets[namespace]) > 0:
		r.built[namespace] = r.catalog.With(slices.Concat(r.sets[namespace], r.sets[""])...)
	default:
		return r.shared
	}
	return r.built[namespace]
}

func (p *planner) checkFlagSets() {
	for i := range p.in.FlagSets {
		set := &p.in.FlagSets[i]
		registry := p.registries.shared
		if set.Namespace != "" {
			registry = p.registries.In(set.Namespace)
		}
		ref := Ref{translate.SubjectFlagSet, i, v1alpha1.ProviderFlagSetKind, set.Namespace, set.Name}
		findings := append(registry.CheckFlagSet(set.Spec), registry.CheckRivals(set)...)
		p.report(ref, translate.Plan{Provider: set.Spec.Provider, Version: set.Spec.Version}, findings...)
	}
}
