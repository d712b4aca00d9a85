// Command cmd regenerates the catalog. Run it through make catalog or make catalog-seal.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/capiflags/capiflags/hack/cataloggen"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	catalog := flag.String("catalog", "providerflags/catalog", "the catalog's `folder`")
	table := flag.String("table", "docs/providers.md", "the support table's `file`")
	clones := flag.String("clones", "", "a `folder` of clones, from which to read the providers given as arguments, or all; without it, the catalog is only sealed")
	flag.Parse()

	if *clones != "" {
		generator := cataloggen.Generator{Catalog: *catalog, Clones: *clones, Report: os.Stdout}
		if err := generator.Generate(context.Background(), flag.Args()...); err != nil {
			return err
		}
	} else if flag.NArg() > 0 {
		return errors.New("reading a provider needs its clone; add -clones FOLDER")
	}
	return cataloggen.Seal(*catalog, *table)
}
