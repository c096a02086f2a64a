package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
)

// FieldManager is the name that nodeobit writes under.
const FieldManager = "nodeobit"

// The marks that nodeobit's actions leave. None of them is evidence.
const (
	// DrainFirstAnnotation on a Node has the time at which drain-first began to drain it.
	DrainFirstAnnotation = "nodeobit.dev/drain-first"
	// HoldGate is the scheduling gate of hold-daemonsets.
	HoldGate = "nodeobit.dev/node-shutting-down"
	// AnnounceCondition is the Node condition of announce.
	AnnounceCondition corev1.NodeConditionType = "nodeobit.dev/Disrupted"
)

// CordonIsOurs reports whether nodeobit, and nobody else, cordoned the Node.
func CordonIsOurs(node *corev1.Node) bool {
	entries := disruptor.CordonManagers(node)
	others := slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != FieldManager })
	return node.Spec.Unschedulable && len(entries) > 0 && !others
}
