package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/hack/cataloggen/components"
	"github.com/capiflags/capiflags/hack/cataloggen/gittree"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/learn/source"
	"github.com/capiflags/capiflags/providerflags"
)

// release is all that is generated of one release.
type release struct {
	catalog.Release

	manifest *catalog.Manifest
	workers  map[string][]string
	// gaps say what could not be read, for the summary.
	gaps []string
}

// releaseReader reads releases of one repository.
type releaseReader struct {
	cache      *source.Cache
	dependency func(module, version string) fs.FS
	builder    components.Builder
}

func (rr *releaseReader) read(ctx context.Context, p provider, version string, commit gittree.Commit) (release, error) {
	result := stated(p.source.Stated, version)
	if p.source.Stated == nil {
		var err error
		options := source.Options{Main: p.source.Main, Tags: p.source.Tags, Cache: rr.cache, Dependency: rr.dependency}
		if result, err = source.Read(commit.Files, options); err != nil {
			return release{}, err
		}
	}
	const commitLength = 12
	r := fromResult(result)
	r.Version, r.Commit = version, commit.ID[:commitLength]
	if r.Evidence == catalog.EvidenceSource && slices.Contains(p.source.Help, version) {
		r.Evidence = catalog.EvidenceHelp
	}

	folders := p.source.Manifest
	if len(folders) == 0 {
		folders = slices.Compact([]string{path.Join(result.Main, "config/default"), "config/default"})
	}
	deployments, err := rr.builder.Build(ctx, commit.Files, folders, p.source.Namespace)
	if errors.Is(err, exec.ErrNotFound) {
		return release{}, fmt.Errorf("%w; install it, or run make tools", err)
	}
	if err == nil {
		r.manifest, err = managerIn(deployments, p.identity)
	}
	if err != nil {
		r.gaps = append(r.gaps, "no manifest: "+err.Error())
	}
	return r, nil
}

// stated is the reading of a program whose command line the catalog states.
func stated(program *catalog.Stated, version string) source.Result {
	result := source.Result{Parser: v1alpha1.ParserNone}
	if program == nil {
		return result
	}
	if !slices.Contains(program.Confirmed, version) {
		result.Unresolved = []string{"its flags are stated, not read"}
	}
	if program.Versions.Contains(version) {
		result.Parser = program.Parser
		for name, f := range program.Flags {
			result.Flags = append(result.Flags, v1alpha1.Flag{Name: name, Type: f.Type, Default: f.Default, Shorthand: f.Shorthand, Deprecated: f.Deprecated})
		}
	}
	return result
}

func fromResult(result source.Result) release {
	r := release{Release: catalog.Release{
		Evidence: catalog.EvidenceSource, Parser: result.Parser, Underscores: result.Underscores,
		Flags: map[string]catalog.Flag{}, Gates: map[string]catalog.Gate{},
	}}
	for _, flag := range result.Flags {
		r.Flags[flag.Name] = catalog.Flag{Type: flag.Type, Default: flag.Default, Shorthand: flag.Shorthand, Deprecated: flag.Deprecated}
	}
	for _, gate := range result.Gates {
		r.Gates[gate.Name] = catalog.Gate{Default: gate.Default, Stage: gate.Stage, Locked: gate.Locked, Unread: slices.Contains(result.UnreadGates, gate.Name)}
	}
	if len(result.Controllers) > 0 {
		r.workers = result.Controllers
	}
	for _, gap := range result.Unresolved {
		r.Evidence, r.gaps = catalog.EvidencePartial, append(r.gaps, "partial: "+gap)
	}
	return r
}

// managerIn picks the manager's Deployment and container by the names in the
// index. Early releases often had other names, so a sole candidate will do.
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
	manager := namedOrSole(d.Containers, append([]string{"manager"}, identity.Containers...), func(c providerflags.Container) string { return c.Name })
	if manager < 0 {
		return nil, fmt.Errorf("%s names none of the containers of %s", catalog.IndexPath, d.Name)
	}
	// Kubernetes runs one pod unless it is told otherwise.
	manifest := &catalog.Manifest{Namespace: d.Namespace, Deployment: d.Name, Replicas: max(d.Replicas, 1), Manager: manager}
	for _, c := range d.Containers {
		manifest.Containers = append(manifest.Containers, catalog.Container{
			Name: c.Name, Image: repositoryOf(c.Image), Command: orNil(c.Command), Args: orNil(c.Args),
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

// repositoryOf takes the tag and the digest off an image.
func repositoryOf(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") && !strings.Contains(image[colon:], "}") {
		return image[:colon]
	}
	return image
}

// orNil makes an empty list equal to one that was written to a file and read back.
func orNil[T any](list []T) []T { return append([]T(nil), list...) }
