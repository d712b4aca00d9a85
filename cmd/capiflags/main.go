// Command capiflags translates generic settings into the flags that each
// Cluster API provider release really has, and checks them, offline.
package main

import (
	"os"
	"runtime/debug"

	"github.com/capiflags/capiflags/internal/cli"
)

func main() {
	// A run is short and keeps most of what it allocates, so it collects
	// seldom, until a large input nears the limit.
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetGCPercent(400)
		debug.SetMemoryLimit(700 << 20)
	}
	os.Exit(cli.Main())
}
