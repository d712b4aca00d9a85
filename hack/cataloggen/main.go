// Command cataloggen writes the generated parts of the catalog: what the
// providers' repositories say of each release, the revision and the support
// table. Run it through make catalog, catalog-refresh or catalog-seal.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run() error {
	g := generator{summary: os.Stdout}
	flag.StringVar(&g.catalog, "catalog", "providerflags/catalog", "the catalog's `folder`")
	flag.StringVar(&g.clones, "clones", "", "a `folder` of clones, from which to read the providers given as arguments, or all; without it, the catalog is only sealed")
	flag.StringVar(&g.remote, "remote", "", "the `URL` under which OWNER/NAME is each repository, to clone or update from first")
	flag.BoolVar(&g.onlyNew, "new", false, "read only the tags that the catalog lacks, or has at another commit")
	table := flag.String("table", "docs/providers.md", "the support table's `file`")
	flag.Parse()

	if g.clones == "" {
		if flag.NArg() > 0 {
			return errors.New("reading a provider needs its clone; add -clones FOLDER")
		}
		return seal(g.catalog, *table)
	}
	// The providers that were read are sealed even if others failed.
	return errors.Join(g.generate(context.Background(), flag.Args()...), seal(g.catalog, *table))
}
