package kube

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
)

const exitBySIGKILL = 137

func pod(c Change, object *corev1.Pod) lifecycle.Observation {
	node, profile := NodeOf(object), ProfileOf(object, c.Seen)
	if node == "" {
		return lifecycle.Observation{Startup: startupOf(c, object, &profile)}
	}
	p := &lifecycle.Pod{
		Name: object.Name, UID: string(object.UID), Node: node, Profile: profile,
		Phase: lifecycle.Phase(object.Status.Phase), Created: c.at(object.CreationTimestamp), Seen: c.Seen, Watched: c.Source.Watched,
	}
	ended := HasEnded(object)
	if stopped, overran := containersStopped(object); ended || object.DeletionTimestamp != nil {
		p.Finished, p.Overran = c.at(stopped), overran
	}
	ended = ended || !p.Finished.IsZero()
	switch {
	case ended || c.gone():
		p.Gone, p.Removed = c.Seen, c.gone()
	default:
		p.AliveUntil = c.Seen
	}
	// The kubelet's last act is to delete the finished pod with no grace period. That cuts nothing.
	if grace := object.DeletionGracePeriodSeconds; object.DeletionTimestamp != nil && grace != nil && (*grace > 0 || !ended) {
		requested := metav1.NewTime(object.DeletionTimestamp.Add(-time.Duration(*grace) * time.Second))
		p.Deleted = lifecycle.Stop{At: c.at(requested), Granted: *grace, Known: true}
	}
	p.Rejected = object.Status.Reason == "NodeShutdown"
	for _, condition := range object.Status.Conditions {
		readCondition(p, condition, c.at(condition.LastTransitionTime))
	}
	if profile.Role == lifecycle.RoleDaemonSet && p.ReadySince.IsZero() && object.DeletionTimestamp == nil {
		return lifecycle.Observation{Pod: p, PodFault: faultOf(object)}
	}
	if !p.ReadySince.IsZero() || ended || object.DeletionTimestamp != nil {
		return lifecycle.Observation{Pod: p, ServedSince: servedSince(c, object, p)}
	}
	return lifecycle.Observation{Pod: p, Startup: startupOf(c, object, &profile), ServedSince: servedSince(c, object, p)}
}

// servedSince finds a pod on a silent node: the node controller turns only Ready off, and ContainersReady stays as it was.
func servedSince(c Change, object *corev1.Pod, p *lifecycle.Pod) time.Time {
	for _, condition := range object.Status.Conditions {
		if condition.Type != corev1.ContainersReady || condition.Status != corev1.ConditionTrue {
			continue
		}
		if since := c.at(condition.LastTransitionTime); p.Unready.Sub(since) > lifecycle.Tolerance {
			return since
		}
	}
	return time.Time{}
}

// HasEnded reports whether the pod's phase is final.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func readCondition(p *lifecycle.Pod, c corev1.PodCondition, at time.Time) {
	isTrue := c.Status == corev1.ConditionTrue
	switch {
	case c.Type == corev1.PodReady && isTrue:
		p.ReadySince = at
	case c.Type == corev1.PodReady:
		p.Unready = at
	case c.Type != corev1.DisruptionTarget || !isTrue:
	case c.Reason == "EvictionByEvictionAPI":
		p.Evicted = at
	case c.Reason == "DeletionByPodGC":
		p.Collected, p.AliveUntil = true, at // it only takes pods that never reported an end
	case c.Reason == corev1.PodReasonTerminationByKubelet && strings.Contains(c.Message, "node shutdown"):
		p.Killed.At = at
	}
}

// containersStopped returns when the last container stopped, if all have.
func containersStopped(pod *corev1.Pod) (last metav1.Time, overran bool) {
	// A sidecar is an init container, and is stopped after the others.
	runs := func(s corev1.ContainerStatus) bool { return s.State.Running != nil }
	sidecarRuns := slices.ContainsFunc(pod.Status.InitContainerStatuses, runs)
	notEnded := slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.State.Terminated == nil })
	if sidecarRuns || notEnded || len(pod.Status.ContainerStatuses) == 0 {
		return metav1.Time{}, false
	}
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		end := status.State.Terminated
		if end == nil {
			continue
		}
		if end.FinishedAt.After(last.Time) {
			last = end.FinishedAt
		}
		overran = overran || end.ExitCode == exitBySIGKILL && end.Reason == "Error"
	}
	return last, overran
}

