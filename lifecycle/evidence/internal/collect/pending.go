package collect

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// pendingChange is a dumped state that waits for the other files. Thousands of Nodes can, so a Node waits
// as protobuf, in a fraction of the memory.
type pendingChange struct {
	kube.Change
	packed []byte
}

func pend(change kube.Change) *pendingChange {
	node, isNode := change.Object.(*corev1.Node)
	if !isNode {
		return &pendingChange{Change: change}
	}
	node.ManagedFields = disruptor.CordonManagers(node) // the others have given their times
	packed, _ := node.Marshal()                         // what was decoded can be encoded
	change.Object = (*corev1.Node)(nil)
	return &pendingChange{change, packed}
}

func (p *pendingChange) whole() kube.Change {
	change := p.Change
	if p.packed != nil {
		node := &corev1.Node{}
		_ = node.Unmarshal(p.packed) // it was encoded here
		change.Object = node
	}
	return change
}
