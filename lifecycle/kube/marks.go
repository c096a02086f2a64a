package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
)

// FieldManager is the name that nodeobit writes under.
const FieldManager = "nodeobit"

// What an installation has in its own namespace.
const (
	// LeaderLease names the Lease that its leader renews.
	LeaderLease = "nodeobit"
	// PauseSwitch names the ConfigMap whose existence pauses every action. It is not the chart's, so it outlives an uninstall.
	PauseSwitch = "nodeobit-pause"
	// NamespaceAnnotation names that namespace, on the webhook configuration of a run that is outside the cluster and has a leader.
	NamespaceAnnotation = "nodeobit.dev/namespace"
)

// The marks that nodeobit's actions leave. None of them is evidence of a cause.
const (
	// DrainFirstAnnotation on a Node has the time at which drain-first began to drain it.
	DrainFirstAnnotation = "nodeobit.dev/drain-first"
	// HoldGate is the scheduling gate of hold-daemonsets.
	HoldGate = "nodeobit.dev/node-shutting-down"
	// AnnounceCondition is the Node condition of announce.
	AnnounceCondition corev1.NodeConditionType = "nodeobit.dev/Disrupted"
	// PreStopAnnotation on a pod has the length of the sleep that pre-stop gave it.
	PreStopAnnotation = "nodeobit.dev/pre-stop"
	// LeavingLabel on a Node has the Unix time at which drain-tolerating began to drain it.
	LeavingLabel = "nodeobit.dev/leaving"
	// KeeperLabel on a keeper pod names the action that made it.
	KeeperLabel = "nodeobit.dev/keeper"
)

// What users set.
const (
	// ProtectLabel, set to "true", opts a namespace in to the actions that protect workloads.
	ProtectLabel = "nodeobit.dev/protect"
	// OptOut keeps the actions off a Node or a pod.
	OptOut = "nodeobit.dev/do-not-enforce"
)

// OptsOut takes any value but "false", as an annotation or as a label, so that a slip errs on the safe side.
func OptsOut(object metav1.Object) bool {
	annotation, annotated := object.GetAnnotations()[OptOut]
	label, labelled := object.GetLabels()[OptOut]
	return annotated && annotation != "false" || labelled && label != "false"
}

// IsKeeper reports whether the pod is one that nodeobit made to keep a node from being terminated.
func IsKeeper(pod *corev1.Pod) bool {
	return pod.Labels[KeeperLabel] != "" && len(pod.OwnerReferences) == 0
}

// CordonIsOurs reports whether nodeobit, and nobody else, cordoned the Node.
func CordonIsOurs(node *corev1.Node) bool {
	entries := disruptor.CordonManagers(node)
	others := slices.ContainsFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager != FieldManager })
	return node.Spec.Unschedulable && len(entries) > 0 && !others
}
