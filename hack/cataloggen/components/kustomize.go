package components

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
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

// kustomize builds a copy of a kustomization that is reduced to its Deployments and the objects that use a variable.
// CRDs take nearly all the time of a full build, and some are generated or remote, so a full build would fail or need
// the network.
func kustomize(tree fs.FS, folder string) ([]byte, error) {
	reduced := &reducer{tree: tree, files: filesys.MakeFsInMemory()}
	if err := reduced.addKustomization(folder); err != nil {
		return nil, err
	}
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone // The copy holds nothing from outside the repository.
	resources, err := krusty.MakeKustomizer(options).Run(reduced.files, "/"+folder)
	if err != nil {
		return nil, err
	}
	return resources.AsYaml()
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

// kustomization also accepts a plain path as a patch, as kustomize did before v5.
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

// reducer copies the files of a kustomization into memory, omitting everything that cannot change a Deployment's
// name, namespace, replicas or containers, and that uses no variable.
type reducer struct {
	tree  fs.FS
	files filesys.FileSystem
}

func (r *reducer) addKustomization(folder string) error {
	name := kustomizationIn(r.tree, folder)
	if r.files.Exists("/" + name) {
		return nil
	}
	// Create the file now, so that a cycle of kustomizations ends.
	if err := r.files.WriteFile("/"+name, nil); err != nil {
		return err
	}
	text, err := fs.ReadFile(r.tree, name)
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
	cut.Resources, resourcesErr = r.addResources(folder, full.Resources)
	cut.Components, componentsErr = r.addResources(folder, full.Components)
	cut.Patches, patchesErr = r.patches(folder, &full)
	text, err = k8syaml.Marshal(cut)
	return errors.Join(resourcesErr, componentsErr, patchesErr, err, r.files.WriteFile("/"+name, text))
}

// addResources copies and returns the resources that may contain a Deployment or a variable. It skips any resource that
// is not in the tree, such as a URL.
func (r *reducer) addResources(folder string, resources []string) (kept []string, err error) {
	for _, resource := range resources {
		name := path.Join(folder, resource)
		if kustomizationIn(r.tree, name) != "" {
			if err := r.addKustomization(name); err != nil {
				return nil, err
			}
			kept = append(kept, resource)
			continue
		}
		text, _ := fs.ReadFile(r.tree, name)
		documents := slices.DeleteFunc(strings.Split(string(text), "\n---"), func(document string) bool {
			return !isDeployment(document) && !usesVariable(document)
		})
		if len(documents) > 0 {
			if err := r.files.WriteFile("/"+name, []byte(strings.Join(documents, "\n---")+"\n")); err != nil {
				return nil, err
			}
			kept = append(kept, resource)
		}
	}
	return kept, nil
}

// patches returns a kustomization's Deployment patches, inlined and in the order in which they apply. Each patch
// gets a target, because only a targeted patch may match nothing, as happens when its Deployment is remote.
func (r *reducer) patches(folder string, k *kustomization) (kept []types.Patch, err error) {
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
			if text, err = fs.ReadFile(r.tree, path.Join(folder, patch.Path)); err != nil {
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

// deploymentDocuments finds Deployments by searching the text, which avoids parsing the large CRDs.
func deploymentDocuments(text []byte) []string {
	documents := strings.Split(string(text), "\n---")
	return slices.DeleteFunc(documents, func(document string) bool { return !isDeployment(document) })
}

func isDeployment(document string) bool { return strings.Contains("\n"+document, "\nkind: Deployment") }

// usesVariable leaves out CRDs, in whose descriptions a ${...} is prose.
func usesVariable(document string) bool {
	return strings.Contains(document, "${") && !strings.Contains("\n"+document, "\nkind: CustomResourceDefinition")
}
