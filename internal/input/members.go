package input

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// pool holds objects that several clusters share. Each cluster refers to the pool, and has no copy of the objects.
type pool struct {
	objects []*deployed
}

// sortedPool is a pool in two parts. tunings holds the ProviderTunings whose provider is in some cluster, by that
// provider. common holds the other objects, which every cluster of the pool gets.
type sortedPool struct {
	common  []*deployed
	tunings refIndex[*deployed]
}

// members returns each cluster's objects in the order of the input. It leaves
// out a shared tuning whose provider is only in other clusters.
func members(clusters []cluster) [][]*deployed {
	pools, all := sortPools(clusters), make([][]*deployed, len(clusters))
	for i, c := range clusters {
		objects := slices.Clone(c.own)
		for _, p := range c.shared {
			objects = append(objects, pools[p].common...)
		}
		for _, target := range targetsOf(objects) {
			for _, p := range c.shared {
				objects = append(objects, pools[p].tunings.find("", target.Namespace, target.Name)...)
			}
		}
		slices.SortFunc(objects, func(a, b *deployed) int { return a.index - b.index })
		all[i] = slices.Compact(objects)
	}
	return all
}

func sortPools(clusters []cluster) map[*pool]*sortedPool {
	pools, targets := map[*pool]*sortedPool{}, refIndex[bool]{}
	addTargets := func(objects []*deployed) {
		for _, target := range targetsOf(objects) {
			targets.put(target, true)
		}
	}
	for _, c := range clusters {
		addTargets(c.own)
		for _, p := range c.shared {
			if pools[p] == nil {
				pools[p] = &sortedPool{tunings: refIndex[*deployed]{}}
				addTargets(p.objects)
			}
		}
	}
	for p, sorted := range pools {
		for _, o := range p.objects {
			target := Ref{Namespace: o.Namespace(), Name: o.Text("spec", "provider")}
			if o.Kind == v1alpha1.ProviderTuningKind && len(targets.find("", target.Namespace, target.Name)) > 0 {
				sorted.tunings.put(target, o)
			} else {
				sorted.common = append(sorted.common, o)
			}
		}
	}
	return pools
}

// targetsOf returns the namespaces and the names of the providers among some objects.
func targetsOf(objects []*deployed) (targets []Ref) {
	for _, o := range objects {
		if o.provider != "" {
			targets = append(targets, Ref{Namespace: o.Namespace(), Name: o.provider})
		}
	}
	return unique(targets)
}
