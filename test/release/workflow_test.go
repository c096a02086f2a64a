// Package release_test checks how nodeobit gets to its users. It needs no cluster.
package release_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
)

func TestWorkflowsPassActionlint(t *testing.T) {
	t.Parallel()
	workflows, err := filepath.Glob(filepath.Join(programs.Root(t), ".github/workflows/*"))
	require.NoError(t, err)
	require.NotEmpty(t, workflows)
	result := process.Run(t, process.Spec{Path: programs.Actionlint.Path(t), Args: workflows})
	assert.Zero(t, result.ExitCode, result.Stdout+result.Stderr)
}
