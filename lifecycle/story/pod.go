package story

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// PodOption changes a new pod.
type PodOption func(*corev1.Pod)

// OwnedBy gives the pod a controller.
func OwnedBy(kind, name string) PodOption {
	return func(p *corev1.Pod) {
		p.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, Controller: new(true)}}
	}
}

// Grace sets terminationGracePeriodSeconds, which is 30 otherwise.
func Grace(seconds int64) PodOption {
	return func(p *corev1.Pod) { p.Spec.TerminationGracePeriodSeconds = &seconds }
}

// TolerateAll tolerates every taint.
func TolerateAll(p *corev1.Pod) {
	p.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
}

// Priority sets the pod's priority.
func Priority(priority int32) PodOption {
	return func(p *corev1.Pod) { p.Spec.Priority = &priority }
}

// DoNotDisrupt sets Karpenter's annotation.
func DoNotDisrupt(p *corev1.Pod) { p.Annotations[disruptor.DoNotDisrupt] = "true" }

// Serving makes it a pod of the Deployment web, with a readiness probe and no preStop hook.
func Serving(p *corev1.Pod) {
	OwnedBy("ReplicaSet", "web-5d8f")(p)
	p.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "5d8f"
	p.Spec.Containers = []corev1.Container{{Name: "web", Image: "example.test/web:1", ReadinessProbe: &corev1.Probe{}}}
}

// Surged has surge hold the pod from that far into the story for 5 minutes, and take it from its ReplicaSet.
func Surged(offset time.Duration) PodOption {
	return func(p *corev1.Pod) {
		at := Start.Add(offset)
		OwnedBy("Deployment", "web")(p)
		p.Annotations[disruptor.DoNotDisrupt] = "2h"
		p.Annotations[kube.HoldAnnotation] = kube.Hold{Since: at, Until: at.Add(5 * time.Minute), Surged: at, SetsDoNotDisrupt: true}.String()
	}
}

// Bare takes the pod's controller away.
func Bare(p *corev1.Pod) { p.OwnerReferences = nil }

// Pod starts a Ready pod on the node, labelled app=name. Unless it is [OwnedBy] another it is a Job's, so that its
// loss is neither an outage nor lost work.
func (s *Story) Pod(name string, options ...PodOption) *Story {
	p := &corev1.Pod{ObjectMeta: s.meta(name), Spec: corev1.PodSpec{NodeName: s.name, TerminationGracePeriodSeconds: new(int64(30))}}
	p.Namespace, p.Labels["app"], p.Status.Phase = Namespace, name, corev1.PodRunning
	p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: s.stamp()}}
	OwnedBy("Job", name)(p)
	for _, option := range options {
		option(p)
	}
	s.pods[name] = p
	return s.Send(watch.Added, p)
}

// EditPod changes the pod.
func (s *Story) EditPod(name string, edit PodOption) *Story {
	edit(s.pods[name])
	return s.Send(watch.Modified, s.pods[name])
}

// TurnReady has a pod that was starting turn Ready.
func (s *Story) TurnReady(name string) *Story {
	return s.EditPod(name, func(p *corev1.Pod) {
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: s.stamp()}}
	})
}

// Scale sets how many replicas a StatefulSet wants.
func (s *Story) Scale(name string, replicas int32) *Story {
	set := &appsv1.StatefulSet{ObjectMeta: s.meta(name), Spec: appsv1.StatefulSetSpec{Replicas: &replicas}}
	set.Namespace = Namespace
	return s.Send(watch.Modified, set)
}

// Deployment sets the Deployment web, which wants one [Serving] pod unless edit says otherwise.
func (s *Story) Deployment(edits ...func(*appsv1.DeploymentSpec)) *Story {
	d := &appsv1.Deployment{ObjectMeta: s.meta("web"), Spec: appsv1.DeploymentSpec{Replicas: new(int32(1))}}
	d.Namespace, d.Spec.Template.Spec.Containers = Namespace, []corev1.Container{{ReadinessProbe: &corev1.Probe{}}}
	for _, edit := range edits {
		edit(&d.Spec)
	}
	return s.Send(watch.Modified, d)
}

func (s *Story) target(p *corev1.Pod, reason, message string) {
	p.Status.Conditions = append(p.Status.Conditions, corev1.PodCondition{
		Type: corev1.DisruptionTarget, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: s.stamp()})
}

// Evict evicts the pod with its whole grace period.
func (s *Story) Evict(name string) *Story {
	s.target(s.pods[name], "EvictionByEvictionAPI", "")
	return s.DeletePod(name, *s.pods[name].Spec.TerminationGracePeriodSeconds)
}

// DeletePod deletes the pod with that grace period.
func (s *Story) DeletePod(name string, seconds int64) *Story {
	p := s.pods[name]
	p.DeletionTimestamp, p.DeletionGracePeriodSeconds = new(metav1.NewTime(s.stamp().Add(time.Duration(seconds)*time.Second))), &seconds
	return s.Send(watch.Modified, p)
}

// Finish has the pod's container stop, and the kubelet remove the pod.
func (s *Story) Finish(name string) *Story {
	return s.stop(name, corev1.ContainerStateTerminated{Reason: "Completed"})
}

// Kill has the node's shutdown stop the pod, with SIGKILL if it overran.
func (s *Story) Kill(name string, overran bool) *Story {
	s.target(s.pods[name], corev1.PodReasonTerminationByKubelet, "Pod was terminated in response to imminent node shutdown.")
	if overran {
		return s.stop(name, corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 137})
	}
	return s.Finish(name)
}

func (s *Story) stop(name string, end corev1.ContainerStateTerminated) *Story {
	p := s.pods[name]
	end.FinishedAt = s.stamp()
	p.Status.Conditions[0].Status, p.Status.Conditions[0].LastTransitionTime = corev1.ConditionFalse, s.stamp()
	p.Status.Phase, p.Status.ContainerStatuses = corev1.PodSucceeded,
		[]corev1.ContainerStatus{{State: corev1.ContainerState{Terminated: &end}}}
	return s.DeletePod(name, 0).Send(watch.Deleted, p)
}

// Reject has the kubelet refuse a new pod as it shuts down.
func (s *Story) Reject(name string, options ...PodOption) *Story {
	return s.Pod(name, append(options, func(p *corev1.Pod) {
		p.Status = corev1.PodStatus{Phase: corev1.PodFailed,
			Reason: "NodeShutdown"}
	})...)
}

// Budget sets a PodDisruptionBudget, named as the pod that it covers.
func (s *Story) Budget(pod string, allowed int32) *Story {
	return s.NamedBudget(watch.Modified, pod, pod, allowed)
}

// NamedBudget sets or removes a PodDisruptionBudget that covers the pod.
func (s *Story) NamedBudget(kind watch.EventType, name, pod string, allowed int32) *Story {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: s.meta(name),
		Status: policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: allowed}}
	budget.Namespace, budget.Spec.Selector = Namespace, &metav1.LabelSelector{MatchLabels: map[string]string{"app": pod}}
	return s.Send(kind, budget)
}

// Volume adds or removes a VolumeAttachment of the node.
func (s *Story) Volume(kind watch.EventType, name string) *Story {
	return s.Send(kind, &storagev1.VolumeAttachment{ObjectMeta: s.meta(name),
		Spec: storagev1.VolumeAttachmentSpec{NodeName: s.name,
			Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("pv-" + name)}}})
}
