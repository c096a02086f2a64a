package rules

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// RotationReason is why some of a rotation's nodes wait.
type RotationReason string

// The reasons.
const (
	PoolPaused       RotationReason = "pool-paused"
	PoolScheduled    RotationReason = "pool-schedule"
	DrainBlocked     RotationReason = "drain"
	PodBudget        RotationReason = "pod-budget"
	DoNotDisrupt     RotationReason = "do-not-disrupt"
	PoolFull         RotationReason = "pool-limit"
	AwaitsNewNode    RotationReason = "replacement"
	NotInitialized   RotationReason = "not-initialized"
	KarpenterObjects RotationReason = "karpenter"
	PoolBudgetUsed   RotationReason = "pool-budget"
	NoKnownReason    RotationReason = "unknown"
)

// byNeed puts first the reasons that only a person can end.
var byNeed = []RotationReason{PoolPaused, PoolScheduled, DrainBlocked, PodBudget, DoNotDisrupt, PoolFull, AwaitsNewNode, NotInitialized,
	KarpenterObjects, PoolBudgetUsed, NoKnownReason}

const (
	// MostExamined is how many of a pool's waiting nodes have their pods looked at.
	MostExamined = 100
	// FreshObjection is how old one of Karpenter's objections can be while it is still true: it repeats them every 2 minutes.
	FreshObjection = 5 * time.Minute

	askKarpenter = "If that lasts, check that Karpenter is running, and read what it says: " +
		"`kubectl get events -A --field-selector reason=DisruptionBlocked`"
)

// RotationWait is one reason, with the nodes that wait for it.
type RotationWait struct {
	Reason RotationReason `json:"reason"`
	// Nodes has NodeClaims' names for those that have no Node.
	Nodes []string `json:"nodes"`
	// Object is the first thing that is to blame.
	Object Object `json:"object,omitzero"`
	// Detail is what another program said.
	Detail string `json:"detail,omitempty"`
	// Message is about the first of the nodes, or about all of them.
	Message string `json:"message"`
	Next    string `json:"next"`
}

func (r *rotating) explain() {
	for i := range r.turns {
		r.explainTurn(&r.turns[i])
	}
	if len(r.waiting) > 0 && !r.explainByBudget() {
		r.explainByNode()
	}
	for i := range r.Waits {
		if w := &r.Waits[i]; len(w.Nodes) > 1 && w.Object.Kind != string(lifecycle.ObjectPool) {
			w.Message += fmt.Sprintf(" The same goes for %s: %s.", phrase.Count(len(w.Nodes)-1, "more node"), phrase.SomeOf(w.Nodes[1:]))
		}
	}
	slices.SortFunc(r.Waits, func(a, b RotationWait) int { return slices.Index(byNeed, a.Reason) - slices.Index(byNeed, b.Reason) })
}

// wait adds the node to those that wait for the same reason.
func (r *rotating) wait(node string, w RotationWait) {
	i := slices.IndexFunc(r.Waits, func(known RotationWait) bool { return known.Reason == w.Reason })
	if i < 0 {
		i, r.Waits = len(r.Waits), append(r.Waits, w)
	}
	r.Waits[i].Nodes = append(r.Waits[i].Nodes, node)
}

func (r *rotating) waitForPool(nodes []lifecycle.DriftedNode, reason RotationReason, message, next string) {
	for _, n := range nodes {
		r.wait(n.Name(), RotationWait{Reason: reason, Object: Object{Kind: string(lifecycle.ObjectPool), Name: r.Pool},
			Message: message, Next: next})
	}
}

