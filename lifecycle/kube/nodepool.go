package kube

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
)

// BlockedReason is that of the Events in which Karpenter says why it does not take a node.
const BlockedReason = "DisruptionBlocked"

// NodePool is the few fields of Karpenter's NodePool that the model reads, in v1 and v1beta1.
type NodePool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              NodePoolSpec   `json:"spec"`
	Status            NodePoolStatus `json:"status"`
}

// NodePoolSpec leaves out the template of the nodes.
type NodePoolSpec struct {
	Disruption NodePoolDisruption  `json:"disruption"`
	Limits     corev1.ResourceList `json:"limits,omitempty"`
}

// NodePoolDisruption has a NodePool's budgets.
type NodePoolDisruption struct {
	Budgets []lifecycle.PoolBudget `json:"budgets,omitempty"`
}

// NodePoolStatus has what the pool's nodes add up to.
type NodePoolStatus struct {
	Resources corev1.ResourceList `json:"resources,omitempty"`
}

// DeepCopyObject implements [runtime.Object].
func (p *NodePool) DeepCopyObject() runtime.Object {
	clone := *p
	p.DeepCopyInto(&clone.ObjectMeta)
	clone.Spec.Limits, clone.Status.Resources = p.Spec.Limits.DeepCopy(), p.Status.Resources.DeepCopy()
	clone.Spec.Disruption.Budgets = slices.Clone(p.Spec.Disruption.Budgets)
	for i, b := range clone.Spec.Disruption.Budgets {
		clone.Spec.Disruption.Budgets[i].Reasons = slices.Clone(b.Reasons)
	}
	return &clone
}

// Model returns the pool as the model has it.
func (p *NodePool) Model() lifecycle.NodePool {
	pool := lifecycle.NodePool{Name: p.Name, Budgets: p.Spec.Disruption.Budgets}
	for _, name := range slices.Sorted(maps.Keys(p.Spec.Limits)) {
		limit, used := p.Spec.Limits[name], p.Status.Resources[name]
		pool.Limits = append(pool.Limits, lifecycle.PoolLimit{
			Resource: string(name),
			Limit:    lifecycle.Quantity{Text: limit.String(), Value: limit.AsApproximateFloat64()},
			Used:     lifecycle.Quantity{Text: used.String(), Value: used.AsApproximateFloat64()},
		})
	}
	return pool
}

func nodePool(c Change, p *NodePool) lifecycle.Observation {
	pool := p.Model()
	pool.Gone = c.gone()
	return lifecycle.Observation{NodePool: &pool, Traits: lifecycle.Traits{Pool: p.Name}}
}

func candidacyOfClaim(c Change, n *NodeClaim) *lifecycle.Candidacy {
	is := func(condition string) bool { return meta.IsStatusConditionTrue(n.Status.Conditions, condition) }
	drifted := n.mark(lifecycle.Drifted, "Drifted")
	return &lifecycle.Candidacy{
		Drifted: drifted.Since, Reason: drifted.Detail, Initialized: is("Initialized"), Terminating: is("InstanceTerminating"),
		HasDeadline: n.Spec.TerminationGracePeriod != "", Leaving: n.DeletionTimestamp != nil || is("DisruptionReason"), Gone: c.gone(),
	}
}

func candidacyOfNode(c Change, node *corev1.Node, tainted lifecycle.Fact) *lifecycle.Candidacy {
	return &lifecycle.Candidacy{
		Ready:        ConditionOf(node, corev1.NodeReady).Status == corev1.ConditionTrue,
		DoNotDisrupt: node.Annotations[disruptor.DoNotDisrupt] == "true",
		Leaving:      node.DeletionTimestamp != nil || !tainted.Off && tainted.Actor == lifecycle.Karpenter, Gone: c.gone(),
	}
}

// shownByObjects are words of the objections that go out of date, and that the objects show as they are now.
var shownByObjects = []string{"initialized", "do-not-disrupt", "pdb", "deleting", "deletion", "nominated", "associated node"}

func objection(e *corev1.Event, last time.Time) (lifecycle.Observation, bool) {
	if e.Reason != BlockedReason || e.InvolvedObject.Kind != string(lifecycle.ObjectClaim) {
		return lifecycle.Observation{}, false
	}
	message := strings.ToLower(e.Message)
	if slices.ContainsFunc(shownByObjects, func(words string) bool { return strings.Contains(message, words) }) {
		return lifecycle.Observation{}, false
	}
	return lifecycle.Observation{Objection: &lifecycle.Objection{Claim: e.InvolvedObject.Name, At: last, Text: detailOf(e.Message)}}, true
}
