package kube

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
)

const (
	deadlineAnnotation = "karpenter.sh/nodeclaim-termination-timestamp"
	// rebootDrainAnnotation bounds the drain before a reboot.
	rebootDrainAnnotation = "karpenter.sh/reboot-termination-grace-period"
	launchTimeout         = 5 * time.Minute
)

// KarpenterVersions lists the API versions to try, newest first.
func KarpenterVersions() []string { return []string{"v1", "v1beta1"} }

// NodeClaim is the few fields of Karpenter's NodeClaim that the model reads, in v1 and v1beta1.
type NodeClaim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              NodeClaimSpec   `json:"spec"`
	Status            NodeClaimStatus `json:"status"`
}

// NodeClaimSpec has Go durations; ExpireAfter can also be "Never".
type NodeClaimSpec struct {
	ExpireAfter            string `json:"expireAfter,omitempty"`
	TerminationGracePeriod string `json:"terminationGracePeriod,omitempty"`
}

// NodeClaimStatus is a NodeClaim's status.
type NodeClaimStatus struct {
	NodeName   string             `json:"nodeName,omitempty"`
	ProviderID string             `json:"providerID,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// DeepCopyObject implements [runtime.Object].
func (n *NodeClaim) DeepCopyObject() runtime.Object {
	clone := *n
	n.DeepCopyInto(&clone.ObjectMeta)
	clone.Status.Conditions = slices.Clone(n.Status.Conditions)
	return &clone
}

func claim(c Change, n *NodeClaim) lifecycle.Observation {
	f := facts{Change: c, list: make([]lifecycle.Fact, 0, usualFacts)}
	f.moment(lifecycle.Fact{Kind: lifecycle.ClaimCreated}, n.CreationTimestamp)
	f.now(n.mark(lifecycle.Consolidatable, "Consolidatable", "Empty"))
	f.now(n.mark(lifecycle.Drifted, "Drifted"))
	for _, condition := range n.Status.Conditions {
		if fact, ok := factOfCondition(condition, c.Seen); ok {
			f.moment(fact, condition.LastTransitionTime)
		}
		if fact, ok := disruptor.RebootFact(condition.Type, string(condition.Status), condition.Reason); ok {
			if fact.Kind == lifecycle.RebootRequested && n.rebootsWithoutDrain() {
				fact.Detail = lifecycle.WithoutDrain
			}
			f.moment(fact, condition.LastTransitionTime)
		}
	}
	if n.DeletionTimestamp != nil {
		deleted := lifecycle.Fact{Kind: lifecycle.ClaimDeleted, Cause: n.causeOfDeletion()}
		if deleted.Cause != "" {
			deleted.Actor = lifecycle.Karpenter
		}
		f.moment(deleted, *n.DeletionTimestamp)
		if deadline, ok := n.deadline(); ok {
			f.moment(lifecycle.Fact{Kind: lifecycle.Deadline, Until: deadline}, *n.DeletionTimestamp)
		}
	}
	if c.gone() {
		f.now(lifecycle.Fact{Kind: lifecycle.ClaimGone})
	}
	about := lifecycle.Subject{Claim: n.Name, ClaimUID: string(n.UID), Node: n.Status.NodeName, ProviderID: n.Status.ProviderID}
	return lifecycle.Observation{
		StateOf: lifecycle.ObjectClaim, About: about, Traits: traitsOf(n.Labels), Facts: f.list, Joining: joiningClaim(c, n),
		Candidacy: candidacyOfClaim(c, n),
	}
}

// mark samples a condition that Karpenter removes when it stops applying.
func (n *NodeClaim) mark(kind lifecycle.FactKind, types ...string) lifecycle.Fact {
	for _, c := range n.Status.Conditions {
		if slices.Contains(types, c.Type) && c.Status == metav1.ConditionTrue {
			level := lifecycle.Fact{Kind: kind, Since: c.LastTransitionTime.UTC()}
			if c.Reason != c.Type {
				level.Detail = c.Reason
			}
			return level
		}
	}
	return lifecycle.Fact{Kind: kind, Off: true}
}

func factOfCondition(c metav1.Condition, seen time.Time) (lifecycle.Fact, bool) {
	isTrue, waiting := c.Status == metav1.ConditionTrue, c.Status == metav1.ConditionUnknown
	f := lifecycle.Fact{Actor: lifecycle.Karpenter}
	switch {
	case c.Type == "Registered" && isTrue:
		f = lifecycle.Fact{Kind: lifecycle.Registered}
	case c.Type == "Initialized" && isTrue:
		f = lifecycle.Fact{Kind: lifecycle.Initialized}
	case c.Type == "DisruptionReason" && isTrue:
		f.Kind, f.Cause = lifecycle.Chosen, disruptor.KarpenterCause(c.Message) // the reason has it only from 1.4
	case c.Type == "Drained" && waiting:
		f.Kind, f.Until = lifecycle.Draining, seen
	case c.Type == "Drained" && isTrue:
		f.Kind = lifecycle.DrainFinished
	case c.Type == "VolumesDetached" && waiting:
		f.Kind, f.Until = lifecycle.VolumesAwaited, seen
	case c.Type == "VolumesDetached" && isTrue:
		f.Kind = lifecycle.VolumesDetached
	case c.Type == "VolumesDetached":
		f.Kind, f.Detail = lifecycle.VolumesDetached, c.Reason
	case c.Type == "InstanceTerminating" && isTrue:
		f.Kind = lifecycle.TerminateCalled
	}
	return f, f.Kind != ""
}

// causeOfDeletion reads the causes that Karpenter states nowhere but in its debug log.
func (n *NodeClaim) causeOfDeletion() lifecycle.Cause {
	deleted := n.DeletionTimestamp.Time
	age := deleted.Sub(n.CreationTimestamp.Time) + lifecycle.Tolerance
	conditions := n.Status.Conditions
	expireAfter, err := time.ParseDuration(n.Spec.ExpireAfter)
	deadline, hasDeadline := n.deadline()
	grace, graceErr := time.ParseDuration(n.Spec.TerminationGracePeriod)
	failed := func(condition string) bool {
		c := meta.FindStatusCondition(conditions, condition)
		return c != nil && c.Status != metav1.ConditionTrue
	}
	switch {
	case n.CreationTimestamp.IsZero():
	case failed("Registered") && age >= lifecycle.RegistrationTimeout, failed("Launched") && age >= launchTimeout:
		return lifecycle.CauseRegistrationTimeout
	case hasDeadline && !deadline.After(deleted) && (graceErr != nil || grace > 0):
		return lifecycle.CauseRepair // only repair sets the deadline before the deletion
	case err == nil && age >= expireAfter, meta.IsStatusConditionTrue(conditions, "Expired"):
		return lifecycle.CauseExpired
	}
	return ""
}

func (n *NodeClaim) deadline() (time.Time, bool) {
	deadline, err := time.Parse(time.RFC3339, n.Annotations[deadlineAnnotation])
	return deadline.UTC(), err == nil
}

func (n *NodeClaim) rebootsWithoutDrain() bool {
	bound, err := time.ParseDuration(n.Annotations[rebootDrainAnnotation])
	return err == nil && bound == 0
}