// NodeOf names the node that a pod is bound to or, for a DaemonSet's pod, is meant for.
func NodeOf(pod *corev1.Pod) string {
	if owner := metav1.GetControllerOfNoCopy(pod); pod.Spec.NodeName != "" || owner == nil || owner.Kind != "DaemonSet" {
		return pod.Spec.NodeName
	}
	for _, term := range requiredTerms(pod) {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

// PinnedTo returns the one node that the pod's node selector or required affinity allows; empty if they name none, or several.
func PinnedTo(pod *corev1.Pod) string {
	if name := pod.Spec.NodeSelector[corev1.LabelHostname]; name != "" {
		return name
	}
	var named []string
	for _, term := range requiredTerms(pod) { // any one of them is enough for a node
		requirements := slices.Concat(term.MatchExpressions, term.MatchFields)
		i := slices.IndexFunc(requirements, func(r corev1.NodeSelectorRequirement) bool {
			return (r.Key == corev1.LabelHostname || r.Key == metav1.ObjectNameField) && r.Operator == corev1.NodeSelectorOpIn
		})
		if i < 0 {
			return ""
		}
		named = append(named, requirements[i].Values...)
	}
	if len(slices.Compact(named)) != 1 {
		return ""
	}
	return named[0]
}

func requiredTerms(pod *corev1.Pod) []corev1.NodeSelectorTerm {
	a := pod.Spec.Affinity
	if a == nil || a.NodeAffinity == nil || a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
}

// ProfileOf says what a pod is to a drain at that time.
func ProfileOf(pod *corev1.Pod, now time.Time) lifecycle.Profile {
	p := lifecycle.Profile{
		Namespace: pod.Namespace, Role: lifecycle.RoleWorkload, Labels: labels.Set(pod.Labels).String(),
		Finalizers: strings.Join(pod.Finalizers, ","), Tolerates: disruptor.ToleratesKarpenter(pod),
		Exempt: disruptor.IsExempt(pod), Expendable: disruptor.IsExpendable(pod), Costless: disruptor.IsCostless(pod),
		Completes: pod.Spec.RestartPolicy == corev1.RestartPolicyNever || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure,
		Critical:  pod.Spec.PriorityClassName == "system-cluster-critical" || pod.Spec.PriorityClassName == "system-node-critical",
	}
	p.DoNotDisrupt, p.DoNotDisruptUntil = doNotDisrupt(pod, now)
	p.Placeholder = pod.Spec.Priority != nil && *pod.Spec.Priority < 0
	p.OldTaintDiffers = disruptor.ToleratesOldKarpenter(pod) != p.Tolerates
	if pod.Spec.TerminationGracePeriodSeconds != nil {
		p.Grace = *pod.Spec.TerminationGracePeriodSeconds
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		p.OwnerKind, p.Owner = owner.Kind, owner.Name
	}
	if name, ok := strings.CutSuffix(p.Owner, "-"+pod.Labels["pod-template-hash"]); ok && p.OwnerKind == "ReplicaSet" {
		p.OwnerKind, p.Owner = "Deployment", name
	}
	if _, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]; mirror || p.OwnerKind == "Node" {
		p.Role = lifecycle.RoleStatic
	} else if p.OwnerKind == "DaemonSet" {
		p.Role = lifecycle.RoleDaemonSet
	} else if IsKeeper(pod) {
		p.Role = lifecycle.RoleKeeper
	} else {
		p.Protection = protectionOf(pod)
	}
	return p
}

// doNotDisrupt reads "true", or a duration counted from the pod's start. What surge set does not count.
func doNotDisrupt(pod *corev1.Pod, now time.Time) (protected bool, until time.Time) {
	value := pod.Annotations[disruptor.DoNotDisrupt]
	if hold, _ := HoldOf(pod); hold.SetsDoNotDisrupt {
		value = hold.FormerDoNotDisrupt
	}
	if value == "" || value == "true" {
		return value == "true", time.Time{}
	}
	lasts, err := time.ParseDuration(value)
	switch {
	case err != nil || lasts <= 0:
		return false, time.Time{}
	case pod.Status.StartTime == nil:
		return true, time.Time{}
	}
	until = pod.Status.StartTime.Add(lasts).UTC()
	return now.Before(until), until
}
