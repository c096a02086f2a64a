package cli_test

import (
	"bytes"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/cmd/internal/cli"
)

func TestAnUnreachableServerGivesOneMessage(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	dir := t.TempDir()
	kubeconfig, recording := filepath.Join(dir, "config"), filepath.Join(dir, "watch.jsonl")
	require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, `{"current-context": "c",
		"clusters": [{"name": "c", "cluster": {"server": %q}}],
		"contexts": [{"name": "c", "context": {"cluster": "c"}}]}`, server.URL), 0o600))
	for _, args := range [][]string{{"nodeobit", "run"}, {"nodeobit", "record", "-o", recording}} {
		var stdout, stderr bytes.Buffer
		assert.Equal(t, 2, cli.Main(t.Context(), append(args, "--kubeconfig", kubeconfig), nil, &stdout, &stderr))
		assert.Equal(t, "nodeobit: cannot reach the API server at "+server.URL+": connection refused\n", stderr.String())
	}
	assert.NoFileExists(t, recording)
}
