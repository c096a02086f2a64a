package kubelet

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// The annotations by which a pod tells the simulated kubelet how its containers behave.
const (
	// StopTimeAnnotation is how long the containers take to stop, such as "8s". The default is no time.
	StopTimeAnnotation = "test.nodeobit.dev/stop-time"
	// FaultAnnotation has a Fault.
	FaultAnnotation = "test.nodeobit.dev/fault"
)

// Fault is a way for a pod to be broken.
type Fault string

// The faults.
const (
	// StayPending is an image that cannot be pulled.
	StayPending Fault = "pending"
	// Fail makes the containers exit with an error and the pod Failed.
	Fail Fault = "failed"
	// CrashLoop leaves the pod Running and never Ready.
	CrashLoop Fault = "crash-loop"
)

const criticalPriority = 2_000_000_000

// podRun is what a machine knows of a pod during one boot.
type podRun struct {
	startedAt metav1.Time
	restarts  int32
	fault     Fault
	rejected  bool
	// networkAt is when its containers can start.
	networkAt time.Time
	// readyAt is after the initial delay of its readiness probe.
	readyAt time.Time
	// stopsAt is zero until the pod is told to stop.
	stopsAt time.Time
	// killed means that the grace period ends before the containers do.
	killed     bool
	byShutdown bool
}

func (r *podRun) stopped() bool { return !r.stopsAt.IsZero() && !time.Now().Before(r.stopsAt) }

// syncPod makes the pod's status true, and removes a deleted pod once it has stopped.
func (m *Machine) syncPod(ctx context.Context, pod *corev1.Pod) (again time.Duration, err error) {
	if state := m.currentState(); state == off || state == hung {
		return 0, nil
	}
	pods := m.fleet.client.CoreV1().Pods(pod.Namespace)
	if isTerminal(pod) {
		if pod.DeletionTimestamp == nil || ptr.Deref(pod.DeletionGracePeriodSeconds, 0) == 0 {
			return 0, nil
		}
		return 0, pods.Delete(ctx, pod.Name,
			metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))})
	}
	run, again := m.advance(pod)
	updated := pod.DeepCopy()
	run.describe(updated, m.config.ClockOffset)
	if !equality.Semantic.DeepEqual(pod.Status, updated.Status) {
		_, err = pods.UpdateStatus(ctx, updated, metav1.UpdateOptions{})
	}
	return again, err
}

// advance admits the pod or starts to stop it, and says when to look at it again.
func (m *Machine) advance(pod *corev1.Pod) (_ podRun, again time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	run := m.pods[pod.UID]
	if run == nil {
		run = m.admit(pod)
		m.pods[pod.UID] = run
	}
	if run.rejected {
		return *run, 0
	}
	if pod.DeletionTimestamp != nil {
		m.stop(pod, run, seconds(pod.DeletionGracePeriodSeconds))
	}
	if m.state == shuttingDown && !run.byShutdown {
		if isCritical(pod) && m.hasLivePod(func(other *corev1.Pod) bool { return !isCritical(other) }) {
			return *run, retryDelay
		}
		run.byShutdown = true
		m.stop(pod, run, min(shutdownGrace, seconds(pod.Spec.TerminationGracePeriodSeconds)))
	}
	again = max(time.Until(run.readyAt), time.Until(run.networkAt), 0)
	if !run.stopsAt.IsZero() {
		again = time.Until(run.stopsAt)
	}
	return *run, again
}

func (m *Machine) admit(pod *corev1.Pod) *podRun {
	if m.state == shuttingDown {
		m.event(podReference(pod), corev1.EventTypeWarning, "NodeShutdown", rejectedMessage)
		return &podRun{startedAt: m.now().Rfc3339Copy(), rejected: true}
	}
	run := &podRun{startedAt: m.now().Rfc3339Copy(), fault: cmp.Or(m.faults[pod.Labels["app"]], Fault(pod.Annotations[FaultAnnotation]))}
	run.networkAt = m.networkAt
	if probe := pod.Spec.Containers[0].ReadinessProbe; probe != nil {
		run.readyAt = time.Now().Add(time.Duration(probe.InitialDelaySeconds) * time.Second)
	}
	if pod.Status.Phase == corev1.PodRunning && len(pod.Status.ContainerStatuses) > 0 { // It ran before a reboot.
		run.restarts = pod.Status.ContainerStatuses[0].RestartCount + 1
	}
	return run
}

// stop gives the containers at most the grace period from now. A later call can only bring the end forward.
func (m *Machine) stop(pod *corev1.Pod, run *podRun, grace time.Duration) {
	needed, _ := time.ParseDuration(pod.Annotations[StopTimeAnnotation])
	deadline := time.Now().Add(grace)
	if run.stopsAt.IsZero() {
		run.stopsAt = time.Now().Add(needed)
		m.killingEvents(pod)
	}
	if run.stopsAt.After(deadline) {
		run.stopsAt, run.killed = deadline, true
	}
}

func isTerminal(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func isCritical(pod *corev1.Pod) bool { return ptr.Deref(pod.Spec.Priority, 0) >= criticalPriority }

func seconds(count *int64) time.Duration { return time.Duration(ptr.Deref(count, 0)) * time.Second }
