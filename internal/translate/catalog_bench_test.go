package translate

import (
	"testing"

	"github.com/capiflags/capiflags/internal/catalog"
)

// BenchmarkCatalogStart is what the catalog adds to a program's start-up: opening
// it, and reading the newest release of one provider.
func BenchmarkCatalogStart(b *testing.B) {
	files := catalog.Embedded()
	for _, provider := range []string{"none", "cluster-api", "infrastructure-vsphere", "bootstrap-rke2"} {
		b.Run(provider, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				c, err := openCatalog(files)
				if err != nil {
					b.Fatal(err)
				}
				if releases := c.entry(provider).releases; len(releases) > 0 {
					releases[len(releases)-1]()
				}
			}
		})
	}
}
