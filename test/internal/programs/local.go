package programs

import (
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
)

// localBuilds has what is built from this repository. It lasts one test run, so nothing in it is stale.
var localBuilds = sync.OnceValues(func() (string, error) { return os.MkdirTemp("", "nodeobit-bin-") })

// Nodeobit is the product: NODEOBIT_BINARY, or else a build with the race detector if the tests have it.
func Nodeobit(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("NODEOBIT_BINARY"); path != "" {
		return path
	}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return buildLocal(t, "cmd/nodeobit", "-race")
	}
	return buildLocal(t, "cmd/nodeobit")
}

// Karpenter is real Karpenter on the test cloud.
func Karpenter(t testing.TB) string {
	t.Helper()
	return buildLocal(t, "test/internal/karpenter", "-ldflags=-s -w")
}

// Informer is the benchmarks' baseline for memory.
func Informer(t testing.TB) string {
	t.Helper()
	return buildLocal(t, "test/internal/informer")
}

// EmptyHook is their baseline for a webhook's delay.
func EmptyHook(t testing.TB) string {
	t.Helper()
	return buildLocal(t, "test/internal/emptyhook")
}

// RemoveLocalBuilds deletes this run's builds of those.
func RemoveLocalBuilds() {
	if dir, err := localBuilds(); err == nil {
		_ = os.RemoveAll(dir)
	}
}

func buildLocal(t testing.TB, pkg string, flags ...string) string {
	t.Helper()
	source := filepath.Join(Root(t), pkg)
	return resolveOnce(t, pkg, func() (string, error) {
		dir, err := localBuilds()
		if err != nil {
			return "", err
		}
		path := filepath.Join(dir, filepath.Base(pkg))
		return path, goBuild(source, ".", path, flags...)
	})
}
