package lifecycle

import (
	"slices"
	"strings"
	"time"
)

// NodePool is the part of Karpenter's NodePool that says how fast its nodes may be replaced.
type NodePool struct {
	Name    string
	Budgets []PoolBudget
	// Limits are in the order of their resources' names.
	Limits []PoolLimit
	Gone   bool
}

// PoolBudget is one of a NodePool's disruption budgets.
type PoolBudget struct {
	// Nodes is a number or a percentage.
	Nodes string `json:"nodes,omitempty"`
	// Schedule is a cron expression in UTC. With one, the budget applies for Duration from each of its times.
	Schedule string `json:"schedule,omitempty"`
	Duration string `json:"duration,omitempty"`
	// Reasons is empty for all of them.
	Reasons []string `json:"reasons,omitempty"`
}

// AllowsNone is true for 0 and for 0%.
func (b PoolBudget) AllowsNone() bool {
	number := strings.TrimSuffix(b.Nodes, "%")
	return number != "" && strings.Trim(number, "0") == ""
}

// CoversDrift reports whether the budget applies to drifted nodes.
func (b PoolBudget) CoversDrift() bool {
	return len(b.Reasons) == 0 || slices.Contains(b.Reasons, "Drifted")
}

// PoolLimit is how much of a resource a pool may have, and has.
type PoolLimit struct {
	Resource    string
	Limit, Used Quantity
}

// Quantity is an amount of a resource, as Kubernetes writes it and as a number.
type Quantity struct {
	Text  string
	Value float64
}

// Fits reports whether there is room for one more node like the pool's others.
func (l PoolLimit) Fits(nodes int) bool {
	return l.Used.Value == 0 || l.Limit.Value-l.Used.Value >= l.Used.Value/float64(max(nodes, 1))
}

// Candidacy is what the state of a Node or NodeClaim says about Karpenter's replacing it.
type Candidacy struct {
	// Drifted is since when the NodeClaim has been so, and Reason why.
	Drifted time.Time
	Reason  string
	// Initialized, Terminating and HasDeadline are the NodeClaim's. Ready and DoNotDisrupt are the Node's.
	Initialized, Terminating, HasDeadline bool
	Ready, DoNotDisrupt                   bool
	// Leaving is true once Karpenter has chosen it, or it is being deleted.
	Leaving bool
	Gone    bool
}

// Objection is an Event in which Karpenter says why it does not take a NodeClaim, for a reason that no object shows.
type Objection struct {
	Claim string
	At    time.Time
	Text  string
}

// PoolState is a pool that has a drifted node, as it stands.
type PoolState struct {
	NodePool
	// IsKnown is false if only the NodePool's name is.
	IsKnown bool
	AsOf    time.Time
	// Nodes counts what its budgets are a share of. Leaving of them, and those that are NotReady, use the budgets up.
	Nodes, Leaving int
	NotReady       []string
	// Drifted are in the order in which Karpenter takes them: the longest drifted first.
	Drifted []DriftedNode
}

// DriftedNode is a node that Karpenter wants to replace.
type DriftedNode struct {
	Subject
	Candidacy
	Objection Objection
}

// ProtectedPod is a pod for which Karpenter does not choose its node.
type ProtectedPod struct {
	Namespace, Name string
	// Budgets is empty if it is do-not-disrupt that protects the pod.
	Budgets []string
}
