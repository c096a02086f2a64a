package disruptor

import (
	"bytes"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const cordonField = `"f:unschedulable"`

// CordonManagers returns the entries of those who set spec.unschedulable.
func CordonManagers(node *corev1.Node) (entries []metav1.ManagedFieldsEntry) {
	for _, entry := range node.ManagedFields {
		if entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.Raw, []byte(cordonField)) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// CordonedBy returns a Node that has nothing but that field manager's cordon.
func CordonedBy(manager string) *corev1.Node {
	node := &corev1.Node{Spec: corev1.NodeSpec{Unschedulable: true}}
	node.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: manager,
		FieldsV1: &metav1.FieldsV1{Raw: []byte(`{"f:spec":{` + cordonField + `:{}}}`)}}}
	return node
}

func cordoned(node *corev1.Node) bool { return node.Spec.Unschedulable }

// cordonedBy knows a program by its field manager, which is its binary's name unless it chooses one.
func cordonedBy(manager string) func(*corev1.Node) bool {
	return func(node *corev1.Node) bool {
		if !cordoned(node) {
			return false
		}
		entries := CordonManagers(node)
		return len(entries) > 0 && entries[0].Manager == manager
	}
}

func labelled(key, value string) func(*corev1.Node) bool {
	return func(node *corev1.Node) bool { return node.Labels[key] == value }
}

func cordonedByNobodyKnown(node *corev1.Node) bool {
	return cordoned(node) && len(CordonManagers(node)) == 0
}

// cordonedSince is zero if the Node does not say.
func cordonedSince(node *corev1.Node, _ string) time.Time {
	for _, t := range node.Spec.Taints {
		if t.Key == corev1.TaintNodeUnschedulable && t.TimeAdded != nil {
			return t.TimeAdded.Time
		}
	}
	return time.Time{}
}

func isReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}
