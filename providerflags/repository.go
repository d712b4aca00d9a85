package providerflags

// Repository returns the owner and name of the GitHub repository that publishes
// a provider's releases, or "" for a provider that the catalog lacks.
func (r *Registry) Repository(provider string) string {
	// Callers ask about every provider, so this spares them the releases.
	facts, _ := r.catalog.Facts(r.canonical(provider))
	return facts.Source.Repository
}

// Images returns the names by which a provider's images are recognised. Each
// is the end of a repository's path.
func (r *Registry) Images(provider string) []string {
	return append([]string(nil), r.catalog.Index[r.canonical(provider)].Images...)
}
