package cli_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/rules"
)

// assertKeeps fails if a value of the old JSON is missing from the new, or differs. New fields are fine.
func assertKeeps(t *testing.T, path string, old, now any) {
	switch old := old.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for key, value := range old {
			assertKeeps(t, path+"."+key, value, fields[key])
		}
	case []any:
		items, _ := now.([]any)
		require.Len(t, items, len(old), path)
		for i := range old {
			assertKeeps(t, fmt.Sprint(path, "[", i, "]"), old[i], items[i])
		}
	default:
		assert.Equal(t, old, now, path)
	}
}

// The files in testdata/released are never changed: if this fails, mend the reader.
func TestWhatEarlierReleasesWroteIsStillRead(t *testing.T) {
	releases, err := filepath.Glob("../../../test/testdata/released/v*")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, dir := range releases {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			read := func(name string) []byte {
				text, err := os.ReadFile(filepath.Join(dir, name))
				require.NoError(t, err)
				return text
			}
			var line struct{ Obituary json.RawMessage }
			require.NoError(t, json.Unmarshal(read("nodeobit.log"), &line))
			var written any
			var o rules.Obituary
			require.NoError(t, json.Unmarshal(line.Obituary, &written))
			require.NoError(t, json.Unmarshal(line.Obituary, &o))
			serveRecords(t, read("record.json"))

			for _, args := range [][]string{{"why", o.Node}, {"audit", filepath.Join(dir, "record.json")},
				{"audit", filepath.Join(dir, "nodeobit.log")}} {
				stdout, stderr, _ := invoked(t, "nodeobit", args[0], args[1], "-o", "json")
				var report struct{ Disruptions []any }
				require.NoError(t, json.Unmarshal([]byte(stdout), &report), stderr)
				assertKeeps(t, args[1], []any{written}, report.Disruptions)
			}

			found, stderr := auditOfText(t, string(read("watch.jsonl.gz")))
			assert.Empty(t, stderr)
			require.Len(t, found, 1)
			var recorded rules.Obituary
			require.NoError(t, json.Unmarshal(found[0], &recorded))
			assert.Equal(t, []any{o.Subject, o.Cause, o.Outcome, o.TraceID},
				[]any{recorded.Subject, recorded.Cause, recorded.Outcome, recorded.TraceID})
		})
	}
}
