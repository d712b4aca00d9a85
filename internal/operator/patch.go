package operator

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"gopkg.in/yaml.v3"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Patch is an entry of spec.patches: a JSON patch, or else a merge patch.
type Patch struct {
	Patch  string `json:"patch"`
	Target struct {
		Group         string `json:"group"`
		Version       string `json:"version"`
		Kind          string `json:"kind"`
		Name          string `json:"name"`
		Namespace     string `json:"namespace"`
		LabelSelector string `json:"labelSelector"`
	} `json:"target"`
}

func (a *application) applyPatches(p *Resource, r *providerflags.Registry) {
	if len(p.Spec.Patches) > 0 && len(p.Spec.ManifestPatches) > 0 {
		a.report(providerflags.Error, providerflags.CodeInvalidPatch, "spec.patches", "the operator refuses patches beside manifestPatches; use only one of them")
		return
	}
	names := r.Names(p.Provider)
	for i, patch := range p.Spec.Patches {
		field := fmt.Sprintf("spec.patches[%d].patch", i)
		if content := a.parsePatch(patch.Patch, field); content != nil && a.isTarget(p, patch, names, field) {
			a.applyPatch(content, names, field)
		}
	}
	for i, text := range p.Spec.ManifestPatches {
		field := fmt.Sprintf("spec.manifestPatches[%d]", i)
		content := a.parsePatch(text, field)
		if yamledit.Text(content, "kind") != "Deployment" || !a.hasName(yamledit.Text(content, "metadata", "name"), names) {
			continue
		}
		if yamledit.Text(content, "apiVersion") == "" {
			a.report(providerflags.Warning, providerflags.CodeIgnoredField, field, "the operator silently ignores a patch without apiVersion; add apiVersion: apps/v1")
			continue
		}
		a.applyPatch(content, names, field)
	}
}

func (a *application) parsePatch(text, field string) *yaml.Node {
	content, err := yamledit.ParseValue("the patch", []byte(text))
	if isOversized(content) {
		err = fmt.Errorf("holds a map or a list of more than %d entries, which is the limit; split the patch", maxEntries)
	}
	if err != nil {
		a.report(providerflags.Error, providerflags.CodeInvalidPatch, field, err.Error())
		return nil
	}
	return content
}

func (a *application) hasName(name string, names providerflags.Names) bool {
	return name == "" || name == a.Deployment.Workload.Name || a.Node == nil && !a.Several && slices.Contains(names.Deployments, name)
}

// isTarget leaves the namespace out, since the operator moves every object into its own.
func (a *application) isTarget(p *Resource, patch Patch, names providerflags.Names, field string) bool {
	target := patch.Target
	fits := func(selector, value string) bool { return selector == "" || selector == value }
	if !fits(target.Group, "apps") || !fits(target.Version, "v1") || !fits(target.Kind, "Deployment") || !a.hasName(target.Name, names) {
		return false
	}
	selector, err := labels.Parse(target.LabelSelector)
	if err != nil {
		a.report(providerflags.Error, providerflags.CodeInvalidPatch, strings.TrimSuffix(field, "patch")+"target.labelSelector",
			fmt.Sprintf("is no label selector (%.200q); write one such as control-plane=controller-manager", err.Error()))
		return false
	}
	have := labels.Set{}
	if a.Node == nil {
		have["control-plane"] = "controller-manager" // Cluster API's convention for a manager.
	}
	for key, value := range yamledit.Entries(yamledit.Get(a.Node, "metadata", "labels")) {
		have[key.Value] = value.Value
	}
	have[providerflags.ProviderLabel] = p.Provider
	return selector.Matches(have)
}

func (a *application) applyPatch(patch *yaml.Node, names providerflags.Names, field string) {
	if a.Node == nil && patch.Kind == yaml.SequenceNode {
		a.readOperations(patch, names, field)
		return
	}
	patched, err := a.patched(patch)
	if err != nil {
		a.report(providerflags.Error, providerflags.CodeInvalidPatch, field, fmt.Sprintf(
			"the operator cannot apply this to the Deployment %q (%.200q); correct its path or its value", a.Deployment.Workload.Name, err.Error()))
		return
	}
	if replaced := yamledit.Get(patch, workload.ContainersPath()...); replaced != nil && slices.ContainsFunc(replaced.Content, func(c *yaml.Node) bool {
		return yamledit.Text(c, "image") == ""
	}) {
		a.report(providerflags.Warning, providerflags.CodeInvalidPatch, field,
			"a merge patch replaces the whole list of containers, so this one loses its image and all else; use a JSON patch in spec.patches")
	}
	mentioned := sets.New(scalars(patch)...)
	for _, c := range patched {
		i := a.containerIndex(c.Name)
		if i < 0 {
			continue
		}
		before := sets.New(slices.Concat(a.containers[i].Command, a.containers[i].Args)...)
		for _, token := range slices.Concat(c.Command, c.Args) {
			if !before.Has(token) || mentioned.Has(token) {
				a.trace(i, token, field)
			}
		}
		if !isRepeat(a.containers[i].Args, c.Args) {
			a.containers[i].Args = c.Args
		}
		a.containers[i].Command = c.Command
		a.containers[i].Image = cmp.Or(c.Image, a.containers[i].Image)
	}
}

