package input

import (
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// turtlesOf returns a function that says what a cluster's objects show of the Turtles that applies a resource.
// The controller's image is better evidence than the version of a chart.
func turtlesOf(members []*deployed) func(*deployed) operator.Turtles {
	var found operator.Turtles
	var configs []*deployed
	for _, o := range members {
		switch {
		case o.Is(operator.TurtlesGroup, operator.TurtlesConfigKind):
			configs = append(configs, o)
		case isDeployment(o.APIVersion, o.Kind):
			for _, container := range o.Items(workload.ContainersPath()...) {
				if turtles, ok := operator.TurtlesIn(container.Text("image")); ok && turtles.Release != "" {
					found = turtles
				}
			}
		case found.Image == "":
			if release, isOwn := sources.TurtlesRelease(o.Object); release != "" && (isOwn || found.Release == "") {
				found.Release = release
			}
		}
	}
	return func(resource *deployed) operator.Turtles {
		turtles := found
		if nearest := resource.nearest(configs); len(nearest) > 0 {
			turtles.Config = nearest[0].Node
		}
		return turtles
	}
}

// replacedDefaults returns a test for a chart's default resources whose provider has a CAPIProvider of its own among
// the objects. Such a default is no sign of a second cluster, and is not checked beside that CAPIProvider.
func replacedDefaults(objects []*deployed) func(*deployed) bool {
	hasOwn := map[string]bool{}
	for _, o := range objects {
		if o.Kind == operator.TurtlesKind && !o.IsDefault {
			hasOwn[o.provider] = true
		}
	}
	return func(o *deployed) bool { return o.IsDefault && hasOwn[o.provider] }
}

// TurtlesPin returns the highest version that Turtles lets a resource have, or "" if Turtles sets no limit.
func (s *Set) TurtlesPin(resource int) string {
	const beyondAnyPin = "v1000.0.0"
	from := s.sources[translate.SubjectResource][resource]
	r := operator.Read(from.Kind, from.Node)
	r.Spec.Version = beyondAnyPin
	if r.UnderTurtles(from.turtles); r.Spec.Version == beyondAnyPin {
		return ""
	}
	return r.Spec.Version
}

// RunsTurtles reports whether the cluster's operator is the one that comes with Turtles.
func (s *Set) RunsTurtles() bool {
	for _, from := range s.sources[translate.SubjectResource] {
		if from.Kind == operator.TurtlesKind || from.turtles.Release != "" {
			return true
		}
	}
	return false
}
