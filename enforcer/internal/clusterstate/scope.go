package clusterstate

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// Scope says which nodes the actions may touch.
type Scope struct {
	// Selector may be nil, which selects every node.
	Selector labels.Selector
}

// Excludes says why actions must leave the Node alone; empty if they need not.
func (s Scope) Excludes(node *corev1.Node) string {
	if kube.OptsOut(node) {
		return "the Node has " + kube.OptOut
	}
	if s.Selector != nil && !s.Selector.Matches(labels.Set(node.Labels)) {
		return "the Node is outside the selector"
	}
	return ""
}

func (s Scope) excludesUnseen() string {
	if s.Selector == nil || s.Selector.Empty() {
		return ""
	}
	return "the Node was never seen, so it may be outside the selector"
}
