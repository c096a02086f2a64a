package story

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
)

// Unborn starts a story in a cluster that has been watched for an hour, and whose node is yet to come.
func Unborn() *Story {
	s := &Story{now: Start.Add(-time.Hour), name: Node, pods: map[string]*corev1.Pod{}}
	s.Changes = append(s.Changes, kube.EndOfList("Pod", s.now, s.now))
	return s.At(0)
}

// Births derives the story's births as of its clock.
func (s *Story) Births() []lifecycle.Birth { return s.Tracker().Births(s.now) }

// Claim has Karpenter create the NodeClaim.
func (s *Story) Claim() *Story {
	s.claim = &kube.NodeClaim{ObjectMeta: s.meta("claim-" + s.name)}
	s.claim.Labels["karpenter.sh/nodepool"] = "default"
	s.Send(watch.Added, s.claim)
	for _, condition := range []string{"Launched", "Registered", "Initialized"} {
		s.Await(condition, "AwaitingReconciliation", "object is awaiting reconciliation")
	}
	return s
}

// Await gives the reason for which a condition of the NodeClaim is Unknown. Its stamp stays while it is.
func (s *Story) Await(kind, reason, message string) *Story {
	condition := metav1.Condition{Type: kind, Status: metav1.ConditionUnknown, Reason: reason, Message: message, LastTransitionTime: s.stamp()}
	return s.EditClaim(func(c *kube.NodeClaim) { meta.SetStatusCondition(&c.Status.Conditions, condition) })
}

// Launch has the cloud accept the NodeClaim.
func (s *Story) Launch() *Story {
	s.claim.Status.ProviderID = s.providerID()
	return s.Condition("Launched", metav1.ConditionTrue, "").Await("Registered", "NodeNotFound", "Node not registered with cluster")
}

// Boot has the kubelet create the Node, whose network is not ready.
func (s *Story) Boot() *Story {
	s.node = &corev1.Node{ObjectMeta: s.meta(s.name), Spec: corev1.NodeSpec{ProviderID: s.providerID()}}
	s.node.Status.Conditions = []corev1.NodeCondition{{
		Type: corev1.NodeReady, Status: corev1.ConditionFalse, Message: "container runtime network not ready: NetworkReady=false",
		LastTransitionTime: s.stamp(),
	}}
	return s.Send(watch.Added, s.node)
}

func (s *Story) providerID() string { return "aws:///zone-a/i-" + s.name }

// Register has Karpenter accept the Node.
func (s *Story) Register() *Story {
	s.claim.Status.NodeName = s.name
	s.node.OwnerReferences = []metav1.OwnerReference{{Kind: "NodeClaim", Name: s.claim.Name, UID: s.claim.UID}}
	return s.Send(watch.Modified, s.node).Condition("Registered", metav1.ConditionTrue, "").
		Await("Initialized", "NodeNotReady", "Node status is NotReady")
}

// Initialize has Karpenter find that the node has all it needs.
func (s *Story) Initialize() *Story { return s.Condition("Initialized", metav1.ConditionTrue, "") }

// Starting makes it a Pending pod of that DaemonSet.
func Starting(daemonSet string) PodOption {
	return func(p *corev1.Pod) {
		OwnedBy("DaemonSet", daemonSet)(p)
		p.Status.Phase, p.Status.Conditions[0].Status = corev1.PodPending, corev1.ConditionFalse
	}
}

// Waiting has the pod's container wait for that reason.
func Waiting(reason string) PodOption {
	return func(p *corev1.Pod) {
		state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{State: state}}
	}
}

// Relisted returns the story as a process sees it that starts now: the last state of each object, in one list.
func (s *Story) Relisted() *Story {
	listed := &Story{now: s.now, name: s.name, node: s.node, claim: s.claim, pods: s.pods}
	for _, p := range s.pods {
		listed.Send(watch.Added, p)
	}
	if s.node != nil {
		listed.Send(watch.Added, s.node)
	}
	if s.claim != nil {
		listed.Send(watch.Added, s.claim)
	}
	return listed
}
