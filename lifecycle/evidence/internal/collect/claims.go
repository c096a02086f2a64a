package collect

import (
	"cmp"
	"path"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// Events and some log lines name a NodeClaim or its Node, never both. This file pairs them by time.

const (
	// pairTime is how far apart Karpenter's acts on a NodeClaim and on its Node lie.
	pairTime = 5 * time.Second
	// endTime is how long after its NodeClaim's deletion a node can first be told of.
	endTime = 10 * time.Minute
)

// loner is a node with no NodeClaim, or the reverse, at the time that Karpenter took it.
type loner struct {
	lifecycle.Subject
	at    time.Time
	cause lifecycle.Cause
}

// joinByInstance gives a NodeClaim that names no Node the one of its provider ID, or the one that is named after its instance.
func (e *Evidence) joinByInstance() {
	var lone []string
	for name, claim := range e.names.claims {
		if claim.node == "" && claim.providerID != "" && !claim.watched {
			lone = append(lone, name)
		}
	}
	if len(lone) == 0 {
		return
	}
	slices.Sort(lone)
	nodeOf := map[string]string{}
	for name, node := range e.names.nodes {
		nodeOf[node.providerID] = max(nodeOf[node.providerID], name)
	}
	for _, claim := range lone {
		id := e.names.claims[claim].providerID
		if node := nodeOf[id]; node != "" && !isMasked(path.Base(id)) { // the tracker joins these itself
			e.names.learn(&lifecycle.Observation{About: lifecycle.Subject{Node: node, Claim: claim}})
		} else if node := e.names.find(path.Base(id)); node != "" {
			e.observe(lifecycle.Observation{About: lifecycle.Subject{Node: node, Claim: claim}})
			e.Note("joined the NodeClaim %s to the node %s, which is named as its instance is", claim, node)
		}
	}
}

// pairClaims joins what is shown to be one machine, and lets a NodeClaim stand for a node that nothing else tells of.
func (e *Evidence) pairClaims() {
	all := e.names.loneClaims()
	if len(all) == 0 {
		return
	}
	var ends []time.Time
	for name, node := range e.names.nodes {
		if node.claimed {
			continue
		}
		if node.milestones[taken] != 0 {
			all = append(all, loner{Subject: lifecycle.Subject{Node: name, ProviderID: node.providerID}, at: node.milestones[taken].Time()})
		}
		ends = append(ends, cmp.Or(node.end.From, node.milestones[down].Time()))
	}
	slices.SortFunc(ends, time.Time.Compare)
	slices.SortFunc(all, func(a, b loner) int { return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.Name(), b.Name())) })
	for len(all) > 0 {
		n := 1
		for n < len(all) && all[n].at.Sub(all[n-1].at) <= pairTime {
			n++
		}
		e.pair(all[:n], ends)
		all = all[n:]
	}
}

func (n *names) loneClaims() (all []loner) {
	for name, claim := range n.claims {
		if claim.node == "" && claim.hadNode && !claim.watched && claim.milestones[taken] != 0 {
			about := lifecycle.Subject{Claim: name, ProviderID: claim.providerID}
			all = append(all, loner{about, claim.milestones[taken].Time(), claim.cause})
		}
	}
	return all
}

// pair settles those that were taken together. ends has the times at which the nodes with no NodeClaim began to go.
func (e *Evidence) pair(together []loner, ends []time.Time) {
	nodes := slices.DeleteFunc(slices.Clone(together), func(l loner) bool { return l.Node == "" })
	claims := slices.DeleteFunc(slices.Clone(together), func(l loner) bool { return l.Node != "" })
	switch {
	case len(claims) == 0:
	case len(nodes) == 0:
		for _, claim := range claims {
			e.standAlone(claim, ends)
		}
	case len(nodes) == 1 && len(claims) == 1:
		if nodes[0].ProviderID == "" || claims[0].ProviderID == "" {
			e.observe(lifecycle.Observation{About: lifecycle.Subject{Node: nodes[0].Node, Claim: claims[0].Claim}})
			e.Note("took a NodeClaim and a node as one machine, because Karpenter removed only those two at that moment")
		}
	case len(claims) >= len(nodes) && claims[0].cause != "" &&
		!slices.ContainsFunc(claims, func(l loner) bool { return l.cause != claims[0].cause }):
		// Whichever is whose, the cause is the same.
		for _, node := range nodes {
			e.state(node, lifecycle.Fact{Kind: lifecycle.Warned, Cause: claims[0].cause, Actor: lifecycle.Karpenter})
		}
	}
}

func (e *Evidence) standAlone(claim loner, ends []time.Time) {
	next, _ := slices.BinarySearchFunc(ends, claim.at.Add(-endTime), time.Time.Compare)
	if next < len(ends) && ends[next].Sub(claim.at) <= endTime {
		e.Note("the NodeClaim %s names no Node, and is not reported: it can be that of a node that went at the same time", claim.Claim)
		return
	}
	e.state(claim, lifecycle.Fact{Kind: lifecycle.NodeUnnamed})
}

func (e *Evidence) state(of loner, f lifecycle.Fact) {
	f.At = of.at
	about := lifecycle.Subject{Node: of.Node, Claim: of.Claim}
	e.observe(lifecycle.Observation{About: about, Source: lifecycle.Source{Kind: lifecycle.FromLog}, Facts: []lifecycle.Fact{f}})
}
