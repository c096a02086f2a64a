package evidence_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// wideRow is an Event about a node, as `kubectl get events -o wide` prints it.
func wideRow(age int, reason, node, source, message string) string {
	return fmt.Sprintf("%ds  Normal  %s  node/%s  %s  %s  %[1]ds  1  %[3]s.18a4f\n", age, reason, node, source, message)
}

func TestARepeatedEventDatesNoPaste(t *testing.T) {
	for _, row := range []string{
		wideRow(20, "FailedDraining", "n", "karpenter", "Failed to drain node, 1 pods are waiting to be evicted"),
		wideRow(20, "DisruptionBlocked", "n", "karpenter", "Node is deleting or marked for deletion"),
	} {
		a := newAudit().of(t, row+wideRow(100, "NodeNotReady", "m", "node-controller", "down"), chosen(0, "empty"))
		require.Len(t, a.obituaries, 2, row)
		assert.Equal(t, "m", a.obituaries[0].Node)
		assert.True(t, a.obituaries[0].RelativeTimes, row)
	}
}

func TestPastesThatShareEventsArePlacedByThem(t *testing.T) {
	rebooted := func(since int) string {
		return wideRow(100+since, "NodeNotReady", "n", "node-controller", "down") + wideRow(80+since, "NodeReady", "n", "kubelet", "up")
	}
	for _, files := range [][]string{{rebooted(0), rebooted(30)}, {rebooted(30), rebooted(0)}} {
		a := newAudit().of(t, files...)
		require.Equal(t, []string{"n unknown! recovered"}, a.verdicts())
		assert.WithinDuration(t, lifecycle.Undated.Add(-130*time.Second), a.obituaries[0].Start, time.Second)
	}

	described := describedNode(healthyNode, "  Normal  NodeNotReady  100s  node-controller  down\n  Normal  NodeReady  80s  kubelet  up\n")
	a := newAudit().of(t, described, rebooted(5)+wideRow(55, "NodeNotReady", "gone", "node-controller", "down"))
	require.Equal(t, []string{"n unknown! recovered node-lost", "gone unknown! in-progress"}, a.verdicts())
	assert.Empty(t, a.skipped)
	assert.WithinDuration(t, at(healthyNode.renewed-50), a.obituaries[1].Start, time.Second)
}

func TestThePodsOfANodeThatIsBackDidNotRunInItsShutdown(t *testing.T) {
	const rebooted = "  Normal  Shutdown  5m  kubelet  Shutdown manager detected shutdown event\n" +
		"  Normal  NodeNotReady  5m  kubelet  down\n  Normal  NodeReady  3m  kubelet  up\n"
	assert.Equal(t, []string{"n unknown! recovered"}, newAudit().of(t, describedNode(healthyNode, rebooted)).verdicts())

	cordoned := newAudit().of(t, describedNode(healthyNode, "  Normal  NodeNotSchedulable  6m  kubelet  cordoned\n"+rebooted))
	assert.False(t, cordoned.obituaries[0].FailedFirst, "it may have been drained")
}

func TestANotReadyWithNoSourceIsNoPass(t *testing.T) {
	a := newAudit().of(t, "5m  Normal  NodeNotReady  node/n  Node n status is now: NodeNotReady\n")
	assert.Contains(t, fmt.Sprint(a.obituaries[0].NotKnown), "whether the node went silent")
}

func TestKarpentersFinalizedRowsAreNoLoss(t *testing.T) {
	for _, name := range []string{"no header", "events", "CSV"} {
		row := "9m    Normal   Finalized   node   Finalized karpenter.sh/termination\n"
		if name == "CSV" {
			row = strings.NewReplacer("    ", ";", "   ", ";").Replace(row)
		}
		assert.Empty(t, newAudit().of(t, agedTables[name]+row).skipped, name)
	}
}
