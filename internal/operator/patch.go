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

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
)

func (c *customizer) applyPatches() {
	spec := &c.resource.Spec
	if len(spec.Patches) > 0 && len(spec.ManifestPatches) > 0 {
		c.Findings = append(c.Findings, schemaError(translate.CodeInvalidPatch, "spec.patches",
			"the operator refuses patches beside manifestPatches; use only one of them"))
		return
	}
	for i, patch := range spec.Patches {
		at := specPath.child("patches").entry(strconv.Itoa(i))
		content := c.parsePatch(patch.Patch, at.child("patch").field)
		if content != nil && c.isTarget(patch.Target, content, at.child("target")) {
			c.applyPatch(content, at.child("patch").field)
		}
	}
	for i, patch := range spec.ManifestPatches {
		field := fmt.Sprintf("spec.manifestPatches[%d]", i)
		switch content := c.parsePatch(patch, field); {
		case yamledit.Text(content, "kind") != "Deployment" || !c.hasName(yamledit.Text(content, "metadata", "name")):
		case yamledit.Text(content, "apiVersion") == "":
			c.Findings = append(c.Findings, ignoredField(field,
				"the operator silently ignores a patch without apiVersion; add apiVersion: apps/v1"))
		default:
			c.applyPatch(content, field)
		}
	}
}

func (c *customizer) parsePatch(patch, field string) *yaml.Node {
	content, err := yamledit.ParseValue("the patch", []byte(patch))
	if isOversized(content) {
		err = fmt.Errorf("holds a map or a list of more than %d entries, which is the limit; split the patch",
			maxEntries)
	}
	if err != nil {
		c.report(translate.Error, translate.CodeInvalidPatch, field, err.Error())
		return nil
	}
	return content
}

// hasName reports whether a patch's name selects the Deployment. The manager's placeholder matches the Deployment name
// of any release.
func (c *customizer) hasName(name string) bool {
	isManagerPlaceholder := c.deployment.Node == nil && c.deployment.Manager >= 0
	return name == "" || name == c.Workload.Name || isManagerPlaceholder && slices.Contains(c.names.Deployments, name)
}

// isTarget reports whether a patch selects the Deployment, and reports a target that cannot be what was meant.
func (c *customizer) isTarget(target PatchTarget, patch *yaml.Node, at fieldPath) bool {
	fits := func(selector, value string) bool { return selector == "" || selector == value }
	if !fits(target.Group, "apps") || !fits(target.Version, "v1") || !fits(target.Kind, "Deployment") ||
		!c.hasName(target.Name) {
		return false
	}
	// The operator moves every object into the resource's namespace before it patches.
	if own := c.resource.metadata.Namespace; own != "" && !fits(target.Namespace, own) &&
		!cmdline.HasPlaceholder(own+target.Namespace) {
		c.Findings = append(c.Findings, ignoredField(at.child("namespace").field, fmt.Sprintf(
			"matches nothing, as the operator puts every object in %s; remove the field", text.Quote(own))))
		return false
	}
	selector, err := labels.Parse(target.LabelSelector)
	if err != nil {
		c.report(translate.Error, translate.CodeInvalidPatch, at.child("labelSelector").field,
			fmt.Sprintf("is no label selector (%q); write one such as control-plane=controller-manager",
				text.Clip(err.Error(), 200)))
		return false
	}

	// These are the labels that clusterctl gives every object of the components.
	have := labels.Set{translate.ProviderLabel: c.resource.Provider, "clusterctl.cluster.x-k8s.io": ""}
	if target.Group+target.Kind+target.Name == "" && selector.Matches(have) && editsPodTemplate(patch) {
		severity, outcome := translate.Error, "the install fails on the first that is no Deployment"
		if patch.Kind == yaml.MappingNode {
			severity, outcome = translate.Warning, "each of them gets a pod template"
		}
		c.report(severity, translate.CodeInvalidPatch, at.field,
			"fits every object of the provider, so "+outcome+"; set target.kind")
	}
	if c.deployment.Node == nil {
		have["control-plane"] = "controller-manager" // Cluster API's convention for a manager.
	}
	for key, value := range yamledit.Entries(yamledit.Get(c.deployment.Node, "metadata", "labels")) {
		have[key.Value] = cmp.Or(have[key.Value], value.Value)
	}
	return selector.Matches(have)
}

func editsPodTemplate(patch *yaml.Node) bool {
	inTemplate := func(op *yaml.Node) bool { return strings.HasPrefix(yamledit.Text(op, "path"), "/spec/template/") }
	return yamledit.Get(patch, "spec", "template") != nil || slices.ContainsFunc(patch.Content, inTemplate)
}

func (c *customizer) applyPatch(patch *yaml.Node, field string) {
	if c.deployment.Node == nil && patch.Kind == yaml.SequenceNode {
		c.applyOperations(patch, field)
		return
	}
	patched, err := c.patched(patch)
	if err != nil {
		c.report(translate.Error, translate.CodeInvalidPatch, field, fmt.Sprintf(
			"the operator cannot apply this to the Deployment %q (%q); correct its path or its value",
			c.Workload.Name, text.Clip(err.Error(), 200)))
		return
	}
	lacksImage := func(container *yaml.Node) bool { return yamledit.Text(container, "image") == "" }
	replaced := yamledit.Get(patch, workload.ContainersPath()...)
	if replaced != nil && slices.ContainsFunc(replaced.Content, lacksImage) {
		c.report(translate.Warning, translate.CodeInvalidPatch, field,
			"a merge patch replaces the whole list of containers, so this one loses its image; use a JSON patch")
	}
	mentioned := sets.New(scalars(patch)...)
	for _, container := range patched {
		i := c.containerIndex(container.Name)
		if i < 0 {
			continue
		}
		before := sets.New(slices.Concat(c.Workload.Containers[i].Command, c.Workload.Containers[i].Args)...)
		for _, token := range slices.Concat(container.Command, container.Args) {
			if !before.Has(token) || mentioned.Has(token) {
				c.notePatched(i, token, field)
			}
		}
		if !alreadyAppended(c.Workload.Containers[i].Args, container.Args) {
			c.Workload.Containers[i].Args = container.Args
		}
		c.Workload.Containers[i].Command = container.Command
		c.Workload.Containers[i].Image = cmp.Or(container.Image, c.Workload.Containers[i].Image)
	}
}

