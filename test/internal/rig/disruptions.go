package rig

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeobit/nodeobit/test/internal/cloud"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const (
	// DisruptedTaint is the key of the taint that Karpenter puts on a node that it disrupts.
	DisruptedTaint = karpv1.DisruptedTaintKey
	doNotDisrupt   = karpv1.DoNotDisruptAnnotationKey
)

// UnderutilizedNode sets the usual scene: two nodes, each with a pod of the DaemonSets cni (which is critical) and logs.
// The first also has the two pods of the app checkout, which take two seconds to stop and would fit on the spare.
func (c *Cluster) UnderutilizedNode() (node, spare *Node) {
	c.t.Helper()
	c.DaemonSet(App{Name: "cni", Edit: func(pod *corev1.PodTemplateSpec) { pod.Spec.PriorityClassName = "system-node-critical" }})
	c.DaemonSet(App{Name: "logs"})
	nodes := c.LaunchNodes(2)
	c.Deploy(App{Name: "checkout", Replicas: 2, StopTime: 2 * time.Second, On: nodes[0]})
	c.WaitReadyPods("cni", 2)
	c.WaitReadyPods("logs", 2)
	return nodes[0], nodes[1]
}

// Consolidate lets Karpenter consolidate these nodes and no others, and returns once it has deleted their NodeClaims.
// Their pods must fit elsewhere and be free to go. It changes the NodePool, so run one at a time in a cluster.
func (c *Cluster) Consolidate(nodes ...*Node) {
	c.t.Helper()
	others := slices.DeleteFunc(c.nodesExcept(nodes...), func(n *Node) bool { return n.Object() == nil || n.isDeleting() })
	for _, other := range others {
		other.Update(func(node *corev1.Node) { metav1.SetMetaDataAnnotation(&node.ObjectMeta, doNotDisrupt, "true") })
	}
	c.setConsolidateAfter("0s")
	lastNudge := time.Now()
	wait.Until(c.t, "Karpenter to consolidate", func() bool {
		// After a look that found nothing, Karpenter rests for five minutes unless the cluster or a NodePool changes.
		if time.Since(lastNudge) > 3*time.Second {
			c.UpdateNodePool(func(pool *karpv1.NodePool) { pool.Spec.Weight = new(int32(pool.Generation%100 + 1)) })
			lastNudge = time.Now()
		}
		return !slices.ContainsFunc(nodes, func(n *Node) bool { return !n.isDeleting() })
	})
	c.setConsolidateAfter(karpv1.Never)
	for _, other := range others {
		other.until("to stop being consolidatable", func() bool { return !other.claimIs(karpv1.ConditionTypeConsolidatable) })
		other.Update(func(node *corev1.Node) { delete(node.Annotations, doNotDisrupt) })
	}
}

// Drift has the cloud report the node as drifted, and returns once Karpenter has deleted its NodeClaim.
// Karpenter first launches a replacement if the pods do not fit elsewhere.
func (n *Node) Drift() {
	n.c.t.Helper()
	n.setDrifted("ImageDrift")
	n.until("to be replaced", n.isDeleting)
}

// MarkDrifted has the cloud report the node as drifted, and returns once Karpenter has noted that.
func (n *Node) MarkDrifted() {
	n.c.t.Helper()
	n.setDrifted("ImageDrift")
	n.WaitClaim(karpv1.ConditionTypeDrifted)
}

// AllowDisruptions gives the default NodePool one budget, such as "0" or "10%".
func (c *Cluster) AllowDisruptions(nodes string) {
	c.t.Helper()
	c.UpdateNodePool(func(pool *karpv1.NodePool) { pool.Spec.Disruption.Budgets = []karpv1.Budget{{Nodes: nodes}} })
}

// StalledDrift is a drifted node that is tainted and waits for a replacement that is switched off.
type StalledDrift struct {
	// Replacement can be booted to let the disruption go on.
	Replacement *Node
	node        *Node
}

// StallDrift drifts the node, and returns when Karpenter has tainted it and waits for its replacement.
func (n *Node) StallDrift() StalledDrift {
	n.c.t.Helper()
	n.deployAnchor()
	existing := n.c.Nodes()
	n.c.Cloud.Configure(func(config *cloud.Config) { config.NoBoot = true })
	defer n.c.Cloud.Configure(func(config *cloud.Config) { config.NoBoot = false })
	n.setDrifted("ImageDrift")
	var launched []*Node
	n.until("to be tainted for a replacement", func() bool {
		launched = n.c.nodesExcept(existing...)
		return len(launched) > 0 && n.HasTaint(DisruptedTaint)
	})
	return StalledDrift{Replacement: launched[0], node: n}
}

// Cancel ends the drift and makes the replacement fail, and returns once Karpenter has withdrawn its taint.
func (d StalledDrift) Cancel() {
	d.node.c.t.Helper()
	d.node.setDrifted("")
	d.node.until("to stop being drifted", func() bool { return !d.node.claimIs(karpv1.ConditionTypeDrifted) })
	d.Replacement.RemoveInstance()
	d.Replacement.DeleteClaim()
	d.node.until("to lose its taint", func() bool { return !d.node.HasTaint(DisruptedTaint) })
}

// deployAnchor puts a pod on the node that may run on no other node of today, so that Karpenter needs a replacement.
func (n *Node) deployAnchor() {
	var nodes corev1.NodeList
	n.c.List(&nodes)
	others := []string{"none"} // The list may not be empty.
	for _, node := range nodes.Items {
		if node.Name != n.Name {
			others = append(others, node.Name)
		}
	}
	anchor := App{Name: "anchor-" + n.Name, On: n, Edit: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{byName(corev1.NodeSelectorOpNotIn, others...)},
		}
	}}
	if !n.c.Get(anchor.Deployment()) {
		n.c.Deploy(anchor)
	}
}

func (c *Cluster) setConsolidateAfter(after string) {
	c.UpdateNodePool(func(pool *karpv1.NodePool) {
		pool.Spec.Disruption.ConsolidateAfter = karpv1.MustParseNillableDuration(after)
	})
}

func (n *Node) setDrifted(reason string) {
	claim := n.claimReference()
	n.c.Update(claim, func() { metav1.SetMetaDataAnnotation(&claim.ObjectMeta, cloud.DriftAnnotation, reason) })
}

func (n *Node) isDeleting() bool {
	claim := n.Claim()
	return claim == nil || claim.DeletionTimestamp != nil
}
