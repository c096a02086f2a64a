package kubelet

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	rejectedMessage   = "Pod was rejected as the node is shutting down."
	terminatedMessage = "Pod was terminated in response to imminent node shutdown."
)

// describe writes the run into the pod's status.
func (r *podRun) describe(pod *corev1.Pod, clockOffset time.Duration) {
	status := &pod.Status
	if r.rejected {
		*status = corev1.PodStatus{
			Phase: corev1.PodFailed, Reason: "NodeShutdown", Message: "Pod was rejected: " + rejectedMessage,
			StartTime: &r.startedAt, QOSClass: status.QOSClass,
		}
		return
	}
	phase, state, unreadyReason := r.state(metav1.NewTime(r.stopsAt.Add(clockOffset)))
	status.Phase, status.StartTime, status.ContainerStatuses = phase, cmp.Or(status.StartTime, &r.startedAt), nil
	up := state.Running != nil && !time.Now().Before(r.readyAt)
	if !r.readyAt.IsZero() { // only a pod that has an address is an endpoint
		sum := sha256.Sum256([]byte(pod.UID))
		status.PodIP = fmt.Sprintf("198.18.%d.%d", sum[0], sum[1])
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, corev1.ContainerStatus{
			Name: container.Name, Image: container.Image, ContainerID: "containerd://" + string(pod.UID) + "-" + container.Name,
			State: state, Ready: up, Started: &up, RestartCount: r.restarts,
		})
	}
	// It has whole seconds, so that a status equals itself after a trip through the API server.
	now := metav1.NewTime(time.Now().Add(clockOffset)).Rfc3339Copy()
	setPodCondition(status, now, corev1.PodReadyToStartContainers, state.Terminated == nil, "", "")
	setPodCondition(status, now, corev1.PodInitialized, true, "", "")
	setPodCondition(status, now, corev1.PodReady, up, unreadyReason, "")
	setPodCondition(status, now, corev1.ContainersReady, up, unreadyReason, "")
	setPodCondition(status, now, corev1.PodScheduled, true, "", "")
	if r.byShutdown && isTerminal(pod) {
		setPodCondition(status, now, corev1.DisruptionTarget, true, corev1.PodReasonTerminationByKubelet, terminatedMessage)
		if phase == corev1.PodFailed {
			status.Reason, status.Message = "Terminated", terminatedMessage
		}
	}
}

func (r *podRun) state(stopsAt metav1.Time) (phase corev1.PodPhase, state corev1.ContainerState, unreadyReason string) {
	exited := func(code int32, reason string, at metav1.Time) corev1.ContainerState {
		return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason,
			StartedAt: r.startedAt, FinishedAt: at}}
	}
	waiting := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
	}
	switch {
	case r.fault == Fail:
		return corev1.PodFailed, exited(1, "Error", r.startedAt), "PodFailed"
	case r.stopped() && (r.killed || r.fault != ""):
		return corev1.PodFailed, exited(137, "Error", stopsAt), "PodFailed"
	case r.stopped():
		return corev1.PodSucceeded, exited(0, "Completed", stopsAt), "PodCompleted"
	case time.Now().Before(r.networkAt):
		return corev1.PodPending, waiting("ContainerCreating"), "ContainersNotReady"
	case r.fault == StayPending:
		return corev1.PodPending, waiting("ImagePullBackOff"), "ContainersNotReady"
	case r.fault == CrashLoop:
		return corev1.PodRunning, waiting("CrashLoopBackOff"), "ContainersNotReady"
	default:
		return corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: r.startedAt}}, ""
	}
}

func setPodCondition(status *corev1.PodStatus, now metav1.Time, kind corev1.PodConditionType, isTrue bool, reason, message string) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, Reason: reason, Message: message, LastTransitionTime: now}
	if isTrue {
		condition.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, condition)
		return
	}
	if status.Conditions[i].Status == condition.Status {
		condition.LastTransitionTime = status.Conditions[i].LastTransitionTime
	}
	status.Conditions[i] = condition
}