func (r *rotating) explainTurn(t *Turn) {
	switch {
	case t.Outcome != lifecycle.OutcomeInProgress:
	case t.Blocker != nil:
		b := t.Blocker
		w := RotationWait{Reason: DrainBlocked, Object: b.Pod, Next: b.Next,
			Message: fmt.Sprintf("The drain of %s waits for %s/%s (%s).", t.Name(), b.Pod.Namespace, b.Pod.Name, b.Brief())}
		if b.By != (Object{}) {
			w.Object = b.By
		}
		r.wait(t.Name(), w)
	case len(t.Awaited) > 0:
		w := r.replacementWait(t.Awaited)
		w.Message = t.Name() + " waits for its replacement " + w.Message + "."
		r.wait(t.Name(), w)
	}
}

// replacementWait has only the name of the replacement and what that waits on as its message.
func (r *rotating) replacementWait(claims []string) RotationWait {
	w := RotationWait{Reason: AwaitsNewNode, Object: Object{Kind: string(lifecycle.ObjectClaim), Name: claims[0]}, Message: claims[0],
		Next: "See how far it is: " + kubectl("describe nodeclaim %s", claims[0])}
	for _, b := range r.fleet.Births {
		if _, holdup := b.Waiting(); holdup.On != "" && b.End.IsZero() && slices.Contains(claims, b.Claim) {
			w.Object.Name, w.Detail, w.Next = b.Claim, holdup.Detail, adviceOn(holdup, b)
			w.Message = b.Claim + ", which waits on " + HoldupText(holdup)
			break
		}
	}
	return w
}

// explainByBudget reports false if the pool's budgets have room for another node.
func (r *rotating) explainByBudget() bool {
	pool, allowed := &r.pool, allowanceOf(&r.pool)
	look := kubectl("get nodepool %s -o yaml", r.Pool)
	switch {
	case !pool.IsKnown || pool.Nodes == 0 || pool.Leaving+len(pool.NotReady) < allowed.nodes:
		return false
	case allowed.nodes == 0 && allowed.until.IsZero():
		r.waitForPool(r.waiting, PoolPaused, "The pool is paused: it has a disruption budget of 0.",
			"To go on, raise that budget in spec.disruption.budgets: "+look)
	case allowed.nodes == 0:
		r.waitForPool(r.waiting, PoolScheduled, "The pool is paused until "+clockTime(allowed.until)+" by a disruption budget with a schedule.",
			"Wait, or change that budget in spec.disruption.budgets: "+look)
	case len(pool.NotReady) > 0:
		r.waitForPool(r.waiting, PoolBudgetUsed,
			fmt.Sprintf("The pool's disruption budget allows %s at a time, and nodes that are not Ready count against it: %s.",
				phrase.Count(allowed.nodes, "node"), phrase.SomeOf(pool.NotReady)),
			"Repair or delete those nodes: "+kubectl("describe node %s", pool.NotReady[0]))
	default:
		r.waitForPool(r.waiting, PoolBudgetUsed,
			fmt.Sprintf("The pool's disruption budget allows %s at a time, and is used up.", phrase.Count(allowed.nodes, "node")),
			"To go faster, raise that budget in spec.disruption.budgets: "+look)
	}
	return true
}

func (r *rotating) explainByNode() {
	lastTry := map[string]*Turn{}
	for i := range r.turns {
		lastTry[r.turns[i].Claim] = &r.turns[i]
	}
	full := slices.IndexFunc(r.pool.Limits, func(l lifecycle.PoolLimit) bool { return !l.Fits(r.pool.Nodes) })
	var rest []lifecycle.DriftedNode
	for i, n := range r.waiting {
		w, found := r.blockerOfNode(n, i < MostExamined)
		if !found {
			w, found = r.lastFailureOf(n, lastTry[n.Claim], full >= 0)
		}
		if found {
			r.wait(n.Name(), w)
		} else {
			rest = append(rest, n)
		}
	}
	switch {
	case full >= 0:
		l := r.pool.Limits[full]
		r.waitForPool(rest, PoolFull,
			fmt.Sprintf("The pool uses %s of its limit of %s %s, so it cannot launch a replacement.", l.Used.Text, l.Limit.Text, l.Resource),
			"Raise its spec.limits by at least one node: "+kubectl("get nodepool %s -o yaml", r.Pool))
	case !r.pool.IsKnown:
		r.waitForPool(rest, NoKnownReason, "The pool's budgets and limits are not known, since its NodePool was not read.",
			"Look at them: "+kubectl("get nodepool %s -o yaml", r.Pool))
	default:
		r.waitForPool(rest, NoKnownReason, fmt.Sprintf("Nothing is known to block %s. Karpenter chooses one node at a time.",
			phrase.Count(len(rest), "node")), askKarpenter)
	}
}

