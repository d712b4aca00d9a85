package input

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/script"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Unchecked is a source that concerns a provider and could not be judged.
type Unchecked struct {
	Finding
	// Digest changes when anything changes that the source would have read. It does not depend on where the source is.
	Digest string
}

// Unchecked returns the sources that could not be judged. It reads their files again.
func (r *Repository) Unchecked() (sources []Unchecked) {
	var files cache[[]string]
	named := map[*yaml.Node][]string{}
	versions := sync.OnceValue(r.versionVariables)
	for _, f := range r.Findings {
		if !f.Incomplete {
			// The message of such a note names what decides the versions, so its digest shows a change.
			if f.Code == translate.CodeNotInRepository {
				sources = append(sources, Unchecked{r.Mark(f), digest([]byte(f.Message))})
			}
			continue
		}
		inputs := r.inputs[f]
		digests := slices.Clone(inputs.Settings)
		paths := append(slices.Clone(inputs.Paths), r.tree.RealPath(f.File))
		for _, asker := range filter(inputs.Askers, manifest.Document.Exists) {
			if _, ok := named[asker.Node]; !ok {
				named[asker.Node] = r.loader.filesNamedBy(asker)
			}
			paths = append(paths, named[asker.Node]...)
		}
		for _, path := range unique(paths) {
			digests = append(digests, files.get(path, func() []string { return r.digests(path, map[string]bool{}) })...)
		}
		if f.Code == translate.CodeUnreadForm {
			text, _ := r.tree.Read(r.tree.RealPath(f.File)) // A file that cannot be read counts as empty.
			for _, name := range script.VersionVariables(text) {
				digests = append(digests, versions()[name]...)
			}
		}
		slices.Sort(digests)
		sources = append(sources, Unchecked{r.Mark(f), digest(fmt.Append(nil, f.Code, slices.Compact(digests)))})
	}
	return sources
}

// versionVariables returns the versions that any file of the repository assigns to each variable. A form that is not
// read often takes its versions from another file, such as a sourced script, variables.tf or a role's defaults.
func (r *Repository) versionVariables() map[string][]string {
	versions := map[string][]string{}
	for _, path := range r.loader.textFiles([]string{r.tree.Root}) {
		text, _ := r.tree.Read(path) // A file that cannot be read assigns nothing.
		for name, version := range script.AssignedVersions(r.tree.Name(path), text) {
			versions[name] = append(versions[name], name+"="+version)
		}
	}
	return versions
}

// digests returns a digest for a file, or for each file of a chart or a plain folder. A kustomization's folder has
// none, since its build lists the files that it uses.
func (r *Repository) digests(path string, seen map[string]bool) (digests []string) {
	if !tree.IsDir(path) {
		data, _ := r.tree.Read(path) // A file that cannot be read counts as empty.
		return []string{filepath.Base(path) + " " + digest(data)}
	}
	if seen[path] || r.loader.kustomization(path) != nil && !r.loader.isChart(path) {
		return nil
	}
	seen[path] = true
	r.tree.Walk([]string{path}, tree.Visitor{
		Fail: func(string, error) {},
		Visit: func(_ string, entry tree.Entry) bool {
			if !entry.IsDir && filepath.Ext(entry.Name) != ".md" {
				digests = append(digests, r.digests(entry.Path, seen)...)
			}
			return true
		},
	})
	if ignore := r.tree.Has(path, ".helmignore"); ignore != "" {
		digests = append(digests, r.digests(ignore, seen)...)
	}
	metadata, _ := r.tree.Document(filepath.Join(path, helm.MetadataFile)) // Only a chart has dependencies.
	for _, dependency := range metadata.Items("dependencies") {
		if local := helm.LocalDependency(r.tree, path, dependency); local != "" {
			digests = append(digests, r.digests(local, seen)...)
		}
	}
	return digests
}

func digest(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// withInputs returns the findings of a build, each with what the build read and was given.
func (at buildContext) withInputs(out manifest.Output) []manifest.Finding {
	if len(out.Findings) == 0 {
		return nil
	}
	inputs := manifest.Inputs{Paths: slices.Clone(out.Used), Askers: []manifest.Document{at.asker}}
	// The request is compared as it was built, since patches, variables and values may come from any file.
	documents := []manifest.Document{at.asker}
	for _, s := range at.asked {
		if inputs.Paths = append(inputs.Paths, s.Files...); s.Dir != "" {
			inputs.Paths = append(inputs.Paths, s.Dir)
		}
		documents = slices.Concat(documents, s.Values, []manifest.Document{s.Overlay})
		inputs.Settings = append(inputs.Settings, digest(fmt.Append(nil, s.Chart, s.Version, s.Variables)))
	}
	for _, d := range filter(documents, manifest.Document.Exists) {
		inputs.Settings = append(inputs.Settings, digest(yamledit.JSON(d.Node)))
	}
	findings := slices.Clone(out.Findings)
	for i := range findings {
		findings[i].Inputs = inputs
	}
	return findings
}

// addFinding records a finding on the files themselves. Several builds may give the same finding.
func (r *Repository) addFinding(found manifest.Finding) {
	f := Finding{Finding: found.Finding, Place: NewPlace(found.Position, Ref{}), ofMachine: found.OfMachine}
	inputs, known := r.inputs[f]
	if !known {
		r.Findings = append(r.Findings, f)
	}
	inputs.Paths = slices.Concat(inputs.Paths, found.Inputs.Paths, found.Unbuilt)
	inputs.Settings = append(inputs.Settings, found.Inputs.Settings...)
	inputs.Askers = append(inputs.Askers, found.Inputs.Askers...)
	r.inputs[f] = inputs
}

// nothingFound returns the finding for an input that has nothing to check, unless another finding says why.
func (r *Repository) nothingFound(result *Result) []Finding {
	explains := func(f Finding) bool { return f.Incomplete || f.Severity == translate.Error }
	if len(result.Examined) > 0 || r.searched == "" || slices.ContainsFunc(result.Findings, explains) {
		return nil
	}
	f := manifest.Incomplete(translate.CodeNothingFound, startOf(r.searched),
		"nothing to check: no provider Deployment, operator resource, tuning or flag set was found here; "+
			"name the files or the folder that install the providers")
	return []Finding{{Finding: f.Finding, Place: Place{Position: f.Position}}}
}
