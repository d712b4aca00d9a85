package diff

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// installation is one provider's manager in one state.
type installation struct {
	*planner.Target

	// pod is the result of [podSettings].
	pod string
}

func (i *installation) provider() string   { return i.Plan.Provider }
func (i *installation) namespaced() string { return i.provider() + " " + i.Object.Namespace }
func (i *installation) identity() string {
	return i.namespaced() + " " + i.Request.Manager.Workload.Name
}

// installationKeys match the installations of two states, strictest first.
var installationKeys = []func(*installation) string{
	(*installation).identity, (*installation).namespaced, (*installation).provider,
}

// container returns the manager's container as it will be stored.
func (i *installation) container() translate.Container {
	var c translate.Container
	if m := i.Request.Manager; len(m.Workload.Containers) > 0 {
		c = m.Workload.Containers[m.Container]
	}
	c.Command, c.Args = i.Plan.Command, i.Plan.Args
	return c
}

func installationsOf(set *input.Set, result planner.Result) (installations []*installation) {
	// A tuning that was planned together with its operator resource is not a second installation.
	withResource := map[int]bool{}
	for i := range result.Targets {
		t := &result.Targets[i]
		if t.Object.Subject == translate.SubjectTuning && withResource[t.Tuning] {
			continue
		}
		withResource[t.Tuning] = t.Resource >= 0
		installations = append(installations, &installation{t, podSettings(set, t)})
	}
	return installations
}

// values returns the effective value of each flag and gate, in canonical form, and the release if it is known.
func (i *installation) values() (values []*translate.Setting, release *translate.Release) {
	req, variables := i.Request, cmdline.Variables{Placeholders: i.Request.Placeholders}
	req.Version = i.Plan.Release
	req.Manager.Workload.Containers, req.Manager.Container = []translate.Container{i.container()}, 0
	release, _ = i.Registry.Resolve(req)
	if release == nil {
		// For an unknown release, only the arguments can be shown.
		for _, item := range cmdline.Split(i.Plan.Args) {
			if flag := item.Flag(); flag != "" {
				value := cmp.Or(item.Value(), "true")
				values = append(values, &translate.Setting{Flag: flag, Value: value, Source: item.Head})
			}
		}
		return values, nil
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
	return values, release
}

// podSettings returns a target's pod template and its operator resource's changes to that template, in a form
// that ignores formatting. It leaves out the manager's command line, which the plan has.
func podSettings(set *input.Set, t *planner.Target) string {
	var settings string
	if t.HasDeployment() {
		template := yamledit.Get(set.Deployments[t.Object.Index].Manifest, "spec", "template")
		manager := []string{"spec", "containers", strconv.Itoa(t.Request.Manager.Container)}
		template = yamledit.Delete(template, append(manager, "args")...)
		settings = canonical(yamledit.Delete(template, append(manager, "command")...))
	}
	if t.Resource >= 0 {
		deployment := yamledit.Get(set.Node(translate.SubjectResource, t.Resource), "spec", "deployment")
		settings += canonical(deployment, "replicas", "containers")
		for _, container := range yamledit.Items(deployment, "containers") {
			// An entry that only names its container changes nothing.
			if rest := canonical(container, "args", "name"); rest != "" {
				settings += yamledit.Text(container, "name") + rest
			}
		}
		settings += podPatches(set.Resources[t.Resource].Spec)
	}
	return settings
}

// canonical returns a tree as JSON with sorted keys and without some of its fields, or "" if nothing is left.
func canonical(node *yaml.Node, without ...string) string {
	for _, key := range without {
		node = yamledit.Delete(node, key)
	}
	if node == nil || len(node.Content) == 0 {
		return ""
	}
	var value any
	_ = json.Unmarshal(yamledit.JSON(node), &value) // It was just encoded.
	sorted, _ := json.Marshal(value)
	return string(sorted)
}

// podPatches returns what a resource's patches do to the pod template, apart from the arguments.
func podPatches(spec operator.Spec) string {
	patches := slices.Clone(spec.ManifestPatches)
	for _, p := range spec.Patches {
		patches = append(patches, p.Patch)
	}
	var changes strings.Builder
	for _, text := range patches {
		patch, _ := manifest.Parse("", []byte(text)) // The planner reports a malformed patch.
		for _, operation := range patch.Items() {
			path := operation.Text("path")
			if strings.HasPrefix(path, "/spec/template") && !strings.Contains(path, "/args") {
				changes.WriteString(canonical(operation.Node))
			}
		}
		template := patch.Get("spec", "template")
		changes.WriteString(canonical(yamledit.Delete(template.Node, "spec", "containers")))
		for _, container := range template.Items("spec", "containers") {
			changes.WriteString(canonical(container.Node, "args", "name"))
		}
	}
	return changes.String()
}
