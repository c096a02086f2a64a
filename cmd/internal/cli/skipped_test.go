package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/cmd/internal/cli"
)

func TestASkippedPartIsToldOnceWhereBothStreamsMeet(t *testing.T) {
	folder := t.TempDir()
	node := `{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "a", "creationTimestamp": "2026-03-01T12:00:00Z"}}`
	require.NoError(t, os.WriteFile(filepath.Join(folder, "node.json"), []byte(node), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(folder, "notes.txt"), []byte("call the bank\n"), 0o600))
	serveOneDrift(t)
	for _, c := range []struct {
		args        []string
		part        string
		times, exit int
	}{
		{[]string{"audit", folder}, "notes.txt:", 1, 0},
		{[]string{"audit", "-o", "json", folder}, "notes.txt:", 2, 0},
		{[]string{"check", folder}, "notes.txt:", 1, 2}, // it has no pods, so there is no report
		{[]string{"list"}, "by-hand", 1, 0},
		{[]string{"why", "web-1"}, "by-hand", 1, 0},
		{[]string{"why", "nobody"}, "by-hand", 1, 2},
	} {
		both, err := os.Create(filepath.Join(t.TempDir(), "out"))
		require.NoError(t, err)
		assert.Equal(t, c.exit, cli.Main(t.Context(), append([]string{"nodeobit"}, c.args...), nil, both, both), c.args)
		require.NoError(t, both.Close())
		text, err := os.ReadFile(both.Name())
		require.NoError(t, err)
		assert.Equal(t, c.times, strings.Count(strings.Join(strings.Fields(string(text)), ""), c.part), "%v: %s", c.args, text)
	}
}
