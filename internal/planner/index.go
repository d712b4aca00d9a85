package planner

import "slices"

func selectorOf(provider, deployment string) selector {
	if deployment != "" {
		return selector{deployment: deployment}
	}
	return selector{provider: provider}
}

// index finds the objects that apply in a namespace. Objects without a namespace are indexed by selector, so that the
// work does not grow with their number times the number of namespaces.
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

// candidates returns the objects that may select one of a namespace's Deployments. It omits settled objects, whose
// outcome no other namespace can change, and removes them from the index. An object must therefore stay settled.
func (x *index[T]) candidates(
	namespace string, deployments []*deployment, providers func() []string, settled func(T) bool,
) []T {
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
