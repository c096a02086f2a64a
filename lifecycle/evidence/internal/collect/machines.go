package collect

import (
	"cmp"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// Span is a stretch of time.
type Span struct{ From, To time.Time }

// knownNode is what the files so far say of a node's name.
type knownNode struct {
	// end is the span of the evidence about its end.
	end Span
	milestones
	providerID, uid string
	// reused is true if the name has had several UIDs, and claimed if anything names its NodeClaim.
	reused, claimed, watched bool
}

// knownClaim is the same for a NodeClaim. Its milestones are those of the evidence that names no Node.
type knownClaim struct {
	milestones
	node, providerID string
	cause            lifecycle.Cause
	watched          bool
	// hadNode is true if something befell it that only a registered one meets.
	hadNode bool
}

// milestone is a moment of a disruption that many kinds of evidence show, so that one can be placed beside another.
type milestone int

// The more exactly all evidence agrees on one, the earlier it comes.
const (
	justTaken milestone = iota // Karpenter began to terminate it just then
	gone
	down // the last time
	chosen
	// The rest are too rough to date a paste. This one tells whether "down" could be either of two times.
	firstDown
	taken // Karpenter was terminating it by then
	milestoneCount
)

type milestones [milestoneCount]period.Millis

func (m *milestones) note(f *lifecycle.Fact, o *lifecycle.Observation) {
	at := f.At
	if o.StateOf != "" && lifecycle.LevelOf(f.Kind) != "" { // a sample's own time is only when it was seen
		at = f.Since
	}
	if f.Off || at.IsZero() {
		return
	}
	first := func(which milestone) { m[which] = min(cmp.Or(m[which], period.ToMillis(at)), period.ToMillis(at)) }
	if isTaking(f) {
		first(taken)
	}
	// An Event that is repeated while a wait lasts does not tell when that began.
	if o.StateOf == "" && isRepeated(f.Kind) {
		return
	}
	if isTaking(f) && f.Kind != lifecycle.DrainFinished {
		first(justTaken)
	}
	switch f.Kind {
	case lifecycle.NodeGone:
		first(gone)
	case lifecycle.NotReady, lifecycle.Unknown, lifecycle.Shutdown:
		m[down] = max(m[down], period.ToMillis(at))
		first(firstDown)
	case lifecycle.Chosen, lifecycle.Tainted, lifecycle.Draining, lifecycle.NodePresent, lifecycle.ClaimDeleted:
		first(chosen)
	}
}

func (m *milestones) wentDownTwice() bool {
	return m[down].Time().Sub(m[firstDown].Time()) > lifecycle.Tolerance
}

func isTaking(f *lifecycle.Fact) bool {
	switch f.Kind {
	case lifecycle.ClaimDeleted, lifecycle.Interrupted, lifecycle.Deadline:
		return true
	case lifecycle.Draining, lifecycle.DrainFinished:
		return f.Actor == lifecycle.Karpenter
	case lifecycle.Chosen: // the Event, which is sent with the deletion
		return f.Actor == lifecycle.Karpenter && f.Inferred
	}
	return false
}

func (n *knownNode) note(o *lifecycle.Observation) {
	n.reused = n.reused || n.uid != "" && o.About.NodeUID != "" && n.uid != o.About.NodeUID
	n.providerID, n.uid = max(n.providerID, o.About.ProviderID), cmp.Or(n.uid, o.About.NodeUID)
	n.claimed, n.watched = n.claimed || o.About.Claim != "", n.watched || o.Source.Watched
	for i := range o.Facts {
		f := &o.Facts[i]
		n.milestones.note(f, o)
		switch f.Kind {
		case lifecycle.Chosen, lifecycle.ClaimDeleted, lifecycle.NodeDeleted, lifecycle.Draining, lifecycle.TerminateCalled,
			lifecycle.Shutdown, lifecycle.Unknown, lifecycle.NodeGone, lifecycle.ClaimGone:
			n.end = Span{lifecycle.Earliest(n.end.From, f.At), lifecycle.Latest(n.end.To, f.At)}
		}
	}
}

func (c *knownClaim) note(o *lifecycle.Observation) {
	c.node, c.providerID = max(c.node, o.About.Node), max(c.providerID, o.About.ProviderID)
	c.watched = c.watched || o.Source.Watched
	if o.About.Node != "" {
		return
	}
	for i := range o.Facts {
		f := &o.Facts[i]
		c.milestones.note(f, o)
		if !isTaking(f) {
			continue
		}
		c.cause = max(c.cause, f.Cause)
		if f.Kind == lifecycle.ClaimDeleted || f.Kind == lifecycle.Deadline {
			c.hadNode = c.hadNode || f.Cause != "" && f.Cause != lifecycle.CauseRegistrationTimeout && f.Cause != lifecycle.CauseManual
		} else {
			c.hadNode = true
		}
	}
}

// milestonesOf returns those of a node or a NodeClaim, and whether the files have named it.
func (n *names) milestonesOf(s lifecycle.Subject) (all milestones, known bool) {
	if claim := n.claims[s.Claim]; claim != nil {
		all, known, s.Node = claim.milestones, true, cmp.Or(s.Node, claim.node)
	}
	node := n.nodes[s.Node]
	if node == nil {
		return all, known
	}
	for i, at := range node.milestones {
		all[i] = cmp.Or(at, all[i])
	}
	return all, true
}
