package rig

import (
	"path"
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kwokapis "sigs.k8s.io/karpenter/kwok/apis"
	karpapis "sigs.k8s.io/karpenter/pkg/apis"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const poolName = "default"

// InstallKarpenterCRDs installs the CRDs alone.
func (c *Cluster) InstallKarpenterCRDs() {
	c.t.Helper()
	c.Apply(string(karpapis.NodePoolCRD), string(karpapis.NodeClaimCRD), string(kwokapis.KWOKNodeClassCRD))
}

// StartKarpenter installs the CRDs and a NodePool named default, and starts Karpenter. Its log is c.Karpenter.Stdout().
func (c *Cluster) StartKarpenter() {
	c.t.Helper()
	c.InstallKarpenterCRDs()
	c.Apply("apiVersion: karpenter.kwok.sh/v1alpha1\nkind: KWOKNodeClass\nmetadata: {name: default}")
	c.Apply(`
apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: ` + poolName + `}
spec:
  disruption: {consolidateAfter: Never, budgets: [{nodes: 100%}]}
  template:
    spec:
      nodeClassRef: {group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default}
      requirements: []
`)
	c.Karpenter = process.Start(c.t, process.Spec{
		Path: programs.Karpenter(c.t),
		Env: append([]string{
			"KUBECONFIG=" + c.Kubeconfig(karpenterUser), "TEST_CLOUD_URL=" + c.cloudURL,
			"LOG_LEVEL=debug", "BATCH_MAX_DURATION=2s", "PREFERENCE_POLICY=Ignore",
		}, lazyGC...),
		Ready: func() bool { return c.Get(karpenterLease()) && c.NodePool().StatusConditions().Root().IsTrue() },
	})
}

// ReviveKarpenter starts it again if it has exited, as it does on losing its Lease. It then leads at once.
func (c *Cluster) ReviveKarpenter() {
	c.t.Helper()
	if !c.Karpenter.Running() {
		c.Delete(karpenterLease())
		c.Karpenter.Start()
	}
}

func karpenterLease() *coordinationv1.Lease {
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "karpenter-leader-election"}}
}

// NodePool returns the default NodePool as it is now.
func (c *Cluster) NodePool() *karpv1.NodePool {
	c.t.Helper()
	pool := &karpv1.NodePool{ObjectMeta: metav1.ObjectMeta{Name: poolName}}
	c.Get(pool)
	return pool
}

// UpdateNodePool changes the default NodePool.
func (c *Cluster) UpdateNodePool(change func(*karpv1.NodePool)) {
	c.t.Helper()
	pool := c.NodePool()
	c.Update(pool, func() { change(pool) })
}

// LaunchNodes has Karpenter launch empty nodes of the pool, and waits until they are initialized.
func (c *Cluster) LaunchNodes(count int) []*Node {
	c.t.Helper()
	nodes := c.RequestNodes(count)
	for _, node := range nodes {
		node.WaitClaim(karpv1.ConditionTypeInitialized)
	}
	return nodes
}

// RequestNodes is LaunchNodes, but waits only until the instances exist.
func (c *Cluster) RequestNodes(count int) (nodes []*Node) {
	c.t.Helper()
	pool := c.NodePool()
	wait.Until(c.t, "the NodePool's hash", func() bool { return c.Get(pool) && pool.Annotations[karpv1.NodePoolHashAnnotationKey] != "" })
	claims := make([]*karpv1.NodeClaim, count)
	for i := range claims {
		claims[i] = newClaim(pool)
		c.Create(claims[i])
	}
	for _, claim := range claims {
		wait.Until(c.t, "the launch of "+claim.Name, func() bool { return c.Get(claim) && claim.Status.ProviderID != "" })
		nodes = append(nodes, c.nodeOf(claim))
	}
	return nodes
}

// Nodes returns the nodes of all launched NodeClaims, those that Karpenter made for pending pods too.
func (c *Cluster) Nodes() (nodes []*Node) {
	c.t.Helper()
	var claims karpv1.NodeClaimList
	c.List(&claims)
	for _, claim := range claims.Items {
		if claim.Status.ProviderID != "" {
			nodes = append(nodes, c.nodeOf(&claim))
		}
	}
	return nodes
}

func (c *Cluster) nodesExcept(excluded ...*Node) []*Node {
	return slices.DeleteFunc(c.Nodes(), func(node *Node) bool {
		return slices.ContainsFunc(excluded, func(other *Node) bool { return other.Name == node.Name })
	})
}

func (c *Cluster) nodeOf(claim *karpv1.NodeClaim) *Node {
	name := path.Base(claim.Status.ProviderID)
	return &Node{Machine: c.fleet.Machine(name), Name: name, ClaimName: claim.Name, c: c}
}

// newClaim is the NodeClaim that Karpenter would make from the pool.
func newClaim(pool *karpv1.NodePool) *karpv1.NodeClaim {
	claim := pool.DeepCopy().Spec.Template.ToNodeClaim()
	claim.GenerateName = pool.Name + "-"
	claim.OwnerReferences = []metav1.OwnerReference{{APIVersion: "karpenter.sh/v1", Kind: "NodePool", Name: pool.Name, UID: pool.UID}}
	metav1.SetMetaDataLabel(&claim.ObjectMeta, karpv1.NodePoolLabelKey, pool.Name)
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, karpv1.NodePoolHashAnnotationKey, pool.Hash())
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, karpv1.NodePoolHashVersionAnnotationKey, karpv1.NodePoolHashVersion)
	return claim
}

// Claim returns the node's NodeClaim as it is now, or nil.
func (n *Node) Claim() *karpv1.NodeClaim {
	n.c.t.Helper()
	if claim := n.claimReference(); n.ClaimName != "" && n.c.Get(claim) {
		return claim
	}
	return nil
}

// WaitClaim waits for a condition of the NodeClaim, such as Drained or InstanceTerminating, to be true.
func (n *Node) WaitClaim(condition string) {
	n.c.t.Helper()
	n.until("to be "+condition, func() bool { return n.claimIs(condition) })
}

// DeleteClaim asks for the NodeClaim's deletion and does not wait.
func (n *Node) DeleteClaim() {
	n.c.t.Helper()
	n.c.Delete(n.claimReference())
}

// KeepInstance keeps the instance in "terminating", once it gets there, until RemoveInstance.
func (n *Node) KeepInstance() { n.c.Cloud.Keep(n.Name) }

// RemoveInstance ends a termination now, or makes a running instance vanish.
// Karpenter looks for vanished instances only every two minutes; DeleteClaim does what it would do then.
func (n *Node) RemoveInstance() { n.c.Cloud.Remove(n.Name) }

func (n *Node) claimIs(condition string) bool {
	claim := n.Claim()
	return claim != nil && claim.StatusConditions().Get(condition).IsTrue()
}

func (n *Node) claimReference() *karpv1.NodeClaim {
	return &karpv1.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: n.ClaimName}}
}
