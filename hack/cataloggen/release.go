package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"slices"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/hack/cataloggen/components"
	"github.com/capiflags/capiflags/hack/cataloggen/gittree"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/learn/source"
	"github.com/capiflags/capiflags/internal/translate"
)

// release holds all the generated data of one release.
type release struct {
	catalog.Release

	manifest *catalog.Manifest
	workers  map[string][]string
	needs    catalog.Needs
	// gaps describe what could not be read. They appear in the summary.
	gaps []string
}

// readRelease reads the flags, gates, manifest and needs of a provider at one commit.
func readRelease(
	ctx context.Context, from catalog.Source, identity catalog.Identity,
	version string, commit gittree.Commit, options source.Options, imports importCache,
) (release, error) {
	result, err := readProgram(from.Stated, version, commit.Files, options)
	if err != nil {
		return release{}, err
	}
	r := fromResult(result)
	r.Version, r.Commit = version, commit.ID[:12]
	if r.Evidence == catalog.EvidenceSource && slices.Contains(from.Help, version) {
		r.Evidence = catalog.EvidenceHelp
	}

	r.needs = readNeeds(commit.Files, result.Main, version, imports)
	r.needs.NoSeries = r.needs.NoSeries && !from.AddsSeries

	folders := from.Manifest
	if len(folders) == 0 {
		folders = slices.Compact([]string{path.Join(result.Main, "config/default"), "config/default"})
	}
	built, err := components.Build(ctx, commit.Files, folders, from.Namespace)
	if errors.Is(err, exec.ErrNotFound) {
		return release{}, fmt.Errorf("%w; install it, or run make tools", err)
	}
	if err == nil {
		if from.EscapesVariables == nil || !from.EscapesVariables.Contains(version) {
			r.needs.Variables = built.Required
		}
		r.manifest, err = managerIn(built.Deployments, identity)
	}
	if err != nil {
		r.gaps = append(r.gaps, "no manifest: "+err.Error())
	}
	return r, nil
}

// readProgram reads a program's flags from its source, unless the catalog states them explicitly.
func readProgram(program *catalog.Stated, version string, files fs.FS, options source.Options) (source.Result, error) {
	if program == nil {
		return source.Read(files, options)
	}
	result := source.Result{Parser: v1alpha1.ParserNone}
	if !slices.Contains(program.Confirmed, version) {
		result.Unresolved = []string{"its flags are stated, not read"}
	}
	if program.Versions.Contains(version) {
		result.Parser = program.Parser
		for name, f := range program.Flags {
			result.Flags = append(result.Flags, v1alpha1.Flag{
				Name: name, Type: f.Type, Default: f.Default, Shorthand: f.Shorthand, Deprecated: f.Deprecated,
			})
		}
	}
	return result, nil
}

func fromResult(result source.Result) release {
	r := release{Release: catalog.Release{
		Evidence: catalog.EvidenceSource, Parser: result.Parser, Underscores: result.Underscores,
		Flags: map[string]catalog.Flag{}, Gates: map[string]catalog.Gate{},
	}}
	r.RateLimited = result.ControllerRuntime != "" && semver.Compare(result.ControllerRuntime, "v0.21.0") < 0
	for _, f := range result.Flags {
		r.Flags[f.Name] = catalog.Flag{
			Type: f.Type, Default: f.Default, Shorthand: f.Shorthand, Deprecated: f.Deprecated,
		}
	}
	for _, gate := range result.Gates {
		unread := slices.Contains(result.UnreadGates, gate.Name)
		r.Gates[gate.Name] = catalog.Gate{Default: gate.Default, Stage: gate.Stage, Locked: gate.Locked, Unread: unread}
	}
	if len(result.Controllers) > 0 {
		r.workers = result.Controllers
	}
	for _, gap := range result.Unresolved {
		r.Evidence, r.gaps = catalog.EvidencePartial, append(r.gaps, "partial: "+gap)
	}
	return r
}

// managerIn selects the manager's Deployment and container by the names in the index. Early releases often used
// other names, so a single candidate is accepted whatever its name.
func managerIn(deployments []components.Deployment, identity catalog.Identity) (*catalog.Manifest, error) {
	deployments = slices.DeleteFunc(deployments, func(d components.Deployment) bool {
		// Under the v1alpha3 contract, a second copy of the manager served only the webhooks.
		return slices.Contains(identity.Others, d.Name) || d.Namespace == "capi-webhook-system"
	})
	i := namedOrSole(deployments, identity.Deployments, func(d components.Deployment) string { return d.Name })
	if i < 0 {
		return nil, fmt.Errorf("%s names none of the components' %d Deployments", catalog.IndexPath, len(deployments))
	}
	d := deployments[i]
	names := append([]string{"manager"}, identity.Containers...)
	manager := namedOrSole(d.Containers, names, func(c translate.Container) string { return c.Name })
	if manager < 0 {
		return nil, fmt.Errorf("%s names none of the containers of %s", catalog.IndexPath, d.Name)
	}
	// Kubernetes defaults replicas to 1.
	replicas := max(d.Replicas, 1)
	manifest := &catalog.Manifest{Namespace: d.Namespace, Deployment: d.Name, Replicas: replicas, Manager: manager}
	for _, c := range d.Containers {
		repository, _ := imageref.Split(c.Image)
		manifest.Containers = append(manifest.Containers, catalog.Container{
			Name: c.Name, Image: repository, Command: orNil(c.Command), Args: orNil(c.Args),
			Ports: orNil(c.Ports), ProbePorts: orNil(c.ProbePorts),
		})
	}
	return manifest, nil
}

func namedOrSole[T any](candidates []T, names []string, nameOf func(T) string) int {
	if len(candidates) == 1 {
		return 0
	}
	return slices.IndexFunc(candidates, func(candidate T) bool { return slices.Contains(names, nameOf(candidate)) })
}

// orNil turns an empty list into nil, so that it compares equal to a list that was read back from a file.
func orNil[T any](list []T) []T { return append([]T(nil), list...) }
