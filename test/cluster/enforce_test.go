package cluster_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// scenarios runs subtests at once in one cluster. Unlike t.Parallel it is not limited by the number of
// CPUs, and it returns when they have ended.
func scenarios(t *testing.T, c *rig.Cluster, all map[string]func(*testing.T, *rig.Cluster)) {
	var running sync.WaitGroup
	for name, run := range all {
		running.Go(func() { t.Run(name, func(t *testing.T) { run(t, c.For(t)) }) })
	}
	running.Wait()
}

// pinnedApp has pods that run on that node or nowhere, so that scenarios do not meet.
func pinnedApp(node *rig.Node, app rig.App) rig.App {
	app.Edit = func(pod *corev1.PodTemplateSpec) {
		pod.Spec.NodeSelector = map[string]string{corev1.LabelHostname: node.Name}
	}
	return app
}

func annotateNode(node *rig.Node, key, value string) {
	node.Update(func(n *corev1.Node) { metav1.SetMetaDataAnnotation(&n.ObjectMeta, key, value) })
}

// actionResults lists the results of an action's spans.
func actionResults(trace collector.Trace, action string) (results []string) {
	for _, span := range trace.Named(action) {
		results = append(results, span.Attributes["nodeobit.action.result"])
	}
	return results
}

func eventsWithReason(c *rig.Cluster, reason, about string) []corev1.Event {
	var events corev1.EventList
	c.List(&events, client.MatchingFields{"reason": reason, "involvedObject.name": about})
	return events.Items
}

