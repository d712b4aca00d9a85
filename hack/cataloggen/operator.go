package main

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/operator"
)

// operatorName selects the operator among the providers on the command line.
const operatorName = "operator"

// generateOperator writes what each release of the operator accepts. It does nothing unless common.yaml names the
// operator's repository.
func (g *generator) generateOperator(ctx context.Context) error {
	from := g.files.Common.Operator
	if from.Repository == "" {
		return nil
	}
	clone, err := g.open(ctx, from.Repository)
	if err != nil {
		return err
	}
	defer clone.Close()
	tags, err := releaseTags(clone.Tags, from)
	if err != nil {
		return err
	}
	var timeline catalog.Timeline[catalog.Operator]
	for _, tag := range tags {
		commit, err := clone.Tag(tag.name)
		if err != nil {
			return err
		}
		accepts, err := readOperator(commit.Files, g.dependency)
		if err != nil {
			return fmt.Errorf("reading %s: %w", tag.name, err)
		}
		timeline = timeline.With(tag.version, accepts)
	}
	return g.writeList(catalog.OperatorPath, len(timeline), timeline.Encode)
}

var (
	acceptedContract = regexp.MustCompile(`releaseSeries\.Contract != "(\w+)"`)
	nameConstant     = regexp.MustCompile(`(\w+ProviderName) += "([^"]+)"`)
	listedProvider   = regexp.MustCompile(`name: +(\w+),\s+url: .*\s+providerType: clusterctlv1\.(\w+)Type`)
)

// readOperator reads one release of the operator, and the clusterctl library that it is built with.
func readOperator(files fs.FS, dependency func(name, version string) fs.FS) (accepts catalog.Operator, err error) {
	phases, _ := fs.Glob(files, "internal/controller*/phase*.go") // The pattern is well-formed.
	for _, name := range phases {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return accepts, err
		}
		for _, match := range acceptedContract.FindAllSubmatch(text, -1) {
			accepts.Contracts = append(accepts.Contracts, string(match[1]))
		}
	}
	version := requiredVersion(files, clusterAPIModule)
	library := dependency(clusterAPIModule, version)
	if library == nil {
		return accepts, fmt.Errorf("the clone of %s lacks %q; run git fetch --tags", clusterAPIRepository, version)
	}
	accepts.Library, _ = contractIn(library, ".", version)
	accepts.Names, err = listedNames(library)
	if err == nil && (len(accepts.Contracts) == 0 || len(accepts.Names) == 0 || accepts.Library == "") {
		err = fmt.Errorf("found no contracts or no names with Cluster API %s; adapt readOperator to its code", version)
	}
	return accepts, err
}

// requiredVersion returns the version at which go.mod requires a module, or "".
func requiredVersion(files fs.FS, module string) string {
	text, _ := fs.ReadFile(files, "go.mod") // An empty file requires nothing.
	if parsed, err := modfile.ParseLax("go.mod", text, nil); err == nil {
		for _, required := range parsed.Require {
			if required.Mod.Path == module {
				return required.Mod.Version
			}
		}
	}
	return ""
}

// listedNames returns the labels of the providers for which clusterctl has a URL, sorted.
func listedNames(library fs.FS) (labels []string, err error) {
	text, err := fs.ReadFile(library, "cmd/clusterctl/client/config/providers_client.go")
	names := map[string]string{}
	for _, match := range nameConstant.FindAllStringSubmatch(string(text), -1) {
		names[match[1]] = match[2]
	}
	for _, match := range listedProvider.FindAllStringSubmatch(string(text), -1) {
		labels = append(labels, operator.Label(match[2], names[match[1]]))
	}
	slices.Sort(labels)
	return labels, err
}
