// Command cmd regenerates the catalog. Run it through make catalog or make catalog-seal.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/capiflags/capiflags/internal/cataloggen"
)

func main() {
	catalog := flag.String("catalog", "providerflags/catalog", "the catalog's `folder`")
	clones := flag.String("clones", "", "a `folder` of clones, from which to read the providers given as arguments, or all")
	flag.Parse()

	generator := cataloggen.Generator{Catalog: *catalog, Clones: *clones, Report: os.Stdout}
	if err := generator.Generate(context.Background(), flag.Args()...); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
