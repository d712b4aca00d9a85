package expand

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// patchMark opens the patch that expand owns.
const patchMark = "# Written by capiflags expand --ordered.\n"

// layout is what a patch must know of a provider's Deployment.
type layout struct {
	deployment string
	container  int
	hasArgs    bool
}

// managerLayouts returns, by provider, the layouts that the input shows.
func managerLayouts(plan planner.Result) map[string]layout {
	layouts := map[string]layout{}
	for _, target := range plan.Targets {
		m := target.Request.Manager
		if _, seen := layouts[m.Provider]; !seen || !m.Guessed {
			layouts[m.Provider] = layoutOf(m)
		}
	}
	return layouts
}

func layoutOf(m providerflags.Manager) layout {
	return layout{m.Workload.Name, m.Container, len(m.Workload.Containers[m.Container].Args) > 0}
}

func (x *expansion) findLayout(release *providerflags.Release) (layout, error) {
	if l, ok := x.layouts[release.Provider]; ok {
		return l, nil
	}
	if manifest := release.Manifest(); manifest != nil && release.Evidence != providerflags.EvidenceFlagSet {
		// Earlier runs went by ShipsArguments, and another choice would reorder the flags.
		l := layoutOf(manifest.Manager)
		l.hasArgs = release.ShipsArguments()
		return l, nil
	}
	names := x.registry.Names(release.Provider)
	if names.SidecarFirst || len(names.Deployments) == 0 {
		return layout{}, fmt.Errorf("a patch names the container by its place, which is not on record for %s; pass its components too", release)
	}
	deployment, _ := release.ManagerNames()
	return layout{deployment: cmp.Or(deployment, names.Deployments[0]), hasArgs: release.ShipsArguments()}, nil
}

// mapToPatch moves the manager's map of arguments into a patch. Flags that the
// release ships stay, since the operator replaces those in place.
func (x *expansion) mapToPatch(resource *operator.Resource, release *providerflags.Release, container string) error {
	path := x.containerPath([]string{"spec"}, container)
	var arguments []string
	for key, value := range yamledit.Entries(yamledit.Get(x.node, append(path, "args")...)) {
		if _, shipped := release.Shipped(strings.TrimPrefix(key.Value, "--")); !shipped && path != nil {
			arguments = append(arguments, key.Value+"="+value.Value)
		}
	}
	if len(arguments) == 0 {
		return nil
	}
	if len(resource.Spec.ManifestPatches) > 0 {
		return errors.New("the operator refuses patches beside manifestPatches; move those to spec.patches, or leave --ordered out")
	}
	l, err := x.findLayout(release)
	if err != nil {
		return err
	}
	slices.Sort(arguments)
	// A patch cannot append to a list that is missing. The first flag stays in the map,
	// so that the operator creates the list.
	if !l.hasArgs {
		if arguments = arguments[1:]; len(arguments) == 0 {
			return nil
		}
	}

	operations := yamledit.Append(nil)
	for _, argument := range arguments {
		flag, _, _ := strings.Cut(argument, "=")
		x.removeArgument(container, flag)
		operation := yamledit.Set(nil, yamledit.String("add"), "op")
		operation = yamledit.Set(operation, yamledit.String("/"+strings.Join(workload.ContainersPath(strconv.Itoa(l.container), "args", "-"), "/")), "path")
		operations = yamledit.Append(operations, yamledit.Set(operation, yamledit.String(argument), "value"))
	}
	patch := yamledit.Set(nil, yamledit.String("Deployment"), "target", "kind")
	patch = yamledit.Set(patch, yamledit.String(l.deployment), "target", "name")
	patch = yamledit.Set(patch, yamledit.String(patchMark+string(yamledit.YAML(operations))), "patch")
	// It comes first, as the map did, so that the resource's own patches still win.
	others := yamledit.Append(yamledit.Get(x.node, "spec", "patches"))
	others.Content = slices.Insert(others.Content, 0, patch)
	x.node = yamledit.Set(x.node, others, "spec", "patches")
	return nil
}

// patchToMap turns the patch of an earlier run back into a map, and keeps the
// resource ordered if the operator has patches.
func (x *expansion) patchToMap(resource *operator.Resource, container string) {
	i := slices.IndexFunc(resource.Spec.Patches, func(p operator.Patch) bool { return strings.HasPrefix(p.Patch, patchMark) })
	if i < 0 {
		return
	}
	operations, err := yamledit.ParseValue("the patch", []byte(resource.Spec.Patches[i].Patch))
	if err != nil || operations == nil || slices.ContainsFunc(operations.Content, func(operation *yaml.Node) bool {
		return yamledit.Text(operation, "op") != "add" || !strings.HasSuffix(yamledit.Text(operation, "path"), "/args/-") ||
			!strings.Contains(yamledit.Text(operation, "value"), "=")
	}) {
		return // Someone has edited the patch, so it stays.
	}
	for _, operation := range operations.Content {
		flag, value, _ := strings.Cut(yamledit.Text(operation, "value"), "=")
		x.setArgument([]string{"spec"}, container, flag, value)
	}
	x.node, x.Ordered = yamledit.Delete(x.node, "spec", "patches", strconv.Itoa(i)), x.Ordered || x.Operator.HasPatches()
}