func announcedOn(node *rig.Node) corev1.NodeCondition {
	for _, condition := range node.Object().Status.Conditions {
		if condition.Type == "nodeobit.dev/Disrupted" {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

func TestEnforcesNothingUnlessAsked(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{Karpenter: true})
	c.InstallRecordCRD()
	spans := collector.Start(t)
	c.StartNodeobit(rig.Run{Args: []string{"--settle", "5s", "--leader-elect"}, Env: spans.GRPCEnv()})
	node, _ := c.UnderutilizedNode()

	node.DeleteClaim()

	trace := spans.WaitTrace(node.Name)
	for action, scope := range map[string]string{"release-node": "termination", "hold-daemonsets": "health", "announce": "disruption"} {
		require.Equal(t, []string{"withheld"}, actionResults(trace, action), action)
		assert.Equal(t, "nodeobit.dev/"+scope, trace.Named(action)[0].Scope)
	}
	assert.Equal(t, trace.Named("terminate")[0].SpanID, trace.Named("release-node")[0].ParentID)
	writes := c.Writes(rig.NodeobitUser)
	require.NotEmpty(t, writes, "the audit log shows its own Lease and record")
	assert.Empty(t, slices.DeleteFunc(writes, func(r rig.Request) bool {
		ownLease := r.ObjectRef.Resource == "leases" && r.ObjectRef.Namespace == metav1.NamespaceDefault && r.ObjectRef.Name == "nodeobit"
		return ownLease || r.ObjectRef.APIGroup == "nodeobit.dev"
	}))
}

func TestEnforceReleaseNode(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{Karpenter: true})
	spans := collector.Start(t)

	nodeobit := c.StartNodeobit(rig.Run{Env: spans.GRPCEnv(), Args: []string{
		"--settle", "5s", "--follow", "1s", "--enforce", "release-node", "--enforce-node-selector", "!excluded"}})
	c.DaemonSet(rig.App{Name: "cni"})
	nodes := c.LaunchNodes(7)
	for _, node := range nodes {
		node.KeepInstance()
	}
	bare := func(c *rig.Cluster, node *rig.Node, app rig.App) rig.App {
		// A bare pod has no replacement, for which Karpenter would launch a node.
		template := pinnedApp(node, app).Deployment().Spec.Template
		template.Namespace, template.Name = rig.Namespace, app.Name
		c.Create(&corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec})
		c.WaitReadyPods(app.Name, 1)
		return app
	}
	hasKarpentersFinalizer := func(node *rig.Node) bool {
		object := node.Object()
		return object != nil && slices.Contains(object.Finalizers, karpv1.TerminationFinalizer)
	}
	leftAlone := func(t *testing.T, node *rig.Node) {
		node.DeleteClaim()
		node.WaitClaim(karpv1.ConditionTypeInstanceTerminating)
		node.WaitUnknown()
		assert.True(t, hasKarpentersFinalizer(node))
		node.RemoveInstance()
		assert.Equal(t, []string{"withheld"}, slices.Compact(actionResults(spans.WaitTrace(node.Name), "release-node")))
	}

	scenarios(t, c, map[string]func(*testing.T, *rig.Cluster){
		"a drained node goes before its instance": func(t *testing.T, c *rig.Cluster) {
			node := c.Node(nodes[0])
			bare(c, node, rig.App{Name: "checkout", StopTime: 2 * time.Second})
			node.DeleteClaim()
			wait.Until(t, "the release", func() bool { return node.Object() == nil })
			wait.Until(t, "the machine to switch off", node.Off)
			assert.Contains(t, node.Claim().Finalizers, karpv1.TerminationFinalizer, "the NodeClaim awaits its instance")
			node.RemoveInstance()
			trace := spans.WaitTrace(node.Name)
			assert.Contains(t, actionResults(trace, "release-node"), "done")
			assert.Empty(t, trace.Named("Unknown"))
			assert.Nil(t, node.Lease())
		},
		"a tolerating pod ends first": func(t *testing.T, c *rig.Cluster) {
			node := c.Node(nodes[1])
			app := bare(c, node, rig.App{Name: "ledger", TolerateAll: true, StopTime: 8 * time.Second})
			node.DeleteClaim()
			wait.Until(t, "the release", func() bool { return node.Object() == nil })
			assert.NotEqual(t, corev1.PodRunning, c.Pods(app.Name)[0].Status.Phase)
			assert.True(t, c.Cloud.Exists(node.Name))
		},
		"a node that fails in a blocked drain is not released": func(t *testing.T, c *rig.Cluster) {
			node := c.Node(nodes[2])
			app := bare(c, node, rig.App{Name: "reports", DoNotDisrupt: true})
			node.DeleteClaim()
			wait.Until(t, "the drain", func() bool { return node.HasTaint(rig.DisruptedTaint) })
			node.PowerOff()
			node.WaitUnknown()
			c.Delete(&c.Pods(app.Name)[0], client.GracePeriodSeconds(0))
			node.WaitClaim(karpv1.ConditionTypeInstanceTerminating)
			wait.Never(t, 3*time.Second, "a release", func() bool { return !hasKarpentersFinalizer(node) })
		},
		"another's finalizer stays": func(t *testing.T, c *rig.Cluster) {
			node := c.Node(nodes[3])
			node.Update(func(n *corev1.Node) { n.Finalizers = append(n.Finalizers, "example.com/backup") })
			node.DeleteClaim()
			wait.Until(t, "the release", func() bool { return !hasKarpentersFinalizer(node) })
			assert.Equal(t, []string{"example.com/backup"}, node.Object().Finalizers)
		},
		"a node that opted out": func(t *testing.T, c *rig.Cluster) {
			annotateNode(c.Node(nodes[4]), "nodeobit.dev/do-not-enforce", "true")
			leftAlone(t, c.Node(nodes[4]))
		},
		"a node outside the selector": func(t *testing.T, c *rig.Cluster) {
			c.Node(nodes[5]).Update(func(n *corev1.Node) { n.Labels["excluded"] = "true" })
			leftAlone(t, c.Node(nodes[5]))
		},
	})

	pause := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "nodeobit-pause"}}
	c.Create(pause)
	wait.Until(t, "the pause", func() bool { return nodeobit.Metrics().Sum("nodeobit_enforcement_paused", "reason", "switch") == 1 })
	nodes[6].DeleteClaim()
	nodes[6].WaitNotReady()
	assert.True(t, hasKarpentersFinalizer(nodes[6]))
	c.Delete(pause)
	wait.Until(t, "the release after the pause", func() bool { return nodes[6].Object() == nil })

	var released []string
	for _, r := range c.Writes(rig.NodeobitUser) {
		require.Equal(t, "patch nodes", r.Verb+" "+r.ObjectRef.Resource)
		if r.ResponseStatus.Code == 200 {
			released = append(released, r.ObjectRef.Name)
		}
	}
	assert.ElementsMatch(t, []string{nodes[0].Name, nodes[1].Name, nodes[3].Name, nodes[6].Name}, released)
}
