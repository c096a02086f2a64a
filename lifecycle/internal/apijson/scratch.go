package apijson

import (
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// Scratch is room for one object of each kind that fills a recording. A nil one makes each object anew.
type Scratch struct {
	pod   corev1.Pod
	event eitherEvent
	node  corev1.Node
	claim kube.NodeClaim
	lease coordinationv1.Lease
}

func (s *Scratch) newEvent() *eitherEvent {
	if s == nil {
		return &eitherEvent{}
	}
	s.event = eitherEvent{}
	return &s.event
}

// newObject empties the object, but keeps the capacity of its longer lists.
func (s *Scratch) newObject(kind string) kube.Object {
	if s == nil {
		return kube.New(kind)
	}
	switch kind {
	case "Pod":
		spec, status := &s.pod.Spec, &s.pod.Status
		s.pod = corev1.Pod{
			ObjectMeta: emptied(&s.pod.ObjectMeta),
			Spec:       corev1.PodSpec{Containers: spec.Containers[:0], Volumes: spec.Volumes[:0], Tolerations: spec.Tolerations[:0]},
			Status:     corev1.PodStatus{Conditions: status.Conditions[:0], ContainerStatuses: status.ContainerStatuses[:0]},
		}
		return &s.pod
	case "Node":
		s.node = corev1.Node{ObjectMeta: emptied(&s.node.ObjectMeta), Status: corev1.NodeStatus{Conditions: s.node.Status.Conditions[:0]}}
		return &s.node
	case "NodeClaim":
		status := kube.NodeClaimStatus{Conditions: s.claim.Status.Conditions[:0]}
		s.claim = kube.NodeClaim{ObjectMeta: emptied(&s.claim.ObjectMeta), Status: status}
		return &s.claim
	case "Lease":
		s.lease = coordinationv1.Lease{ObjectMeta: emptied(&s.lease.ObjectMeta)}
		return &s.lease
	}
	return kube.New(kind)
}

func emptied(meta *metav1.ObjectMeta) metav1.ObjectMeta {
	clear(meta.Labels)
	return metav1.ObjectMeta{Labels: meta.Labels, OwnerReferences: meta.OwnerReferences[:0], ManagedFields: meta.ManagedFields[:0]}
}
