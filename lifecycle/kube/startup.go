package kube

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// longestDetail is how much of a message is kept. The scheduler's can list every taint in the cluster.
const longestDetail = 300

// startupOf reads a pod that is not Ready. It is nil unless the pod is a replica under a watch.
func startupOf(c Change, pod *corev1.Pod, profile *lifecycle.Profile) *lifecycle.Startup {
	if !c.Source.Watched || !profile.IsReplica() {
		return nil
	}
	s := &lifecycle.Startup{
		Workload: profile.Workload(), Pod: pod.Name, UID: string(pod.UID), Created: c.at(pod.CreationTimestamp),
		Bound: pod.Spec.NodeName != "", Dropped: c.gone() || pod.DeletionTimestamp != nil,
		Running: slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Running != nil }),
	}
	for _, condition := range pod.Status.Conditions {
		if isUnschedulable(condition) {
			s.Unschedulable, s.Obstacle = true, lifecycle.Obstacle{Reason: lifecycle.Unschedulable, Detail: detailOf(condition.Message)}
		}
	}
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && containerObstacles[waiting.Reason] != "" {
			s.Obstacle = lifecycle.Obstacle{Reason: containerObstacles[waiting.Reason], Detail: waiting.Reason}
		}
	}
	return s
}

func isUnschedulable(c corev1.PodCondition) bool {
	return c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable
}

// containerObstacles are by the kubelet's reason for a container's waiting.
var containerObstacles = map[string]lifecycle.ObstacleReason{
	"ErrImagePull":               lifecycle.ImageNotPulled,
	"ImagePullBackOff":           lifecycle.ImageNotPulled,
	"ErrImageNeverPull":          lifecycle.ImageNotPulled,
	"InvalidImageName":           lifecycle.ImageNotPulled,
	"CreateContainerConfigError": lifecycle.CannotStart,
	"CreateContainerError":       lifecycle.CannotStart,
	"RunContainerError":          lifecycle.CannotStart,
	"CrashLoopBackOff":           lifecycle.CrashLoops,
}

// detailOf keeps the scheduler's reasons, and drops what it adds about preemption and claims.
func detailOf(message string) string {
	for _, rest := range []string{" no new claims to deallocate", " preemption:"} {
		message, _, _ = strings.Cut(message, rest)
	}
	return strings.ToValidUTF8(strings.TrimSuffix(message[:min(len(message), longestDetail)], "."), "")
}
