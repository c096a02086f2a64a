package format

import (
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/collect"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/frame"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// lastChange is the latest of the object's stamps and its wrapper's. It erases those that one writer's wrong
// clock put in the future.
func (f dumps) lastChange(object kube.Object, from frame.Origin) time.Time {
	stamps := stampsOf(object)
	if from.Stamp.Zoned {
		stamps = append(stamps, &metav1.Time{Time: from.Stamp.Time})
	}
	latest := latestOf(stamps)
	isPast := func(t *metav1.Time) bool { return !t.IsZero() && !f.IsFuture(t.Time) }
	if !f.IsFuture(latest) || !slices.ContainsFunc(stamps, isPast) {
		return latest
	}
	for _, t := range stamps {
		if f.IsFuture(t.Time) {
			*t = metav1.Time{}
		}
	}
	f.Skip(collect.ErrFuture, from.Line, nil)
	return latestOf(stamps)
}

func latestOf(stamps []*metav1.Time) (latest time.Time) {
	for _, t := range stamps {
		latest = lifecycle.Latest(latest, t.Time)
	}
	return latest
}

// stampsOf lists the times at which the object is known to have been written.
func stampsOf(object kube.Object) []*metav1.Time {
	all := append(make([]*metav1.Time, 0, 16), new(object.GetCreationTimestamp()))
	add := func(stamps ...*metav1.Time) { all = append(all, stamps...) }
	if deleted, grace := object.GetDeletionTimestamp(), object.GetDeletionGracePeriodSeconds(); deleted != nil && grace != nil {
		add(&metav1.Time{Time: deleted.Add(-time.Duration(*grace) * time.Second)})
	} else if _, isPod := object.(*corev1.Pod); !isPod {
		add(deleted)
	}
	for _, entry := range object.GetManagedFields() {
		add(entry.Time)
	}
	var conditions []metav1.Condition
	switch o := object.(type) {
	case *corev1.Node:
		for i := range o.Status.Conditions {
			add(&o.Status.Conditions[i].LastHeartbeatTime, &o.Status.Conditions[i].LastTransitionTime)
		}
		for _, taint := range o.Spec.Taints {
			add(taint.TimeAdded)
		}
	case *corev1.Pod:
		add(podStamps(o)...)
	case *corev1.Event:
		add(&o.FirstTimestamp, &o.LastTimestamp, &metav1.Time{Time: o.EventTime.Time})
		if o.Series != nil {
			add(&metav1.Time{Time: o.Series.LastObservedTime.Time})
		}
	case *coordinationv1.Lease:
		add((*metav1.Time)(o.Spec.RenewTime))
	case *kube.NodeClaim:
		conditions = o.Status.Conditions
	case *policyv1.PodDisruptionBudget:
		conditions = o.Status.Conditions
	}
	for i := range conditions {
		add(&conditions[i].LastTransitionTime)
	}
	return slices.DeleteFunc(all, func(t *metav1.Time) bool { return t == nil })
}

func podStamps(pod *corev1.Pod) []*metav1.Time {
	var stamps []*metav1.Time
	for i := range pod.Status.Conditions {
		stamps = append(stamps, &pod.Status.Conditions[i].LastTransitionTime)
	}
	// A sidecar is an init container, and stops after the others.
	return appendContainerStamps(appendContainerStamps(stamps, pod.Status.ContainerStatuses), pod.Status.InitContainerStatuses)
}

func appendContainerStamps(stamps []*metav1.Time, containers []corev1.ContainerStatus) []*metav1.Time {
	for _, c := range containers {
		if c.State.Running != nil {
			stamps = append(stamps, &c.State.Running.StartedAt)
		}
		if c.State.Terminated != nil {
			stamps = append(stamps, &c.State.Terminated.FinishedAt)
		}
	}
	return stamps
}
