package source

import (
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// controllerPackage is where controller-runtime makes a controller without its builder.
const controllerPackage = "sigs.k8s.io/controller-runtime/pkg/controller"

// controller is one of controller-runtime's controllers, and the builder that makes it.
type controller struct {
	// name is its label in metrics, or empty if that cannot be computed.
	name  string
	named bool
	// workers is the flag that sets its MaxConcurrentReconciles.
	workers *flagState
}

// startsBuilder goes by the name alone, which Cluster API's wrapper of the builder shares.
func startsBuilder(function string) bool {
	return function == "NewControllerManagedBy" || function == "ControllerManagedBy"
}

func (in *interpreter) newController() *controller {
	c := &controller{}
	in.controllers = append(in.controllers, c)
	return c
}

func (in *interpreter) callControllerPackage(name string, args arguments) (value, bool) {
	if name != "New" && name != "NewTyped" {
		return nil, false
	}
	c := in.newController()
	c.call("Named", args)
	c.call("WithOptions", arguments{args.at(2)})
	return tuple{nil, zero{}}, true
}

// call runs a method of the builder.
func (c *controller) call(method string, args arguments) value {
	first, _ := deref(args.at(0)).(*object)
	switch method {
	case "Named":
		c.name, _ = asString(args.at(0))
		c.named = true
	case "For":
		if !c.named && first != nil {
			c.name = strings.ToLower(kindOf(first.typ))
		}
	case "WithOptions":
		if first != nil && first.fields["MaxConcurrentReconciles"] != nil {
			flag, _ := first.fields["MaxConcurrentReconciles"].value.(flagValue)
			c.workers = flag.flagState
		}
	case "Build":
		return tuple{nil, zero{}}
	case "Complete":
		return zero{}
	}
	return c
}

// kindOf returns the Kind of an API type, or nothing for a type that can hold any.
func kindOf(typ goType) string {
	if typ.named != nil {
		return typ.named.spec.Name.Name
	}
	if strings.HasPrefix(typ.external.pkg, "k8s.io/apimachinery/") {
		return ""
	}
	return typ.external.name
}

// holdsCount reports whether v is, or closely holds, the value of an integer flag.
func holdsCount(v value, depth int) bool {
	switch v := deref(v).(type) {
	case flagValue:
		return strings.Contains(string(v.flagState.typ), string(v1alpha1.TypeInt))
	case *object:
		for _, field := range v.fields {
			if depth < 2 && holdsCount(field.value, depth+1) {
				return true
			}
		}
	}
	return false
}

// controllersByFlag lists the controllers whose workers each of a parse's flags sets.
func (in *interpreter) controllersByFlag(p *parse) map[string][]string {
	byFlag := map[string][]string{}
	for i, s := range p.states {
		var names []string
		for _, c := range in.controllers {
			if c.workers == s && c.name != "" {
				names = append(names, c.name)
			}
		}
		if slices.Sort(names); len(names) > 0 {
			byFlag[p.flags[i].Name] = slices.Compact(names)
		}
	}
	return byFlag
}
