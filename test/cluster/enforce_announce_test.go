package cluster_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

func TestEnforceCollectLeasesAndAnnounce(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{})
	spans := collector.Start(t)
	nodeobit := c.StartNodeobit(rig.Run{Env: spans.GRPCEnv(), Args: []string{
		"--settle", "50s", "--follow", "1s", "--enforce", "collect-leases,announce", "--pause-when-lost", "2"}})
	leak := func(t *testing.T, c *rig.Cluster, name string) *rig.Node {
		node := c.BootNodes(kubelet.Config{Name: name, Old: true})[0]
		node.Delete()
		wait.Until(t, "an ownerless Lease", func() bool { lease := node.Lease(); return lease != nil && len(lease.OwnerReferences) == 0 })
		return node
	}
	scenarios(t, c, map[string]func(*testing.T, *rig.Cluster){
		"a Lease is collected once its kubelet has stopped, and no sooner": func(t *testing.T, c *rig.Cluster) {
			alive, dead := leak(t, c, "alive"), leak(t, c, "dead")
			dead.PowerOff()
			kept := alive.Lease().UID
			wait.Until(t, "the collection", func() bool { return dead.Lease() == nil })
			assert.Equal(t, kept, alive.Lease().UID)
			trace := spans.WaitTrace(dead.Name)
			assert.Contains(t, actionResults(trace, "collect-leases"), "done")
			assert.Empty(t, trace.Named("lease GC")[0].Attributes["nodeobit.step.open"])
		},
		"a drain is announced until it is cancelled": func(t *testing.T, c *rig.Cluster) {
			node := c.BootNodes(kubelet.Config{Name: "drained", Labels: map[string]string{"karpenter.sh/nodepool": "blue"}})[0]
			deployment := c.Deploy(pinnedApp(node, rig.App{Name: "checkout", Replicas: 2}))
			node.Drain()
			wait.Until(t, "the announcement", func() bool {
				return announcedOn(node).Status == corev1.ConditionTrue && len(eventsWithReason(c, "NodeDisrupted", "checkout")) > 0
			})
			condition := announcedOn(node)
			assert.Equal(t, corev1.ConditionTrue, node.Ready(), "the kubelet's conditions stay")
			node.Uncordon()
			wait.Until(t, "the condition to go", func() bool { return announcedOn(node).Type == "" })

			assert.Equal(t, "Manual", condition.Reason)
			assert.Equal(t, "Node drained (pool blue) is disrupted: manual, planned. Trace "+spans.WaitTrace(node.Name).ID,
				condition.Message)
			events := eventsWithReason(c, "NodeDisrupted", "checkout")
			require.Len(t, events, 1)
			assert.Equal(t, condition.Message, events[0].Message)
			assert.Equal(t, deployment.UID, events[0].InvolvedObject.UID)
		},
	})

	nodes := c.BootNodes(kubelet.Config{Name: "lost-1"}, kubelet.Config{Name: "lost-2"})
	for _, node := range nodes {
		node.PowerOff()
	}
	wait.Until(t, "the pause", func() bool { return nodeobit.Metrics().Sum("nodeobit_enforcement_paused", "reason", "nodes-lost") == 1 })
	nodes[1].Boot()
	wait.Until(t, "the announcement after the pause", func() bool { return announcedOn(nodes[0]).Status == corev1.ConditionTrue })

	nodeobit.Kill()
	assert.Equal(t, "Nothing to remove.\n", c.Exec("cleanup", "--only", "drain-first").Stdout)
	assert.Contains(t, c.Exec("cleanup", "--only", "announce").Stdout, "done      announce lost-1: remove the condition from the Node")
	assert.Empty(t, announcedOn(nodes[0]).Type)
}