func (r *rotating) blockerOfNode(n lifecycle.DriftedNode, withPods bool) (RotationWait, bool) {
	node := Object{Kind: string(lifecycle.ObjectNode), Name: n.Name()}
	switch {
	case !n.Initialized:
		return RotationWait{Reason: NotInitialized, Object: node, Message: n.Name() + " is not initialized, and Karpenter replaces no such node.",
			Next: "See what it waits on: " + kubectl("describe nodeclaim %s", n.Claim)}, true
	case n.DoNotDisrupt:
		return RotationWait{Reason: DoNotDisrupt, Object: node, Message: n.Name() + " has karpenter.sh/do-not-disrupt.",
			Next: "Ask who set it whether the node may go: " + kubectl("describe node %s", n.Node)}, true
	case n.HasDeadline || !withPods: // a deadline lets drift choose a node whatever its pods say
		return RotationWait{}, false
	}
	protected := r.fleet.Protected(n.Node)
	if len(protected) == 0 {
		return RotationWait{}, false
	}
	p := protected[0]
	key := p.Namespace + "/" + p.Name
	if len(p.Budgets) == 0 {
		return RotationWait{Reason: DoNotDisrupt, Object: Object{string(lifecycle.ObjectPod), p.Namespace, p.Name},
			Message: fmt.Sprintf("%s on %s has karpenter.sh/do-not-disrupt.", key, n.Name()),
			Next:    "Ask its owner whether it may go: " + kubectl("describe pod -n %s %s", p.Namespace, p.Name)}, true
	}
	pod := lifecycle.Pod{Name: p.Name, Profile: lifecycle.Profile{Namespace: p.Namespace}, Fate: lifecycle.Fate{
		Blocked: true, Budget: p.Budgets[0], Overlap: lifecycle.Overlap{Blocks: len(p.Budgets) > 1, Budget: strings.Join(p.Budgets[1:], ",")},
	}}
	b := blockedByBudget(Blocker{}, &pod, "is")
	return RotationWait{Reason: PodBudget, Object: b.By, Message: fmt.Sprintf("%s on %s %s.", key, n.Name(), b.Why), Next: b.Next}, true
}

// lastFailureOf leaves an objection out at a full pool, whose limit says the same more plainly.
func (r *rotating) lastFailureOf(n lifecycle.DriftedNode, last *Turn, isFull bool) (RotationWait, bool) {
	if last != nil && last.Outcome == lifecycle.OutcomeCancelled && len(last.Awaited) > 0 {
		w := r.replacementWait(last.Awaited)
		w.Message = "Karpenter gave up on " + n.Name() + " since its replacement did not join: " + w.Message + "."
		w.Next = "Read Karpenter's log for that NodeClaim, and check the node class's image, role and network."
		return w, true
	}
	if o := n.Objection; !isFull && !o.At.Before(n.Drifted) && r.AsOf.Sub(o.At) <= FreshObjection {
		return RotationWait{Reason: KarpenterObjects, Object: Object{Kind: string(lifecycle.ObjectClaim), Name: n.Claim}, Detail: o.Text,
			Message: fmt.Sprintf("Karpenter does not take %s, and says: %s.", n.Name(), o.Text),
			Next:    "Read all that it says: " + kubectl("describe nodeclaim %s", n.Claim)}, true
	}
	return RotationWait{}, false
}
