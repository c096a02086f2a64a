package surge

// Answer is what becomes of an eviction.
type Answer int

// The answers.
const (
	// Pass leaves it to the API server and the pod's budget.
	Pass Answer = iota
	// PassUnlessLeaving is Pass for a pod whose node shows no mark. A drain's first eviction can arrive before the mark is seen.
	PassUnlessLeaving
	// Retry refuses it for a moment, until every replica has seen which pods are left.
	Retry
	// Hold refuses it until a replacement serves.
	Hold
)

// Evict answers a request to evict the pod.
func (c *Case) Evict() Answer {
	node := c.NodeOf(c.Pod.Node)
	switch {
	case !c.Pod.isReady() || c.Deployment.Replicas == 0 || c.Budgets == BudgetsOverlap || c.whyNotHold(c.Pod, node, c.Now) != "":
		return Pass
	case !node.isLeaving():
		return PassUnlessLeaving
	}
	answer := c.byNeed(node)
	// While another pod is ready, that one may be let go because this one is held.
	isReliedOn := !c.isLocked() && c.hasSibling((*Pod).isReady)
	if answer == Hold && !isReliedOn && c.whyNoReplacement() != "" {
		return Pass
	}
	return answer
}

// WhyUnprotected says why the eviction of the workload's last pod would not be held; empty if it would.
func (c *Case) WhyUnprotected() string {
	if reason := c.whyNotHold(c.Pod, c.NodeOf(c.Pod.Node), c.Now); reason != "" || !c.Deployment.IsQuotaFull {
		return reason
	}
	return QuotaFull
}

// byNeed says whether the workload can do without the pod.
func (c *Case) byNeed(node Node) Answer {
	if c.isLocked() {
		return Hold
	}
	if c.isCovered() {
		return Pass
	}
	// Every pod that serves is on a leaving node. The first in rank is held, and the others go.
	answer := Hold
	for p := range c.Siblings {
		if !c.isAvailable(p) || !c.outranks(p, node) {
			continue
		}
		// A pod on another node may have been let go a moment ago, while this node still seemed to stay.
		if p.Node == c.Pod.Node || c.Now.Sub(node.Marked) >= WatchLag {
			return Pass
		}
		answer = Retry
	}
	return answer
}

// isLocked reports whether only one more pod can make the budget allow the eviction.
func (c *Case) isLocked() bool {
	return c.Budgets == BudgetNeverAllows && (c.Pod.Hold == nil || !c.Pod.Hold.IsSurged())
}

// outranks reports whether the sibling is held in place of the pod. The order must be the same for every replica, so it is
// by name, after the pods on nodes that have time.
func (c *Case) outranks(sibling *Pod, own Node) bool {
	node := c.NodeOf(sibling.Node)
	isPressed := node.isPressed(node.Marked, c.Length)
	isFirst := sibling.Name < c.Pod.Name
	if isPressed != own.isPressed(own.Marked, c.Length) {
		isFirst = !isPressed
	}
	return isFirst && c.whyNotHold(sibling, node, c.Now.Add(WatchLag)) == ""
}
