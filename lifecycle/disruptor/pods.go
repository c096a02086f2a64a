package disruptor

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// This file knows the pods that a disruptor leaves or overlooks on purpose.

const (
	likeDaemonSet = "cluster-autoscaler.kubernetes.io/daemonset-pod"
	// expendableBelow is the default of Cluster Autoscaler's --expendable-pods-priority-cutoff.
	expendableBelow = -10
)

// ReadsPodAnnotation reports whether the annotation changes what a drain does with a pod.
func ReadsPodAnnotation(key string) bool {
	return key == DoNotDisrupt || key == likeDaemonSet || key == corev1.PodDeletionCost
}

// ToleratesKarpenter reports whether Karpenter's drain skips the pod.
func ToleratesKarpenter(pod *corev1.Pod) bool { return tolerates(pod, KarpenterTaint, "") }

// ToleratesOldKarpenter is the same for Karpenter before 1.0.
func ToleratesOldKarpenter(pod *corev1.Pod) bool {
	return tolerates(pod, karpenterTaintBeforeV1, "disrupting")
}

func tolerates(pod *corev1.Pod, key, value string) bool {
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		anyValue := t.Operator == corev1.TolerationOpExists
		return (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule) &&
			(t.Key == "" && anyValue || t.Key == key && (anyValue || t.Value == value))
	})
}

// IsExempt reports whether a drain under a cordon may be told to leave the pod: by Cluster API's label, or
// because it maintains the node. A Job that does so, as system-upgrade-controller's does, names the cordon's taint.
func IsExempt(pod *corev1.Pod) bool {
	if _, upgrades := pod.Labels["upgrade.cattle.io/controller"]; upgrades || pod.Labels["cluster.x-k8s.io/drain"] == "skip" {
		return true
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	return owner != nil && owner.Kind == "Job" &&
		slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == corev1.TaintNodeUnschedulable })
}

// IsExpendable reports whether Cluster Autoscaler removes the pod's node without waiting for it.
func IsExpendable(pod *corev1.Pod) bool {
	return priorityOf(pod) < expendableBelow || pod.Annotations[likeDaemonSet] == "true"
}

// IsCostless weighs the pod's eviction as Karpenter 1.14 does: at 1, plus its priority and its deletion cost.
func IsCostless(pod *corev1.Pod) bool {
	cost := 1 + float64(priorityOf(pod))/(1<<25)
	if text, set := pod.Annotations[corev1.PodDeletionCost]; set {
		if deletionCost, err := strconv.ParseFloat(text, 64); err == nil {
			cost += deletionCost / (1 << 27)
		}
	}
	return cost <= 0
}

func priorityOf(pod *corev1.Pod) int32 {
	if pod.Spec.Priority == nil {
		return 0
	}
	return *pod.Spec.Priority
}
