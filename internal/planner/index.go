package planner

import "slices"

// selector is what a tuning or a resource asks for: a Deployment by its name,
// or else by its provider.
type selector struct{ provider, deployment string }

func selectorOf(provider, deployment string) selector {
	if deployment != "" {
		return selector{deployment: deployment}
	}
	return selector{provider: provider}
}

// index finds the objects that count in a namespace. Those without a namespace
// are kept by selector, so that the work does not grow with their number times
// that of the namespaces.
type index[T comparable] struct {
	all         []T
	byNamespace map[string][]T
	bySelector  map[selector][]T
}

func (x *index[T]) add(object T, namespace string, s selector) {
	if x.all == nil {
		x.byNamespace, x.bySelector = map[string][]T{}, map[selector][]T{}
	}
	if x.all = append(x.all, object); namespace == "" {
		x.bySelector[s] = append(x.bySelector[s], object)
	} else {
		x.byNamespace[namespace] = append(x.byNamespace[namespace], object)
	}
}

// candidates returns the objects that may ask for one of a namespace's
// Deployments, leaving out those whose outcome no further namespace can change.
// It drops those from the index for good, so settled must not turn false again.
func (x *index[T]) candidates(namespace string, deployments []*deployment, providers func() []string, settled func(T) bool) []T {
	if namespace == "" {
		return slices.DeleteFunc(slices.Clone(x.all), settled)
	}
	found := slices.Clone(x.byNamespace[namespace])
	if len(x.bySelector) == 0 {
		return found
	}
	seen := map[selector]bool{}
	take := func(s selector) {
		if objects, ok := x.bySelector[s]; ok && !seen[s] {
			seen[s], x.bySelector[s] = true, slices.DeleteFunc(objects, settled)
			found = append(found, x.bySelector[s]...)
		}
	}
	for _, d := range deployments {
		take(selector{deployment: d.Workload.Name})
		take(selector{provider: d.Workload.Label})
	}
	for _, provider := range providers() {
		take(selector{provider: provider})
	}
	return found
}