// alreadyAppended reports whether a patch only appends arguments that an earlier render already appended.
func alreadyAppended(before, after []string) bool {
	if len(after) <= len(before) || !slices.Equal(before, after[:len(before)]) {
		return false
	}
	appended := after[len(before):]
	for i := range len(before) - len(appended) + 1 {
		if slices.Equal(before[i:i+len(appended)], appended) {
			// It counts only if nothing after it sets the same flags again.
			return !slices.ContainsFunc(before[i+len(appended):], func(later string) bool {
				name, _, _ := strings.Cut(later, "=")
				return slices.ContainsFunc(appended, func(arg string) bool {
					return strings.HasPrefix(arg+"=", name+"=")
				})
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
func (c *customizer) patched(patch *yaml.Node) ([]translate.Container, error) {
	object := c.deployment.Node
	if object == nil {
		object = yamledit.Set(nil, yamledit.String("Deployment"), "kind")
	} else {
		object = workload.WithContainers(object, c.Workload.Containers)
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
	if c.deployment.Node != nil {
		c.deployment.Node = node // Later patches build on this one.
	}
	return patched.Containers, nil
}

// maxCopied bounds what a patch's copy operations can add, in bytes.
const maxCopied = 1 << 20

var containerPath = regexp.MustCompile(`^/spec/template/spec/containers/(\d+)(?:/(args|image)(?:/(-|\d+))?)?$`)

// applyOperations follows a JSON patch's edits of a placeholder's images and arguments, and skips other operations. The
// json-patch library, which patches real Deployments, cannot do this. It needs the whole document and fails on a
// missing path or index, but a placeholder lacks most fields and may lack the shipped arguments. It also does not say
// which arguments an operation wrote, and those must be checked even if their position is unknown.
func (c *customizer) applyOperations(patch *yaml.Node, field string) {
	d := c.deployment
	for _, operation := range patch.Content {
		path := containerPath.FindStringSubmatch(yamledit.Text(operation, "path"))
		op, value := yamledit.Text(operation, "op"), yamledit.Get(operation, "value")
		if d.Manager < 0 || path == nil || op != "remove" && (value == nil || op != "add" && op != "replace") {
			continue
		}
		container, _ := strconv.Atoi(path[1])
		switch {
		case path[2] == "" || container >= len(c.Workload.Containers) || !d.fromCatalog && c.names.SidecarFirst:
			c.report(translate.Note, translate.CodeUnknownContainer, field,
				"only the Deployment can tell which container this patch means; pass the provider's components too")
			for _, token := range scalars(patch) {
				if cmdline.FlagName(token) != "" {
					c.warnOfVariable(token, field)
				}
			}
			return
		case path[2] == "image":
			c.Workload.Containers[container].Image = yamledit.Text(value)
		default:
			c.editArguments(container, op, path[3], value, field)
		}
	}
}

// editArguments applies one operation to a placeholder's arguments. position
// is an index, "-" for the end, or empty for the whole list.
func (c *customizer) editArguments(container int, op, position string, value *yaml.Node, field string) {
	var tokens []string
	switch {
	case op == "remove":
	case position == "":
		for _, item := range value.Content {
			tokens = append(tokens, item.Value)
		}
	default:
		tokens = []string{value.Value}
	}
	for _, token := range tokens {
		c.notePatched(container, token, field)
	}
	if len(tokens) > 0 {
		c.noteUnchecked(container, []Argument{{Field: field, FromMap: true}})
	}

	args := c.args(container)
	from, to := len(*args), len(*args)
	switch index, err := strconv.Atoi(position); {
	case position == "":
		from, c.ReplacesGates = 0, c.ReplacesGates || container == c.deployment.Manager
	case err != nil || index >= len(*args) || !c.deployment.fromCatalog:
		// The index is the end or is unknown. Append the argument, so that it is still checked.
	case op == "add":
		from, to = index, index
	default:
		from, to = index, index+1
	}
	*args = slices.Replace(*args, from, to, tokens...)
}

// notePatched traces a token to the patch that wrote it.
func (c *customizer) notePatched(container int, token, field string) {
	c.setOrigin(container, token, field)
	c.warnOfVariable(token, field)
}

// warnOfVariable warns of a ${VAR} in an argument of a patch. The field is the whole patch, so it names the flag.
func (c *customizer) warnOfVariable(token, field string) {
	if !cmdline.HasPlaceholder(token) {
		return
	}
	f := unfilledVariable(field)
	if name := cmdline.FlagName(token); name != "" && !cmdline.HasPlaceholder(name) && !strings.Contains(name, " ") {
		f.Flag, f.Message = name, "--"+text.Name(name)+": "+f.Message
	}
	c.Findings = append(c.Findings, f)
}
