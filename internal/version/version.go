// Package version names this build.
package version

import (
	"runtime/debug"
	"sync"
)

// release is set by the linker in release builds.
var release string

// String is the release, or else the module's version.
func String() string { return current() }

var current = sync.OnceValue(read)

func read() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
