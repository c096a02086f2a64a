package clusterstate

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// OptOut on a Node keeps every action off it. Any value but "false" counts, so that a typo errs on the safe side.
const OptOut = "nodeobit.dev/do-not-enforce"

// Scope says which nodes the actions may touch.
type Scope struct {
	// Selector may be nil, which selects every node.
	Selector labels.Selector
}

// Excludes says why actions must leave the Node alone; empty if they need not.
func (s Scope) Excludes(node *corev1.Node) string {
	if value, set := node.Annotations[OptOut]; set && value != "false" {
		return "the Node has " + OptOut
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
