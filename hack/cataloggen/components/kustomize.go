package components

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"
	k8syaml "sigs.k8s.io/yaml"
)

// kustomize builds a copy of a kustomization that is cut down to its
// Deployments. The CRDs take nearly all the time of a full build, and some are
// generated or remote, so that a full build would fail or need the network.
func (b *Builder) kustomize(tree fs.FS, folder string) ([]byte, error) {
	if b.built == nil {
		b.built = map[string][]byte{}
	}
	cut := &cutDown{tree: tree, files: map[string][]byte{}}
	if err := cut.addKustomization(folder); err != nil {
		return nil, err
	}
	key, memory := []byte(folder), filesys.MakeFsInMemory()
	for _, name := range slices.Sorted(maps.Keys(cut.files)) {
		key = fmt.Appendf(key, "\x00%s\x00%s", name, cut.files[name])
		if err := memory.WriteFile("/"+name, cut.files[name]); err != nil {
			return nil, err
		}
	}
	if text, ok := b.built[string(key)]; ok {
		return text, nil
	}
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone // The copy holds nothing from outside the repository.
	resources, err := krusty.MakeKustomizer(options).Run(memory, "/"+folder)
	if err != nil {
		return nil, err
	}
	text, err := resources.AsYaml()
	if err == nil {
		b.built[string(key)] = text
	}
	return text, err
}

// kustomizationIn returns the path of a folder's kustomization, if it has one.
func kustomizationIn(tree fs.FS, folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := fs.Stat(tree, path.Join(folder, name)); err == nil {
			return path.Join(folder, name)
		}
	}
	return ""
}

// kustomization also takes a patch as a plain path, as kustomize did before v5.
type kustomization struct {
	types.Kustomization

	Patches []patchOrPath `json:"patches"`
}

type patchOrPath types.Patch

func (p *patchOrPath) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, &p.Path)
	}
	return json.Unmarshal(text, (*types.Patch)(p))
}

// cutDown collects the files of a kustomization, less all that cannot change
// a Deployment's name, namespace, replicas or containers.
type cutDown struct {
	tree  fs.FS
	files map[string][]byte
}

func (c *cutDown) addKustomization(folder string) error {
	name := kustomizationIn(c.tree, folder)
	if _, seen := c.files[name]; seen {
		return nil
	}
	c.files[name] = nil
	text, err := fs.ReadFile(c.tree, name)
	if err != nil {
		return err
	}
	var full kustomization
	if err := k8syaml.Unmarshal(text, &full); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	full.FixKustomization()
	cut := types.Kustomization{
		TypeMeta: full.TypeMeta, Namespace: full.Namespace, NamePrefix: full.NamePrefix, NameSuffix: full.NameSuffix,
		Images: full.Images, Replicas: full.Replicas,
		// Kustomize refuses a kustomization that is empty.
		CommonAnnotations: map[string]string{"cut": "true"},
	}
	var resourcesErr, componentsErr, patchesErr error
	cut.Resources, resourcesErr = c.addResources(folder, full.Resources)
	cut.Components, componentsErr = c.addResources(folder, full.Components)
	cut.Patches, patchesErr = c.patches(folder, &full)
	c.files[name], err = k8syaml.Marshal(cut)
	return errors.Join(resourcesErr, componentsErr, patchesErr, err)
}

// addResources returns those of a kustomization's resources that may hold a
// Deployment. It passes over what the tree lacks, such as a URL.
func (c *cutDown) addResources(folder string, resources []string) (kept []string, err error) {
	for _, resource := range resources {
		name := path.Join(folder, resource)
		if kustomizationIn(c.tree, name) != "" {
			if err := c.addKustomization(name); err != nil {
				return nil, err
			}
			kept = append(kept, resource)
			continue
		}
		text, _ := fs.ReadFile(c.tree, name)
		if deployments := onlyDeployments(text); len(deployments) > 0 {
			c.files[name], kept = deployments, append(kept, resource)
		}
	}
	return kept, nil
}

// patches returns a kustomization's patches of Deployments, inline and in the
// order in which they apply. Each is given a target, since kustomize only then
// allows that it matches nothing, as when its Deployment is remote.
func (c *cutDown) patches(folder string, k *kustomization) (kept []types.Patch, err error) {
	var all []types.Patch
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // Older releases use it.
		if isDeployment(string(patch)) {
			all = append(all, types.Patch{Patch: string(patch)})
		} else {
			all = append(all, types.Patch{Path: string(patch)})
		}
	}
	for _, patch := range k.Patches {
		all = append(all, types.Patch(patch))
	}
	for _, patch := range append(all, k.PatchesJson6902...) { //nolint:staticcheck // Older releases use it.
		if patch.Target != nil && patch.Target.Kind != "" && patch.Target.Kind != "Deployment" {
			continue
		}
		text := []byte(patch.Patch)
		if patch.Path != "" {
			// Some patches are written by make, to set the image's tag.
			if text, err = fs.ReadFile(c.tree, path.Join(folder, patch.Path)); err != nil {
				continue
			}
		}
		if patch.Target != nil {
			kept = append(kept, types.Patch{Patch: string(text), Target: patch.Target})
			continue
		}
		for _, document := range deploymentDocuments(text) {
			var patched object
			if err := yaml.Unmarshal([]byte(document), &patched); err != nil {
				return nil, fmt.Errorf("%s: %w", path.Join(folder, patch.Path), err)
			}
			target := resid.NewResIdKindOnly("Deployment", patched.Metadata.Name)
			kept = append(kept, types.Patch{Patch: document, Target: &types.Selector{ResId: target}})
		}
	}
	return kept, nil
}

// deploymentDocuments finds Deployments by their text, to spare parsing the CRDs.
func deploymentDocuments(text []byte) []string {
	return slices.DeleteFunc(strings.Split(string(text), "\n---"), func(document string) bool { return !isDeployment(document) })
}

func isDeployment(document string) bool { return strings.Contains("\n"+document, "\nkind: Deployment") }

func onlyDeployments(text []byte) []byte {
	var kept []byte
	for _, document := range deploymentDocuments(text) {
		kept = fmt.Appendf(kept, "---\n%s\n", strings.TrimPrefix(document, "---"))
	}
	return kept
}
