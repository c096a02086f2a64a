package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	decisionLine = `{"level":"INFO","time":"2025-03-11T16:20:07Z","logger":"controller",` +
		`"message":"disrupting node(s)","command":"Empty/1: delete: [node-a]"}` + "\n"
	shutdownLine = `I0311 21:50:30.000000 7 setters.go:1] "Node became not ready" node="node-a" ` +
		`condition={"message":"node is shutting down"}` + "\n"
)

func TestAuditReadsFoldersAndStandardInput(t *testing.T) {
	folder := t.TempDir()
	for name, content := range map[string]string{"logs/karpenter": decisionLine + "and so on\n",
		"notes.md": "Call Sam\n", ".git/HEAD": "ref\n"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	exit, stdout, stderr := onInput(t, shutdownLine, "audit", "-o", "json", "--log-zone", "+05:30", folder, "-")
	require.Zero(t, exit, stderr)
	assert.Contains(t, stdout, "2025-03-11T16:20:30Z")
	assert.Contains(t, stderr, "karpenter: skipped 1, first at line 2 (\"and so on\")")
	assert.Contains(t, stderr, "notes.md: nothing usable")
	assert.Contains(t, stderr, "took 2025 from the other evidence, and +05:30 from --log-zone")
	assert.NotContains(t, stderr, ".git")
}

func TestAuditRefusesWhatItCannotUse(t *testing.T) {
	for want, args := range map[string][]string{
		"Karpenter's log; kubelet logs": {"-"},
		"the folder has no files":       {t.TempDir()},
		"no such file":                  {filepath.Join(t.TempDir(), "absent")},
		"is no zone":                    {"--log-zone", "Middle/Earth", "-"},
		"is not a year":                 {"--log-year", "25", "-"},
	} {
		exit, stdout, stderr := onInput(t, "Dear diary\n", append([]string{"audit"}, args...)...)
		assert.Equal(t, 2, exit)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, want)
	}
}
