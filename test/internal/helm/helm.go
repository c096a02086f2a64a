// Package helm runs Helm on nodeobit's chart.
package helm

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
)

// Name is that of the release and of its namespace.
const Name = "nodeobit"

// Command describes a command that takes a release and a chart, such as template or upgrade. Each of values is a YAML document.
func Command(t testing.TB, verb string, values ...string) process.Spec {
	t.Helper()
	spec := Release(t, verb)
	spec.Args = append(spec.Args, filepath.Join(programs.Root(t), "deploy/chart"))
	dir := t.TempDir()
	for i, text := range values {
		path := filepath.Join(dir, fmt.Sprintf("values-%d.yaml", i))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		spec.Args = append(spec.Args, "--values", path)
	}
	return spec
}

// Release describes a command that takes only a release, such as uninstall.
func Release(t testing.TB, verb string) process.Spec {
	t.Helper()
	return process.Spec{Path: programs.Helm.Path(t), Args: []string{verb, Name, "--namespace", Name}, Env: []string{"HOME=" + t.TempDir()}}
}

// StackValues is what the docs give for kube-prometheus-stack.
func StackValues(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(programs.Root(t), "deploy/kube-prometheus-stack.yaml"))
	require.NoError(t, err)
	return string(text)
}

// EveryAction is the values that turn on all actions.
const EveryAction = "enforcement: {actions: [release-node, hold-daemonsets, drain-first, collect-leases, announce, " +
	"surge, pre-stop, drain-tolerating, await-balancers]}"
