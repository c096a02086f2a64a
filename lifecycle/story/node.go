package story

import (
	"strconv"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// Join has a new machine join under the node's name, and turn Ready.
func (s *Story) Join(managed bool) *Story {
	serial := s.name + "-" + strconv.Itoa(len(s.Changes))
	s.node = &corev1.Node{ObjectMeta: s.meta(s.name), Spec: corev1.NodeSpec{ProviderID: "aws:///zone-a/i-" + serial}}
	s.node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionFalse,
		LastTransitionTime: s.stamp()}}
	s.Send(watch.Added, s.node)
	s.claim = nil
	if managed {
		s.claim = &kube.NodeClaim{ObjectMeta: s.meta("claim-" + serial), Status: kube.NodeClaimStatus{ProviderID: s.node.Spec.ProviderID}}
		s.Send(watch.Added, s.claim).Condition("Registered", metav1.ConditionTrue, "")
	}
	return s.Ready()
}

// On moves the machine to the cloud with that scheme of provider IDs, such as "azure". Call it first.
func (s *Story) On(cloud string) *Story {
	for _, c := range s.Changes {
		moveTo(cloud, c.Object)
	}
	moveTo(cloud, s.node)
	if s.claim != nil {
		moveTo(cloud, s.claim)
	}
	return s
}

func moveTo(cloud string, object kube.Object) {
	switch o := object.(type) {
	case *corev1.Node:
		o.Spec.ProviderID = strings.Replace(o.Spec.ProviderID, "aws", cloud, 1)
	case *kube.NodeClaim:
		o.Status.ProviderID = strings.Replace(o.Status.ProviderID, "aws", cloud, 1)
	}
}

// EditNode changes the Node.
func (s *Story) EditNode(edit func(*corev1.Node)) *Story {
	edit(s.node)
	return s.Send(watch.Modified, s.node)
}

// EditClaim changes the NodeClaim.
func (s *Story) EditClaim(edit func(*kube.NodeClaim)) *Story {
	edit(s.claim)
	return s.Send(watch.Modified, s.claim)
}

// Condition sets one of the NodeClaim's conditions; the empty status removes it.
func (s *Story) Condition(kind string, status metav1.ConditionStatus, message string) *Story {
	return s.condition(metav1.Condition{Type: kind, Status: status, Reason: kind, Message: message})
}

// ConditionFor sets one of the NodeClaim's conditions with a reason.
func (s *Story) ConditionFor(kind string, status metav1.ConditionStatus, reason string) *Story {
	return s.condition(metav1.Condition{Type: kind, Status: status, Reason: reason})
}

func (s *Story) condition(condition metav1.Condition) *Story {
	condition.LastTransitionTime = s.stamp()
	return s.EditClaim(func(c *kube.NodeClaim) {
		meta.RemoveStatusCondition(&c.Status.Conditions, condition.Type)
		if condition.Status != "" {
			c.Status.Conditions = append(c.Status.Conditions, condition)
		}
	})
}

func (s *Story) readiness(status corev1.ConditionStatus, message string) *Story {
	return s.EditNode(func(n *corev1.Node) {
		n.Status.Conditions[0] = corev1.NodeCondition{Type: corev1.NodeReady, Status: status, Message: message,
			LastTransitionTime: s.stamp()}
	})
}

// Ready turns the Node Ready.
func (s *Story) Ready() *Story { return s.readiness(corev1.ConditionTrue, "") }

// NotReady turns the Node NotReady for a fault of its own.
func (s *Story) NotReady() *Story { return s.readiness(corev1.ConditionFalse, "PLEG is not healthy") }

// ShutDown has the kubelet announce a shutdown.
func (s *Story) ShutDown() *Story { return s.readiness(corev1.ConditionFalse, "node is shutting down") }

// Unknown turns the Node Unknown.
func (s *Story) Unknown() *Story { return s.readiness(corev1.ConditionUnknown, "") }

// Cordon cordons or uncordons the Node.
func (s *Story) Cordon(on bool) *Story {
	return s.EditNode(func(n *corev1.Node) { n.Spec.Unschedulable = on })
}

// Taint puts Karpenter's taint on the Node.
func (s *Story) Taint() *Story {
	return s.EditNode(func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: disruptor.KarpenterTaint, Effect: corev1.TaintEffectNoSchedule}}
	})
}

// Choose has Karpenter choose the node for that reason, such as "Underutilized".
func (s *Story) Choose(reason string) *Story {
	return s.Taint().Condition("DisruptionReason", metav1.ConditionTrue, reason)
}

// Withdraw undoes Choose.
func (s *Story) Withdraw() *Story {
	return s.EditNode(func(n *corev1.Node) { n.Spec.Taints = nil }).Condition("DisruptionReason", "", "")
}

// DeleteClaim requests the NodeClaim's deletion, and nothing more.
func (s *Story) DeleteClaim() *Story {
	return s.EditClaim(func(c *kube.NodeClaim) { c.DeletionTimestamp = new(s.stamp()) })
}

// Delete deletes the NodeClaim and has Karpenter begin the drain.
func (s *Story) Delete() *Story {
	s.DeleteClaim().EditNode(func(n *corev1.Node) { n.DeletionTimestamp = new(s.stamp()) })
	s.node.Labels[corev1.LabelNodeExcludeBalancers] = lifecycle.Karpenter
	return s.Taint()
}

// Deadline sets the time by which Karpenter deletes every pod.
func (s *Story) Deadline(offset time.Duration) *Story {
	return s.EditClaim(func(c *kube.NodeClaim) {
		c.Annotations["karpenter.sh/nodeclaim-termination-timestamp"] = Start.Add(offset).Format(time.RFC3339)
	})
}

// Terminate has the cloud accept Karpenter's terminate call.
func (s *Story) Terminate() *Story {
	return s.Condition("InstanceTerminating", metav1.ConditionTrue, "")
}

// NodeGone removes the Node.
func (s *Story) NodeGone() *Story { return s.Send(watch.Deleted, s.node) }

// ClaimGone removes the NodeClaim.
func (s *Story) ClaimGone() *Story { return s.Send(watch.Deleted, s.claim) }

// Gone removes both.
func (s *Story) Gone() *Story { return s.NodeGone().ClaimGone() }

// Lease renews or removes the node's Lease.
func (s *Story) Lease(kind watch.EventType, owned bool) *Story {
	lease := &coordinationv1.Lease{ObjectMeta: s.meta(s.name), Spec: coordinationv1.LeaseSpec{RenewTime: new(metav1.NewMicroTime(s.now))}}
	lease.Namespace = corev1.NamespaceNodeLease
	if owned {
		lease.OwnerReferences = []metav1.OwnerReference{{Kind: "Node", Name: s.name}}
	}
	return s.Send(kind, lease)
}
