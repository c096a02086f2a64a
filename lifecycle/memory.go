package lifecycle

import (
	"maps"
	"slices"
	"time"
)

const (
	// memory is how long evidence is kept while no episode needs it. It covers noticeTime.
	memory = 6 * time.Minute
	// podMemory is the same for removed pods, of which a busy cluster has many.
	podMemory = time.Minute
	// maxPodsPerNode bounds a disrupted node's pods, removed ones included.
	maxPodsPerNode = 1000
)

// Pin fixes the disruption's trace ID, whatever evidence follows.
func (t *Tracker) Pin(d *Disruption) {
	h := t.ownHistory(d)
	if !slices.ContainsFunc(h.pins, func(p pin) bool { return p.traceID == d.TraceID }) {
		h.pins = append(h.pins, pin{d.pinTime(), d.TraceID})
	}
}

// ownHistory is the Node's history or, if there never was a Node, the NodeClaim's.
func (t *Tracker) ownHistory(d *Disruption) *history {
	h := t.historyOf(d.Subject, "")
	h.merge(d.Subject)
	t.join(h.Subject)
	return h
}

// Retire hands a closed disruption over for good: it is never derived again, and its evidence is
// dropped. It may be one that an earlier process closed.
func (t *Tracker) Retire(d *Disruption) {
	delete(t.resumed, d.TraceID)
	delete(t.vigil.accounts, d.TraceID)
	for _, name := range d.Replacements {
		if claim := t.claims[name]; claim != nil {
			claim.add(Fact{Kind: Replaces, At: d.Start, Stamp: d.TraceID, Detail: d.Name()})
		}
	}
	t.changed[d.Machine()] = struct{}{}
	if d.Outcome == OutcomeTerminated {
		t.dropLife(d.Subject)
		t.dropHearsay(d)
		return
	}
	for _, h := range t.nodes[d.Node] {
		if h.NodeUID != d.NodeUID {
			continue
		}
		h.retired = Latest(h.retired, d.End)
		if d.Outcome == OutcomeDrained {
			h.add(Fact{Kind: LeftDrained, At: d.End})
		}
	}
}

func (t *Tracker) dropLife(s Subject) {
	t.nodes[s.Node] = slices.DeleteFunc(t.nodes[s.Node], func(h *history) bool { return h.NodeUID != "" && h.NodeUID == s.NodeUID })
	t.claimsOfNode[s.Node] = slices.DeleteFunc(t.claimsOfNode[s.Node], func(name string) bool { return name == s.Claim })
	delete(t.claims, s.Claim)
	if t.claimOfInstance[s.ProviderID] == s.Claim {
		delete(t.claimOfInstance, s.ProviderID)
	}
	if len(t.claimsOfNode[s.Node]) == 0 {
		delete(t.claimsOfNode, s.Node)
	}
	if !slices.ContainsFunc(t.nodes[s.Node], func(h *history) bool { return h.watched }) {
		delete(t.nodes, s.Node)
	}
	namesake := slices.ContainsFunc(t.nodes[s.Node], func(h *history) bool { return h.ProviderID == s.ProviderID })
	if !namesake && t.nodeOfInstance[s.ProviderID] == s.Node {
		delete(t.nodeOfInstance, s.ProviderID)
	}
}

// dropHearsay keeps a node that took the name from inheriting what was said of the last one by name alone.
func (t *Tracker) dropHearsay(d *Disruption) {
	until := Latest(d.Superseded, d.End)
	for _, h := range t.nodes[d.Node] {
		if h.NodeUID == "" {
			h.moments.drop(func(f Fact) bool { return f.At.Before(until) })
			h.actions = slices.DeleteFunc(h.actions, func(a Action) bool { return a.At.Before(until) })
		}
	}
}

// Prune drops the evidence that no disruption can need any more. A process that watches calls it
// regularly; oldestOpen gives the start of a machine's oldest disruption that is not retired, or zero.
func (t *Tracker) Prune(now time.Time, oldestOpen func(Machine) time.Time) {
	old, oldestOfAll := now.Add(-memory), now
	for _, m := range t.machines() {
		if start := oldestOpen(m); start.IsZero() {
			t.pruneQuiet(m, old)
		} else {
			oldestOfAll = Earliest(oldestOfAll, start)
		}
	}
	for node := range t.pods.byNode {
		start := oldestOpen(Machine{Node: node})
		if !start.IsZero() {
			t.pods.place(node)
			t.pods.limit(node, maxPodsPerNode)
		}
		t.pods.forget(node, Earliest(now, start).Add(-podMemory))
	}
	maps.DeleteFunc(t.pods.unplaced, func(_ podName, pods []storedPod) bool {
		return !slices.ContainsFunc(pods, func(p storedPod) bool { return !p.obsolete(now.Add(-podMemory)) })
	})
	maps.DeleteFunc(t.leases, func(node string, l *lease) bool {
		return !l.gone.Before(l.seen) && len(t.nodes[node]) == 0
	})
	maps.DeleteFunc(t.clocks, func(node string, _ *kubeletClock) bool { return t.leases[node] == nil && len(t.nodes[node]) == 0 })
	for node, volumes := range t.volumes {
		before := Earliest(old, oldestOpen(Machine{Node: node}))
		if t.volumes[node] = slices.DeleteFunc(volumes, func(v Volume) bool { return !v.Gone.IsZero() && v.Gone.Before(before) }); len(t.volumes[node]) == 0 {
			delete(t.volumes, node)
		}
	}
	t.pruneReplicas(now, oldestOpen)
	t.pruneShared(oldestOfAll.Add(-memory))
	t.pruneAccounts(oldestOfAll.Add(-memory), oldestOpen)
}

func (t *Tracker) pruneQuiet(m Machine, before time.Time) {
	for _, claim := range t.claimsOf(m) {
		if _, last := claim.span(); last.Before(before) && (!claim.watched || claim.first(ClaimGone).Kind != "") {
			t.dropLife(Subject{Node: claim.Node, Claim: claim.Claim, ProviderID: claim.ProviderID})
		} else if claim.first(ClaimDeleted, ClaimGone).Kind == "" {
			claim.forgetBefore(before)
		}
	}
	t.nodes[m.Node] = slices.DeleteFunc(t.nodes[m.Node], func(h *history) bool {
		_, last := h.span()
		gone := h.first(NodeGone).Kind != ""
		h.forgetBefore(before)
		return (!h.watched || gone) && last.Before(before)
	})
	if len(t.nodes[m.Node]) == 0 {
		delete(t.nodes, m.Node)
	}
}

// pruneShared trims what any open disruption may look up.
func (t *Tracker) pruneShared(before time.Time) {
	t.heartbeats.heard.forgetBefore(before)
	t.heartbeats.together.forgetBefore(before)
	for _, l := range t.leases {
		l.renewed.forgetBefore(before)
		l.proven = slices.DeleteFunc(l.proven, func(s stretch) bool { return s.until.Before(before) })
	}
	maps.DeleteFunc(t.launches, func(second int64, _ []string) bool { return second < before.Unix() })
	t.pruneBudgets(before)
}
