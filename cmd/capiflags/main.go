// Command capiflags translates generic settings into the flags that each
// Cluster API provider release really has, and checks them, offline.
package main

import (
	"os"

	"github.com/capiflags/capiflags/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
