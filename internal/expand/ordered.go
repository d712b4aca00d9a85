package expand

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// patchMark is the first line of the patch that expand owns.
const patchMark = "# Written by capiflags expand --ordered.\n"

// layout is what a patch must know about a provider's Deployment.
type layout struct {
	deployment string
	container  int
	hasArgs    bool
}

func layoutOf(m translate.Manager) layout {
	return layout{m.Workload.Name, m.Container, len(m.Workload.Containers[m.Container].Args) > 0}
}

// managerLayouts returns the layouts of the input's Deployments, by provider.
func managerLayouts(plan planner.Result) map[string]layout {
	layouts := map[string]layout{}
	for _, target := range plan.Targets {
		m := target.Request.Manager
		if _, seen := layouts[m.Provider]; target.HasDeployment() && (!seen || !m.Guessed) {
			layouts[m.Provider] = layoutOf(m)
		}
	}
	return layouts
}

// findLayout prefers a Deployment in the input to the catalog.
func (x *expansion) findLayout(release *translate.Release, layouts map[string]layout) (layout, error) {
	if l, ok := layouts[release.Provider]; ok {
		return l, nil
	}
	manifest, names := release.Manifest(), x.registry.Names(release.Provider)
	// A flag set's release borrows an older release's manifest, whose containers may be in another order.
	isExact := manifest != nil && release.Evidence != catalog.EvidenceFlagSet
	switch {
	case !isExact && (names.SidecarFirst || len(names.Deployments) == 0):
		return layout{}, fmt.Errorf(
			"a patch names the container by its index, which is unknown for %s; pass its components too", release)
	case manifest != nil:
		return layoutOf(manifest.Manager), nil
	}
	return layout{deployment: names.Deployments[0]}, nil
}

// mapToPatch moves the manager's args map into a patch. Flags that the release
// ships stay in the map, because the operator replaces those in place.
func (x *expansion) mapToPatch(release *translate.Release, c container, layouts map[string]layout) error {
	isShipped := func(flag string) bool { return ships(release, flag) }
	var arguments, unpatched []string
	for key, value := range yamledit.Entries(x.arguments(c)) {
		if isShipped(key.Value) {
			continue
		}
		arguments = append(arguments, key.Value+"="+value.Value)
		if !slices.Contains(x.patchedFlags, key.Value) {
			unpatched = append(unpatched, key.Value)
		}
	}
	if len(arguments) == 0 {
		return nil
	}
	if len(x.resource().Spec.ManifestPatches) > 0 {
		return errors.New(
			"the operator refuses patches beside manifestPatches; move those to spec.patches, or leave --ordered out")
	}
	l, err := x.findLayout(release, layouts)
	if err != nil {
		return err
	}
	slices.Sort(arguments)
	switch {
	case len(unpatched) == 1 && slices.Equal(unpatched, slices.DeleteFunc(slices.Clone(x.mappedFlags), isShipped)):
		// With only one flag in its map, the file's order is already fixed. Another order would restart the pods.
		arguments = slices.DeleteFunc(arguments, func(a string) bool { return strings.HasPrefix(a, unpatched[0]+"=") })
	case !l.hasArgs:
		// A patch cannot append to a missing list. One flag stays in the map, so that the operator creates the list.
		arguments = arguments[1:]
	}
	if len(arguments) > 0 {
		x.writePatch(c, l, arguments)
	}
	return nil
}

func (x *expansion) writePatch(c container, l layout, arguments []string) {
	path := "/" + strings.Join(workload.ContainersPath(strconv.Itoa(l.container), "args", "-"), "/")
	add := yamledit.Set(yamledit.Set(nil, yamledit.String("add"), "op"), yamledit.String(path), "path")
	operations := yamledit.Append(nil)
	for _, argument := range arguments {
		flag, _, _ := strings.Cut(argument, "=")
		x.node = yamledit.Delete(x.node, c.pathIn(x.node, "args", flag)...)
		operations = yamledit.Append(operations, yamledit.Set(add, yamledit.String(argument), "value"))
	}
	x.prune(c)
	patch := yamledit.Set(nil, yamledit.String("Deployment"), "target", "kind")
	patch = yamledit.Set(patch, yamledit.String(l.deployment), "target", "name")
	patch = yamledit.Set(patch, yamledit.String(patchMark+string(yamledit.YAML(operations))), "patch")
	// The patch comes first, as the map did, so that the resource's own patches still win.
	patches := yamledit.Append(yamledit.Get(x.node, "spec", "patches"))
	patches.Content = slices.Insert(patches.Content, 0, patch)
	x.node = yamledit.Set(x.node, patches, "spec", "patches")
}

// patchToMap turns the patch of an earlier run back into a map. The resource stays
// ordered if the operator supports patches.
func (x *expansion) patchToMap(patches []operator.Patch, c container) {
	x.mappedFlags = keys(x.arguments(c))
	i := slices.IndexFunc(patches, func(p operator.Patch) bool { return strings.HasPrefix(p.Patch, patchMark) })
	if i < 0 {
		return
	}
	operations, err := yamledit.ParseValue("the patch", []byte(patches[i].Patch))
	if err != nil || operations == nil || slices.ContainsFunc(operations.Content, isHandWritten) {
		return
	}
	for _, operation := range operations.Content {
		flag, value, _ := strings.Cut(yamledit.Text(operation, "value"), "=")
		x.setArgument(c, flag, value)
		x.patchedFlags = append(x.patchedFlags, flag)
	}
	x.node = yamledit.Delete(x.node, "spec", "patches", strconv.Itoa(i))
	x.ordered = x.ordered || x.policy.Operator.HasPatches()
}

// isHandWritten reports whether a patch operation does anything other than append --flag=value.
func isHandWritten(operation *yaml.Node) bool {
	return yamledit.Text(operation, "op") != "add" || !strings.HasSuffix(yamledit.Text(operation, "path"), "/args/-") ||
		!strings.Contains(yamledit.Text(operation, "value"), "=")
}
