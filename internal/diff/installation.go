package diff

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// installation is one provider's manager in one state.
type installation struct {
	*planner.Target

	// pod holds what the files say of its pods, apart from the manager's command line.
	pod string
}

func (i *installation) provider() string   { return i.Plan.Provider }
func (i *installation) namespaced() string { return i.provider() + " " + i.Object.Namespace }
func (i *installation) identity() string {
	return i.namespaced() + " " + i.Request.Manager.Workload.Name
}

// container returns the manager's container as it will be stored.
func (i *installation) container() providerflags.Container {
	var c providerflags.Container
	if m := i.Request.Manager; len(m.Workload.Containers) > 0 {
		c = m.Workload.Containers[m.Container]
	}
	c.Command, c.Args = i.Plan.Command, i.Plan.Args
	return c
}

func installationsOf(set *input.Set, result planner.Result) (installations []*installation) {
	// A tuning that was judged with its operator resource is no second installation.
	withResource := map[int]bool{}
	for i := range result.Targets {
		t := &result.Targets[i]
		if t.Object.Subject == providerflags.SubjectTuning && withResource[t.Tuning] {
			continue
		}
		withResource[t.Tuning] = t.Resource >= 0
		installations = append(installations, &installation{t, podSettings(set, t)})
	}
	return installations
}

// values returns the effective value of each flag and gate, spelt in one way.
func (i *installation) values() (values []*providerflags.Setting) {
	req, variables := i.Request, cmdline.Variables{Placeholders: i.Request.Placeholders}
	req.Version, req.Manager.Workload.Containers, req.Manager.Container = i.Plan.Release, []providerflags.Container{i.container()}, 0
	release, _ := i.Registry.Resolve(req)
	if release == nil {
		// Of an unknown release, only the arguments can be shown.
		for _, item := range cmdline.Split(i.Plan.Args) {
			if flag := item.Flag(); flag != "" {
				values = append(values, &providerflags.Setting{Flag: flag, Value: cmp.Or(item.Value(), "true"), Source: item.Head})
			}
		}
		return values
	}
	types := map[string]v1alpha1.FlagType{}
	for _, f := range release.FlagSet().Flags {
		types[f.Name] = f.Type
	}
	for _, s := range slices.Concat(i.Registry.Values(req), i.Registry.GateValues(req)) {
		if value, known := variables.AtDefaults(s.Value); known {
			s.Value = value
		}
		switch {
		case s.Gate != "":
			s.Value = cmdline.Canonical(v1alpha1.TypeBool, s.Value)
		case s.Role == v1alpha1.RoleFeatureGates:
			continue
		default:
			s.Value = cmdline.Canonical(types[s.Flag], s.Value)
		}
		values = append(values, &s)
	}
	return values
}

// podSettings returns the rest of a target's pod template, and what its
// operator resource adds to that, in a form in which layout does not count.
func podSettings(set *input.Set, t *planner.Target) string {
	var settings string
	if t.HasDeployment() {
		template := yamledit.Get(set.Deployments[t.Object.Index].Manifest, "spec", "template")
		manager := []string{"spec", "containers", strconv.Itoa(t.Request.Manager.Container)}
		settings = canonical(yamledit.Delete(yamledit.Delete(template, append(manager, "args")...), append(manager, "command")...))
	}
	if t.Resource >= 0 {
		deployment := yamledit.Delete(yamledit.Get(set.Node(providerflags.SubjectResource, t.Resource), "spec", "deployment"), "replicas")
		settings += canonical(yamledit.Delete(deployment, "containers"))
		for _, container := range yamledit.Items(deployment, "containers") {
			// An entry that only names its container changes nothing.
			if rest := canonical(yamledit.Delete(yamledit.Delete(container, "args"), "name")); rest != "" {
				settings += yamledit.Text(container, "name") + rest
			}
		}
		settings += podPatches(set.Resources[t.Resource].Spec)
	}
	return settings
}

// canonical returns a tree as JSON with sorted keys, or "" for an empty one.
func canonical(node *yaml.Node) string {
	if node == nil || len(node.Content) == 0 {
		return ""
	}
	var value any
	_ = json.Unmarshal(yamledit.JSON(node), &value) // It was just encoded.
	sorted, _ := json.Marshal(value)
	return string(sorted)
}
