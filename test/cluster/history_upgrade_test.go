package cluster_test

import (
	"cmp"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// NODEOBIT_PREVIOUS_BINARY names the release to upgrade from. Without it, this one stands in under another version.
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
}
