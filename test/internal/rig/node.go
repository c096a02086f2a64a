package rig

import (
	"slices"

	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// Node is a machine together with its Node object. Boot, ShutDown, PowerOff, Hang and Recover come from the machine.
type Node struct {
	*kubelet.Machine
	Name string
	// ClaimName is the name of its NodeClaim, if Karpenter launched it.
	ClaimName string

	c *Cluster
}

// BootNode starts a machine that Karpenter does not manage, and waits until it takes pods.
func (c *Cluster) BootNode(name string) *Node {
	c.t.Helper()
	return c.BootNodes(kubelet.Config{Name: name})[0]
}

// BootNodes starts several such machines at once.
func (c *Cluster) BootNodes(configs ...kubelet.Config) (nodes []*Node) {
	c.t.Helper()
	for _, config := range configs {
		node := c.AddNode(config)
		node.Boot()
		nodes = append(nodes, node)
	}
	for _, node := range nodes {
		node.WaitReady()
	}
	return nodes
}

// AddNode adds a machine that is switched off.
func (c *Cluster) AddNode(config kubelet.Config) *Node {
	return &Node{Machine: c.fleet.Add(config), Name: config.Name, c: c}
}

// Object returns the Node as it is now, or nil if there is none.
func (n *Node) Object() *corev1.Node {
	n.c.t.Helper()
	if node := n.reference(); n.c.Get(node) {
		return node
	}
	return nil
}

// Lease returns the node's Lease, or nil.
func (n *Node) Lease() *coordinationv1.Lease {
	n.c.t.Helper()
	if lease := (&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceNodeLease, Name: n.Name}}); n.c.Get(lease) {
		return lease
	}
	return nil
}

// Pods returns the pods that are bound to the node.
func (n *Node) Pods() []corev1.Pod {
	n.c.t.Helper()
	var pods corev1.PodList
	n.c.List(&pods, client.MatchingFields{"spec.nodeName": n.Name})
	return pods.Items
}

// Ready is the status of the Ready condition, or empty if there is no Node.
func (n *Node) Ready() corev1.ConditionStatus {
	n.c.t.Helper()
	if node := n.Object(); node != nil {
		for _, condition := range node.Status.Conditions {
			if condition.Type == corev1.NodeReady {
				return condition.Status
			}
		}
	}
	return ""
}

// HasTaint reports whether the Node has a taint with that key.
func (n *Node) HasTaint(key string) bool {
	n.c.t.Helper()
	node := n.Object()
	return node != nil && slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == key })
}

// WaitReady waits for Ready=True, and for the taints of a node that is not ready to go.
func (n *Node) WaitReady() {
	n.c.t.Helper()
	n.until("to be Ready", func() bool {
		return n.Ready() == corev1.ConditionTrue && !n.HasTaint(corev1.TaintNodeNotReady) && !n.HasTaint(corev1.TaintNodeUnreachable)
	})
}

// WaitNotReady waits for Ready=False.
func (n *Node) WaitNotReady() {
	n.c.t.Helper()
	n.until("to be NotReady", func() bool { return n.Ready() == corev1.ConditionFalse })
}

// WaitUnknown waits for Ready=Unknown.
func (n *Node) WaitUnknown() {
	n.c.t.Helper()
	n.until("to be Unknown", func() bool { return n.Ready() == corev1.ConditionUnknown })
}

// WaitGone waits until the Node and any NodeClaim are gone.
func (n *Node) WaitGone() {
	n.c.t.Helper()
	n.until("to go", func() bool { return n.Object() == nil && n.Claim() == nil })
}

// Update changes the Node, say to taint it as some other disruptor does.
func (n *Node) Update(change func(*corev1.Node)) {
	n.c.t.Helper()
	node := n.reference()
	n.c.Update(node, func() { change(node) })
}

// Delete asks for the Node's deletion and does not wait.
func (n *Node) Delete() {
	n.c.t.Helper()
	n.c.Delete(n.reference())
}

// Cordon marks the Node unschedulable.
func (n *Node) Cordon() {
	n.c.t.Helper()
	n.Update(func(node *corev1.Node) { node.Spec.Unschedulable = true })
}

// Uncordon undoes Cordon.
func (n *Node) Uncordon() {
	n.c.t.Helper()
	n.Update(func(node *corev1.Node) { node.Spec.Unschedulable = false })
}

// Drain does as kubectl drain --ignore-daemonsets: it cordons, evicts until budgets allow it, and waits for the pods to go.
func (n *Node) Drain() {
	n.c.t.Helper()
	n.Cordon()
	n.until("to be drained", func() bool { return n.Evict() == 0 })
}

// Evict tries once to evict each pod that is not a DaemonSet's, and returns how many such pods it found.
func (n *Node) Evict() (found int) {
	n.c.t.Helper()
	for _, pod := range n.Pods() {
		if owner := metav1.GetControllerOf(&pod); owner != nil && owner.Kind == "DaemonSet" {
			continue
		}
		found++
		if pod.DeletionTimestamp != nil {
			continue
		}
		eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}}
		if err := n.c.Clientset.CoreV1().Pods(pod.Namespace).EvictV1(n.c.ctx(), eviction); !apierrors.IsTooManyRequests(err) {
			require.NoError(n.c.t, client.IgnoreNotFound(err))
		}
	}
	return found
}

// Reboot shuts the machine down, boots it again and waits until it is Ready.
func (n *Node) Reboot() {
	n.c.t.Helper()
	bootID := n.Object().Status.NodeInfo.BootID
	n.ShutDown()
	n.until("to switch off", n.Off)
	n.Boot()
	n.until("to report a new boot ID", func() bool { return n.Object().Status.NodeInfo.BootID != bootID })
	n.WaitReady()
}

// BreakPods gives the app's pods on this node a fault, by deleting them so that their replacements get it. The empty fault mends them.
func (n *Node) BreakPods(app string, fault kubelet.Fault) {
	n.c.t.Helper()
	n.SetFault(app, fault)
	for _, pod := range n.Pods() {
		if pod.Labels["app"] == app {
			n.c.Delete(&pod)
		}
	}
}

func (n *Node) reference() *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name}}
}

func (n *Node) until(what string, done func() bool) {
	n.c.t.Helper()
	wait.Until(n.c.t, n.Name+" "+what, done)
}

// Node returns a node of this cluster whose methods fail this cluster's test. Use it with For.
func (c *Cluster) Node(n *Node) *Node {
	return &Node{Machine: n.Machine, Name: n.Name, ClaimName: n.ClaimName, c: c}
}
