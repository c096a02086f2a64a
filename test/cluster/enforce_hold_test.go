package cluster_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// cniPodsFor returns the pods of the DaemonSet cni that are meant for the node, bound or not.
func cniPodsFor(c *rig.Cluster, node *rig.Node) []corev1.Pod {
	return slices.DeleteFunc(c.Pods("cni"), func(p corev1.Pod) bool {
		required := p.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		return required.NodeSelectorTerms[0].MatchFields[0].Values[0] != node.Name
	})
}

func cniIsHeld(c *rig.Cluster, node *rig.Node) bool {
	return slices.ContainsFunc(cniPodsFor(c, node), func(p corev1.Pod) bool { return len(p.Spec.SchedulingGates) > 0 })
}

func waitForCNI(t *testing.T, c *rig.Cluster, node *rig.Node) {
	t.Helper()
	wait.Until(t, "the CNI of "+node.Name, func() bool {
		return slices.ContainsFunc(cniPodsFor(c, node), func(p corev1.Pod) bool { return p.Status.Phase == corev1.PodRunning })
	})
}

// bootWithCNI boots a machine whose kubelet, once it shuts down, rejects pods for as long as a test lasts.
func bootWithCNI(t *testing.T, c *rig.Cluster, name string) *rig.Node {
	node := c.BootNodes(kubelet.Config{Name: name, Linger: wait.Limit})[0]
	waitForCNI(t, c, node)
	return node
}

func scaleDownUntilHeld(t *testing.T, c *rig.Cluster, node *rig.Node) {
	node.Update(func(n *corev1.Node) {
		n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: "ToBeDeletedByClusterAutoscaler", Effect: corev1.TaintEffectNoSchedule})
	})
	node.ShutDown()
	wait.Until(t, "a held pod for "+node.Name, func() bool { return cniIsHeld(c, node) })
}

func TestEnforceHoldDaemonSets(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{})
	spans := collector.Start(t)
	// The API server calls only the replica that does not lead.
	answering := process.FreeAddress(t)
	replica := func(address string) *rig.Nodeobit {
		return c.StartNodeobit(rig.Run{Env: spans.GRPCEnv(), Args: []string{"--settle", "5s", "--leader-elect",
			"--enforce", "hold-daemonsets", "--webhook-address", address, "--webhook-url", "https://" + answering}})
	}
	leader := replica(process.FreeAddress(t))
	wait.Until(t, "the warning that the webhook is not reached", func() bool {
		reachable := leader.Metrics()["nodeobit_webhook_reachable"]
		return reachable != nil && reachable.GetMetric()[0].GetGauge().GetValue() == 0
	})
	assert.Contains(t, leader.Stderr(), "the API server cannot reach the webhook")
	standby := replica(answering)
	wait.Until(t, "the probe", func() bool { return leader.Metrics().Sum("nodeobit_webhook_reachable") == 1 })
	c.DaemonSet(rig.App{Name: "cni"})

	var left, removed *rig.Node
	scenarios(t, c, map[string]func(*testing.T, *rig.Cluster){
		"pods are held until the Node is gone, and a new node gets its own": func(t *testing.T, c *rig.Cluster) {
			node := bootWithCNI(t, c, "scaled-down")
			scaleDownUntilHeld(t, c, node)
			bootWithCNI(t, c, "joining")
			assert.True(t, cniIsHeld(c, node))
			node.Delete()
			wait.Until(t, "the held pod to go", func() bool { return !cniIsHeld(c, node) })
			assert.Contains(t, actionResults(spans.WaitTrace(node.Name), "hold-daemonsets"), "done")
		},
		"a node that comes back gets its pod": func(t *testing.T, c *rig.Cluster) {
			node := bootWithCNI(t, c, "returning")
			scaleDownUntilHeld(t, c, node)
			node.Boot()
			waitForCNI(t, c, node)
		},
		"a node that is drained and rebooted is never gated": func(t *testing.T, c *rig.Cluster) {
			node := bootWithCNI(t, c, "rebooted")
			c.Deploy(pinnedApp(node, rig.App{Name: "checkout"}))
			node.Drain()
			node.ShutDown()
			made := map[string]bool{}
			wait.Until(t, "the DaemonSet to cycle", func() bool {
				for _, pod := range cniPodsFor(c, node) {
					require.Empty(t, pod.Spec.SchedulingGates)
					made[pod.Name] = true
				}
				return len(made) >= 3
			})
			node.Boot()
			waitForCNI(t, c, node)
		},
		"two nodes are left held": func(t *testing.T, c *rig.Cluster) {
			left, removed = bootWithCNI(t, c, "left"), bootWithCNI(t, c, "removed")
			scaleDownUntilHeld(t, c, left)
			scaleDownUntilHeld(t, c, removed)
		},
	})
	require.False(t, t.Failed())
	left, removed = c.Node(left), c.Node(removed)

	leader.Kill()
	standby.Kill()
	bootWithCNI(t, c, "unattended")
	removed.Delete()

	assert.Contains(t, c.Exec("cleanup", "--dry-run").Stdout, "withheld  hold-daemonsets left: lift the gate of kube-system/cni-")
	require.True(t, cniIsHeld(c, left))
	cleaned := c.Exec("cleanup", "--webhook-name", "nodeobit-webhook")
	require.Zero(t, cleaned.ExitCode, cleaned.Stderr)
	assert.False(t, cniIsHeld(c, left) || cniIsHeld(c, removed))
	assert.False(t, c.Get(&registrationv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "nodeobit-webhook"}}))
	assert.Equal(t, "Nothing to remove.\n", c.Exec("cleanup").Stdout)
}
