// Command cataloggen writes the generated parts of the catalog: the data read from each provider release, the
// revision and the support table. Run it with make catalog, make catalog-refresh or make catalog-seal. To seal the
// catalog is to update only the revision and the support table.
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
	flag.StringVar(&g.catalog, "catalog", "internal/catalog/data", "the catalog's `folder`")
	flag.StringVar(&g.clones, "clones", "", "a `folder` of clones of the providers; without it, only seal the catalog")
	flag.StringVar(&g.remote, "remote", "", "the base `URL` from which to fetch each OWNER/NAME repository first")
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
