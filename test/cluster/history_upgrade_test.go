package cluster_test

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// NODEOBIT_PREVIOUS_BINARY names the release to upgrade from. Without it, this one stands in under another version, and what
// the releases left in testdata/released is tried by the simulation in enforcer/internal/archive.
func TestHistoryAcrossAnUpgrade(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{Karpenter: true, NodeMonitorGracePeriod: neverUnknown})
	c.InstallRecordCRD()
	spans := collector.Start(t)
	args := []string{"--settle", "2s", "--drain-stall", "3s", "--leader-elect", "--namespace", rig.Namespace}
	previous := c.StartNodeobit(rig.Run{
		Binary: cmp.Or(os.Getenv("NODEOBIT_PREVIOUS_BINARY"), programs.Nodeobit(t)),
		Args:   args, Env: append(spans.GRPCEnv(), "OTEL_RESOURCE_ATTRIBUTES=service.version=previous"),
	})
	recording := filepath.Join(c.Dir, "watch.jsonl.gz")
	recorder := process.Start(t, c.Command("record", "--output", recording))
	node := c.LaunchNodes(1)[0]
	c.Deploy(rig.App{Name: "web", On: node})
	c.Deploy(rig.App{Name: "db", On: node})
	c.BootNode("spare")
	budget := c.BlockEviction("db")
	node.DeleteClaim()
	wait.Until(t, "the stalled drain's first spans", func() bool { return len(spans.TracesOf(node.Name)) == 1 })
	spans.Stop()
	c.Delete(bareNode(c, "unsent"))
	c.WaitRecord("unsent", "unsent")
	require.Zero(t, previous.Stop())
	left := map[string][]byte{"records.json": recordsAsJSON(t, c), "spans.jsonl": []byte(spans.Raw())}

	spans.Start()
	c.StartNodeobit(rig.Run{Args: args, Env: spans.GRPCEnv()})
	assertVerdict(t, spans.WaitTrace("unsent"), "manual", "true", "terminated")
	c.Delete(budget)
	trace := spans.WaitTrace(node.Name) // which fails if two copies of a span differ
	assertVerdict(t, trace, "manual", "true", "terminated")
	assertInOrder(t, trace, "taint", "drain", "terminate", "lease GC")
	assert.Equal(t, "previous", trace.Named("taint")[0].Resource["service.version"])
	assert.NotEqual(t, "previous", trace.Root().Resource["service.version"])
	assert.Len(t, trace.Children(trace.Named("drain")[0]), 2)
	waitAllDone(t, c, 2)

	require.Zero(t, recorder.Stop())
	left["watch.jsonl.gz"] = contentOf(t, recording)
	keepForLaterReleases(t, "upgrade", left)
}

func recordsAsJSON(t *testing.T, c *rig.Cluster) []byte {
	var objects []json.Marshaler
	for _, r := range c.Records() {
		objects = append(objects, r.Object)
	}
	return indented(t, objects)
}

func indented(t *testing.T, value any) []byte {
	text, err := json.MarshalIndent(value, "", "  ")
	require.NoError(t, err)
	return append(text, '\n')
}

func contentOf(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

// keepForLaterReleases writes what testdata/released holds, if NODEOBIT_RELEASED names a folder.
func keepForLaterReleases(t *testing.T, subfolder string, files map[string][]byte) {
	dir := os.Getenv("NODEOBIT_RELEASED")
	if dir == "" {
		return
	}
	require.NoError(t, os.MkdirAll(filepath.Join(dir, subfolder), 0o755))
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, subfolder, name), content, 0o644))
	}
}
