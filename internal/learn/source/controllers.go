package source

import (
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

const controllerRuntime = "sigs.k8s.io/controller-runtime"

// controller models both a controller-runtime controller and its builder.
type controller struct {
	// name is the controller's label in metrics, or empty if the label cannot be computed.
	name  string
	named bool
	// workers is the flag that sets MaxConcurrentReconciles.
	workers *flagState
}

// startsBuilder ignores the function's package, so that it also matches Cluster API's wrapper of the builder.
func startsBuilder(function string) bool {
	return function == "NewControllerManagedBy" || function == "ControllerManagedBy"
}

func (in *interpreter) newController() *controller {
	c := &controller{}
	in.controllers = append(in.controllers, c)
	return c
}

func (in *interpreter) callControllerPackage(name string, args tuple) (value, bool) {
	if name != "New" && name != "NewTyped" {
		return nil, false
	}
	c := in.newController()
	c.call("Named", args)
	c.call("WithOptions", tuple{args.at(2)})
	return tuple{nil, zero{}}, true
}

// call runs a method of the builder.
func (c *controller) call(method string, args tuple) value {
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

// kindOf returns the Kind of an API type, or "" for a generic type such as Unstructured.
func kindOf(typ goType) string {
	if typ.named != nil {
		return typ.named.spec.Name.Name
	}
	if strings.HasPrefix(typ.external.pkg, "k8s.io/apimachinery/") {
		return ""
	}
	return typ.external.name
}

// holdsCount reports whether v is the value of an integer flag, or contains such a value within two levels.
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

// controllersByFlag maps each parsed flag to the controllers whose worker count it sets.
func (in *interpreter) controllersByFlag(p *parse) map[string][]string {
	byFlag := map[string][]string{}
	for i, s := range p.states {
		name := p.flags[i].Name
		for _, c := range in.controllers {
			if c.workers == s && c.name != "" && !slices.Contains(byFlag[name], c.name) {
				byFlag[name] = append(byFlag[name], c.name)
			}
		}
		slices.Sort(byFlag[name])
	}
	return byFlag
}
