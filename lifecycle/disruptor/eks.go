package disruptor

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const eksNodeGroup = "eks.amazonaws.com/nodegroup"

// eks is the update of a managed node group. It marks every old node at once, and then drains one after
// another. The mark is a cordon and a label, or a taint in its earlier form.
func eks() Disruptor {
	return Disruptor{
		Name: "eks",
		Markers: []Marker{
			{Taint: eksNodeGroup, Value: "unschedulable", Cause: lifecycle.CauseReplaced, Standing: true, Cordons: true},
			{Label: corev1.LabelNodeExcludeBalancers, Value: "true", When: cordonedInNodeGroup, Cause: lifecycle.CauseReplaced,
				Standing: true},
		},
	}
}

// cordonedInNodeGroup leaves out a person's cordon: some node groups have the label all their life.
func cordonedInNodeGroup(node *corev1.Node) bool {
	byHand := func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "kubectl") }
	return cordoned(node) && node.Labels[eksNodeGroup] != "" && !slices.ContainsFunc(CordonManagers(node), byHand)
}
