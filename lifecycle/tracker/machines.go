package tracker

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/derive"
	"github.com/nodeobit/nodeobit/lifecycle/internal/history"
)

// machines has the history of each Node and NodeClaim, and knows which belong together.
type machines struct {
	// nodes has, for each name, a history for each UID and one for evidence that has none.
	nodes  map[string][]*history.History
	byUID  map[nodeID]*history.History
	claims map[string]*history.History
	// histories counts those that were made.
	histories int32

	claimsOfNode map[string][]string
	ofInstance   map[string]lifecycle.Machine // by provider ID
	launches     map[int64][]string           // replacement NodeClaims by the second of their launch

	// changed is nil in an audit, which derives everything once.
	changed map[lifecycle.Machine]Change
}

type nodeID struct{ name, uid string }

func newMachines() *machines {
	return &machines{
		nodes:        map[string][]*history.History{},
		byUID:        map[nodeID]*history.History{},
		claims:       map[string]*history.History{},
		claimsOfNode: map[string][]string{},
		ofInstance:   map[string]lifecycle.Machine{},
		launches:     map[int64][]string{},
		changed:      map[lifecycle.Machine]Change{},
	}
}

// identify returns the history that evidence about the subject belongs in, and whether it named the machine more fully.
func (m *machines) identify(about lifecycle.Subject, stateOf lifecycle.Object) (h *history.History, news bool) {
	h = m.historyOf(about, stateOf)
	known := h.Subject
	h.Subject = known.JoinedWith(about)
	if h.Subject == known {
		return h, false
	}
	m.join(h.Subject)
	return h, true
}

// historyOf goes by the most exact name that the evidence has. NodeClaim names are never reused.
func (m *machines) historyOf(about lifecycle.Subject, stateOf lifecycle.Object) *history.History {
	if about.Claim != "" && (stateOf == lifecycle.ObjectClaim || about.NodeUID == "" && stateOf != lifecycle.ObjectNode) {
		claim := m.claims[about.Claim]
		if claim == nil {
			claim = m.newHistory()
			m.claims[about.Claim] = claim
		}
		return claim
	}
	id := nodeID{about.Node, about.NodeUID}
	node := m.byUID[id]
	if node == nil {
		node = m.newHistory()
		m.byUID[id], m.nodes[id.name] = node, append(m.nodes[id.name], node)
	}
	return node
}

func (m *machines) newHistory() *history.History {
	m.histories++
	return &history.History{Number: m.histories}
}

// ownHistory is the Node's history or, if there never was a Node, the NodeClaim's.
func (m *machines) ownHistory(s lifecycle.Subject) *history.History {
	h, _ := m.identify(s, "")
	m.join(h.Subject)
	return h
}

// join links a Node and its NodeClaim, whichever was seen first.
func (m *machines) join(s lifecycle.Subject) {
	if s.ProviderID != "" {
		known := m.ofInstance[s.ProviderID]
		s.Node, s.Claim = cmp.Or(s.Node, known.Node), cmp.Or(s.Claim, known.Claim)
		m.ofInstance[s.ProviderID] = lifecycle.Machine{Node: s.Node, Claim: s.Claim}
	}
	if s.Node == "" || s.Claim == "" {
		return
	}
	claim := m.historyOf(lifecycle.Subject{Claim: s.Claim}, lifecycle.ObjectClaim)
	if claim.FirstJoined == s.Node || claim.Joined > 1 && slices.Contains(m.claimsOfNode[s.Node], s.Claim) {
		return
	}
	claim.Joined, claim.FirstJoined = claim.Joined+1, cmp.Or(claim.FirstJoined, s.Node)
	m.claimsOfNode[s.Node] = append(m.claimsOfNode[s.Node], s.Claim)
	claim.Subject = claim.JoinedWith(lifecycle.Subject{Node: s.Node, Claim: s.Claim, ProviderID: s.ProviderID})
	m.markChanged(lifecycle.Machine{Claim: s.Claim}, AnyChange)
}

func (m *machines) noteLaunch(claim string, at time.Time) {
	known := m.launches[at.Unix()]
	if len(known) <= derive.MostInCommand && !slices.Contains(known, claim) {
		m.launches[at.Unix()] = append(known, claim)
	}
}

// touch notes that a node has new evidence.
func (m *machines) touch(node string) { m.markChanged(lifecycle.Machine{Node: node}, AnyChange) }

// touchOwnerOf does so for the machine that the subject is a part of.
func (m *machines) touchOwnerOf(s lifecycle.Subject, change Change) {
	if s.Node == "" && m.claims[s.Claim] != nil {
		s = m.claims[s.Claim].Subject
	}
	m.markChanged(s.Machine(), change)
}

func (m *machines) markChanged(machine lifecycle.Machine, change Change) {
	if m.changed != nil {
		m.changed[machine] = max(m.changed[machine], change)
	}
}