// isRepeat reports whether after only appends what an earlier render already did.
func isRepeat(before, after []string) bool {
	if len(after) <= len(before) || !slices.Equal(before, after[:len(before)]) {
		return false
	}
	appended := after[len(before):]
	for i := range len(before) - len(appended) + 1 {
		if slices.Equal(before[i:i+len(appended)], appended) {
			// It counts only if nothing after it sets the same flags again.
			return !slices.ContainsFunc(before[i+len(appended):], func(later string) bool {
				name, _, _ := strings.Cut(later, "=")
				return slices.ContainsFunc(appended, func(token string) bool { return token == name || strings.HasPrefix(token, name+"=") })
			})
		}
	}
	return false
}

func scalars(node *yaml.Node) []string {
	values := []string{node.Value}
	for _, child := range node.Content {
		values = append(values, scalars(child)...)
	}
	return values
}

// patched returns the Deployment's containers after a patch.
func (a *application) patched(patch *yaml.Node) ([]providerflags.Container, error) {
	object := a.Node
	if object == nil {
		object = yamledit.Set(nil, yamledit.String("Deployment"), "kind")
	} else {
		object = workload.WithContainers(object, a.containers)
	}
	var result []byte
	var err error
	switch patch.Kind {
	case yaml.SequenceNode:
		var operations jsonpatch.Patch
		if operations, err = jsonpatch.DecodePatch(yamledit.JSON(patch)); err == nil {
			options := jsonpatch.NewApplyOptions()
			options.AccumulatedCopySizeLimit = maxCopied
			result, err = operations.ApplyWithOptions(yamledit.JSON(object), options)
		}
	case yaml.MappingNode:
		result, err = jsonpatch.MergePatch(yamledit.JSON(object), yamledit.JSON(patch))
	default:
		err = errors.New("it is neither a list of operations nor an object")
	}
	if err != nil {
		return nil, err
	}
	node, err := yamledit.ParseValue("the patched Deployment", result)
	if err != nil {
		return nil, err
	}
	patched, problems := workload.Read(node)
	if len(problems) > 0 {
		return nil, errors.New(problems[0].Field + ": " + problems[0].Message)
	}
	if a.Node != nil {
		a.Node = node // Later patches build on this one.
	}
	return patched.Containers, nil
}

// maxCopied bounds what a patch's copy operations can add, in bytes.
const maxCopied = 1 << 20

var containerPath = regexp.MustCompile(`^/spec/template/spec/containers/(\d+)/(args|image)(/[-\d]+)?$`)

// readOperations takes the arguments that a JSON patch adds, when there is no
// Deployment to apply it to. An index says which container is meant only if
// the manager is the only one.
func (a *application) readOperations(patch *yaml.Node, names providerflags.Names, field string) {
	for _, operation := range patch.Content {
		path := containerPath.FindStringSubmatch(yamledit.Text(operation, "path"))
		value := yamledit.Get(operation, "value")
		if a.Manager < 0 || path == nil || value == nil || !slices.Contains([]string{"add", "replace"}, yamledit.Text(operation, "op")) {
			continue
		}
		if index, _ := strconv.Atoi(path[1]); index > 0 || names.SidecarFirst {
			a.report(providerflags.Note, providerflags.CodeUnknownContainer, field,
				"only the Deployment can tell which container this patch means; pass the provider's components too")
			return
		}
		manager := &a.containers[a.Manager]
		values := []*yaml.Node{value}
		switch {
		case path[2] == "image":
			manager.Image = value.Value
			continue
		case path[3] == "":
			manager.Args, values = nil, value.Content
		}
		for _, token := range values {
			manager.Args = append(manager.Args, token.Value)
			a.trace(a.Manager, token.Value, field)
		}
	}
}
