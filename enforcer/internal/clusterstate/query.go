package clusterstate

import (
	"maps"
	"slices"
)

// Node returns the last Node of that name, which has no UID if none was seen, and whether it still exists.
func (x *Index) Node(name string) (n Node, exists bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	n, known := x.nodes[name]
	return n, known && n.gone.IsZero()
}

// Nodes names the existing Nodes that match. The second argument is the Node's unregistered NodeClaim, or the zero one.
func (x *Index) Nodes(match func(Node, Claim) bool) (names []string) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for name, n := range x.nodes {
		if n.gone.IsZero() && match(n, x.claims[n.ProviderID]) {
			names = append(names, name)
		}
	}
	return names
}

// Excluded says why actions must leave that node, or what it left behind, alone; empty if they need not.
func (x *Index) Excluded(name string) string {
	if n, _ := x.Node(name); n.UID != "" {
		return n.Excluded
	}
	return x.Scope.excludesUnseen()
}

// Unregistered returns the instance's NodeClaim, if its registration timeout is running.
func (x *Index) Unregistered(providerID string) (Claim, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	claim, found := x.claims[providerID]
	return claim, found
}

// Ownerless returns the node's Lease, if it has no owner.
func (x *Index) Ownerless(node string) (Lease, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	l, found := x.leases[node]
	return l, found
}

// WithOwnerlessLease names the nodes that have such a Lease.
func (x *Index) WithOwnerlessLease() []string {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return slices.Collect(maps.Keys(x.leases))
}

// HeldFor returns the gated pods that are meant for the node.
func (x *Index) HeldFor(node string) (held []Pod) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, p := range x.pods {
		if p.Node == node {
			held = append(held, p)
		}
	}
	return held
}

// WithHeldPods names the nodes that have such pods. The empty name stands for pods that name no node.
func (x *Index) WithHeldPods() (nodes []string) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, p := range x.pods {
		nodes = append(nodes, p.Node)
	}
	return nodes
}
