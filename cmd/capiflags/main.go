// Command capiflags translates generic settings into the flags that each
// Cluster API provider release really has, and checks them, offline.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/capiflags/capiflags/internal/cli"
)

func main() {
	// An ordinary run ends before its first collection. A run that reaches one has
	// a large input, and goes on at the default pace to bound its memory.
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		usual := debug.SetGCPercent(400)
		runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
		debug.SetMemoryLimit(700 << 20)
	}
	os.Exit(cli.Main())
}
