// Package version says which build of capiflags this is.
package version

import "runtime/debug"

// stamp is set by the linker in a release build.
var stamp string

// String returns the stamped version, or else the module's, or else "dev".
func String() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "dev"
}