// all returns the machines in the order in which they were first heard of. That is also their order in memory.
func (m *machines) all() []lifecycle.Machine {
	type numbered struct {
		lifecycle.Machine
		number int32
	}
	found := make([]numbered, 0, len(m.nodes))
	for node, histories := range m.nodes {
		found = append(found, numbered{lifecycle.Machine{Node: node}, histories[0].Number})
	}
	onlyClaimed := map[lifecycle.Machine]bool{}
	for _, claim := range m.claims {
		if machine := claim.Machine(); (machine.Node == "" || m.nodes[machine.Node] == nil) && !onlyClaimed[machine] {
			onlyClaimed[machine] = true
			found = append(found, numbered{machine, claim.Number})
		}
	}
	slices.SortFunc(found, func(a, b numbered) int { return cmp.Compare(a.number, b.number) })
	all := make([]lifecycle.Machine, len(found))
	for i := range found {
		all[i] = found[i].Machine
	}
	return all
}

func (m *machines) claimsOf(machine lifecycle.Machine) []*history.History {
	if machine.Node == "" {
		if claim := m.claims[machine.Claim]; claim != nil && claim.Node == "" {
			return []*history.History{claim}
		}
		return nil
	}
	var claims []*history.History
	names := m.claimsOfNode[machine.Node]
	if len(names) > 1 {
		names = slices.Compact(slices.Sorted(slices.Values(names)))
	}
	for _, name := range names {
		// Two Nodes can name one instance, and the first to be retired takes the NodeClaim along.
		if claim := m.claims[name]; claim != nil {
			claims = append(claims, claim)
		}
	}
	return claims
}

// dropNodes drops those of the name's histories that are unwanted.
func (m *machines) dropNodes(name string, unwanted func(*history.History) bool) {
	m.nodes[name] = slices.DeleteFunc(m.nodes[name], func(h *history.History) bool {
		drop := unwanted(h)
		if drop {
			delete(m.byUID, nodeID{name, h.NodeUID})
		}
		return drop
	})
	if len(m.nodes[name]) == 0 {
		delete(m.nodes, name)
	}
}

// dropLife drops a Node and its NodeClaim.
func (m *machines) dropLife(s lifecycle.Subject) {
	m.dropNodes(s.Node, func(h *history.History) bool { return h.NodeUID != "" && h.NodeUID == s.NodeUID })
	if !slices.ContainsFunc(m.nodes[s.Node], func(h *history.History) bool { return h.Watched }) {
		m.dropNodes(s.Node, func(*history.History) bool { return true })
	}
	delete(m.claims, s.Claim)
	m.claimsOfNode[s.Node] = slices.DeleteFunc(m.claimsOfNode[s.Node], func(name string) bool { return name == s.Claim })
	if len(m.claimsOfNode[s.Node]) == 0 {
		delete(m.claimsOfNode, s.Node)
	}
	left := m.ofInstance[s.ProviderID]
	if left.Claim == s.Claim {
		left.Claim = ""
	}
	namesake := slices.ContainsFunc(m.nodes[s.Node], func(h *history.History) bool { return h.ProviderID == s.ProviderID })
	if !namesake && left.Node == s.Node {
		left.Node = ""
	}
	if m.ofInstance[s.ProviderID] = left; left == (lifecycle.Machine{}) {
		delete(m.ofInstance, s.ProviderID)
	}
}

// dropDerived frees the facts that only this machine's disruptions follow from. Another's can ask about a replacement.
func (m *machines) dropDerived(machine lifecycle.Machine) {
	isReplacement := func(kind lifecycle.FactKind) bool { return kind == lifecycle.Replacing || kind == lifecycle.Replaces }
	for _, claim := range m.claimsOf(machine) {
		if claim.Joined <= 1 && !claim.Has(isReplacement) {
			delete(m.claims, claim.Claim)
		}
	}
	m.dropNodes(machine.Node, func(*history.History) bool { return true })
}

// pruneQuiet drops the old evidence about a machine that has no disruption.
func (m *machines) pruneQuiet(machine lifecycle.Machine, before time.Time) {
	for _, claim := range m.claimsOf(machine) {
		isOver := !claim.Watched || claim.First(lifecycle.ClaimGone).Kind != ""
		switch {
		case isOver && claim.Span().Until.Before(before):
			m.dropLife(lifecycle.Subject{Node: claim.Node, Claim: claim.Claim, ProviderID: claim.ProviderID})
		case claim.First(lifecycle.ClaimDeleted, lifecycle.ClaimGone).Kind == "":
			claim.ForgetBefore(before)
		}
	}
	m.dropNodes(machine.Node, func(h *history.History) bool {
		isOver := !h.Watched || h.First(lifecycle.NodeGone).Kind != ""
		isOld := h.Span().Until.Before(before)
		if h.Retired == 0 {
			h.ForgetBefore(before)
		} else { // its next outage may be one of several
			h.ForgetBefore(before.Add(-lifecycle.FlapWindow))
		}
		return isOver && isOld
	})
}

func (m *machines) shrink() {
	m.nodes, m.byUID, m.claims = tight.Map(m.nodes), tight.Map(m.byUID), tight.Map(m.claims)
	m.claimsOfNode, m.ofInstance = tight.Map(m.claimsOfNode), tight.Map(m.ofInstance)
}
