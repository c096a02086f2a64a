package cluster_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

func waitLeads(t *testing.T, n *rig.Nodeobit) {
	t.Helper()
	wait.Until(t, "a replica to lead", func() bool { return n.Metrics().Sum("nodeobit_leader") == 1 })
}

func TestHistoryWhenTheLeaderIsLost(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{Karpenter: true, NodeMonitorGracePeriod: neverUnknown})
	c.InstallRecordCRD()
	spans := collector.Start(t)
	replica := rig.Run{Env: spans.GRPCEnv(),
		Args: []string{"--leader-elect", "--namespace", rig.Namespace, "--settle", "5s", "--enforce", "announce,release-node"}}
	first := c.StartNodeobit(replica)
	waitLeads(t, first)
	second := c.StartNodeobit(replica)
	laptop := c.StartNodeobit(rig.Run{Args: settleQuickly})
	nodes := c.LaunchNodes(3)
	node, blocked := nodes[0], nodes[1]
	c.Deploy(rig.App{Name: "db", On: blocked, StartTime: 2 * time.Second}) // so that its team is told of an outage
	budget := c.BlockEviction("db")
	blocked.DeleteClaim()
	c.WaitRecord(blocked.Name, "drain")
	c.Deploy(rig.App{Name: "checkout", Replicas: 2, StopTime: time.Second, On: node})

	node.KeepInstance()
	node.DeleteClaim()
	id := c.WaitRecord(node.Name, "terminated").Name // the first leader has released it
	waitSuppressed(t, second, node.Name)
	assert.Zero(t, second.Metrics().Sum("nodeobit_record_writes_total"))
	assert.Positive(t, second.Metrics().Sum("nodeobit_disruption_info", "trace_id", id))
	first.Kill()
	scrapes := 0
	wait.Until(t, "the other replica to lead", func() bool {
		metrics := second.Metrics()
		scrapes++
		require.EqualValues(t, 1, metrics.Sum(plannedTermination, "node", node.Name), "suppression has no gap")
		return metrics.Sum("nodeobit_leader") == 1
	})
	c.Delete(budget)
	node.RemoveInstance()

	trace := spans.WaitTrace(node.Name)
	assert.Equal(t, id, trace.ID)
	assert.Len(t, trace.Named("evict"), 2)
	for _, n := range nodes[:2] {
		trace := spans.WaitTrace(n.Name)
		assertVerdict(t, trace, "manual", "true", "terminated")
		assertInOrder(t, trace, "drain", "terminate", "lease GC")
		assert.Empty(t, trace.Root().Attributes["nodeobit.gap"], "the follower saw it all")
		assert.Len(t, trace.Named("release-node"), 1)
		c.WaitRecord(n.Name, "done")
		changes := map[string]int{}
		for _, w := range c.Writes(rig.NodeobitUser) {
			if w.ObjectRef.Name == n.Name && w.ResponseStatus.Code == http.StatusOK {
				changes[w.ObjectRef.Resource+"/"+w.ObjectRef.Subresource]++
			}
		}
		assert.Equal(t, map[string]int{"nodes/": 1, "nodes/status": 1}, changes, "one release and one condition")
	}
	writes := len(c.RecordWrites(id))
	t.Logf("%d writes of the record; suppressed at each of %d scrapes", writes, scrapes)
	assert.LessOrEqual(t, writes, 7)

	// An orderly stop hands the lead over, and the next leader reports nothing again.
	first.Start()
	require.Zero(t, second.Stop())
	waitLeads(t, first)
	waitSuppressed(t, first, node.Name)
	idleSince := time.Now()
	wait.Never(t, 5*time.Second, "a write other than the Lease's", func() bool {
		return slices.ContainsFunc(c.Writes(rig.NodeobitUser), func(r rig.Request) bool {
			return r.At.After(idleSince) && r.ObjectRef.Resource != "leases"
		})
	})
	assert.Equal(t, 2, closedLines(first, second))
	assert.Len(t, spans.Traces(), 2)

	wait.Until(t, "the laptop to print both obituaries", func() bool { return strings.Count(laptop.Stdout(), "terminated after") == 2 })
	assert.Contains(t, laptop.Stderr(), "keeping no records")
	assert.Zero(t, laptop.Metrics().Sum("nodeobit_record_writes_total"))
}

func TestHistoryIsLeftAloneByARunOnALaptop(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{NodeMonitorGracePeriod: neverUnknown})
	c.InstallRecordCRD()
	spans, laptopSpans := collector.Start(t), collector.Start(t)
	hasty := rig.Run{Env: laptopSpans.HTTPEnv(), Args: []string{"--settle", "1s", "--retention", "1s", "--max-records", "1"}}
	keepsNone := func(n *rig.Nodeobit) func() bool {
		return func() bool { return strings.Contains(n.Stderr(), "shows that an installation keeps them") }
	}

	// With no installation it keeps records, and removes none.
	laptop := c.StartNodeobit(hasty)
	for _, name := range []string{"first", "second"} {
		c.Delete(bareNode(c, name))
		c.WaitRecord(name, "done")
	}
	installation := c.StartNodeobit(rig.Run{Env: spans.HTTPEnv(),
		Args: []string{"--settle", "1s", "--leader-elect", "--namespace", rig.Namespace}})
	wait.Until(t, "the laptop to notice the installation", keepsNone(laptop))
	spans.Stop()
	c.Delete(bareNode(c, "unsent"))
	c.WaitRecord("unsent", "unsent")
	require.Zero(t, laptop.Stop())
	require.Zero(t, installation.Stop())
	before := c.Records()
	require.Len(t, before, 3)

	// It starts while nobody holds the Lease.
	laptop = c.StartNodeobit(hasty)
	wait.Until(t, "the laptop to say that it keeps no records", keepsNone(laptop))
	c.Delete(bareNode(c, "meanwhile"))
	laptopSpans.WaitTrace("meanwhile")
	require.Zero(t, laptop.Stop())
	assert.Equal(t, before, c.Records())

	// Even without the Lease, a record says whose it is.
	c.Delete(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: rig.Namespace, Name: "nodeobit"}})
	laptop = c.StartNodeobit(hasty)
	c.Delete(bareNode(c, "later"))
	c.WaitRecord("later", "done")
	require.Zero(t, laptop.Stop())
	assert.Equal(t, before, c.Records("first", "second", "unsent"))

	spans.Start()
	installation.Start()
	spans.WaitTrace("unsent")
}
