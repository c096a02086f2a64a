package doctor

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTextReport(t *testing.T) {
	var text strings.Builder
	require.NoError(t, writeText(&text, Report{Namespace: "ops", Version: "0.1.0", DoctorVersion: "0.2.0", Results: []Result{
		{"pods", OK, "They run.", ""},
		{"scrape", Failed, "The job \x1b[2J\nis wrong.", "Rename it."},
		{"rules", Unknown, "Nobody answers.", "Ask again."},
	}}))
	assert.Equal(t, `nodeobit 0.1.0 is installed in the namespace ops.
This command is from release 0.2.0, and expects the permissions, CRDs and alerts of that release.

ok           pods           They run.
FAILED       scrape         The job \x1b[2J\nis wrong.
               what to do:  Rename it.
NOT CHECKED  rules          Nobody answers.
               what to do:  Ask again.

Passed: 1. Failed: 1. Could not check: 1. Skipped: 0.
`, text.String())
}
