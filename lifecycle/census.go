package lifecycle

import (
	"slices"
	"sort"
	"time"
)

// census ends whatever a complete list lacked.
func (t *Tracker) census(c Census, at time.Time) {
	t.vigil.lists[c.Of] = stretch{c.Began, at}
	switch c.Of {
	case ObjectNode:
		for node := range t.nodes {
			t.endMissingNodes(node)
		}
	case ObjectClaim:
		for _, h := range t.claims {
			t.endIfMissing(h, ClaimGone, t.vigil.lists[ObjectClaim])
		}
	case ObjectLease:
		t.heartbeats.relisted(c.Began)
		for node := range t.leases {
			t.endMissingLease(node)
		}
	case ObjectPod:
		t.podsListed(c.Began, at)
	case ObjectVolume:
		for node := range t.volumes {
			t.endMissingVolumes(node)
		}
	case ObjectBudget:
		for _, budgets := range t.budgets {
			for _, b := range budgets {
				if b.seen.Before(c.Began) && !b.Gone {
					t.observeBudget(Budget{Namespace: b.Namespace, Name: b.Name, Selector: b.Selector, Gone: true}, at)
				}
			}
		}
	}
}

func (t *Tracker) endMissingNodes(node string) {
	births := make([]time.Time, len(t.nodes[node]))
	for i, h := range t.nodes[node] {
		births[i] = h.first(Created).At
	}
	slices.SortFunc(births, time.Time.Compare)
	for _, h := range t.nodes[node] {
		list := t.vigil.lists[ObjectNode]
		// It had gone by the time that another took its name.
		if next := sort.Search(len(births), func(i int) bool { return births[i].After(h.seen) }); next < len(births) {
			list.until = Earliest(list.until, births[next])
		}
		t.endIfMissing(h, NodeGone, list)
	}
}

func (t *Tracker) endIfMissing(h *history, gone FactKind, list stretch) {
	// An Event may have told of it first, and beside a watch that counts for nothing.
	seenToGo := func(f Fact) bool { return f.Source.Kind == FromState }
	if h.watched && h.seen.Before(list.from) && !slices.ContainsFunc(h.moments.of(gone), seenToGo) {
		h.add(missing(gone, list.until))
		t.changed[t.machineOf(h.Subject)] = struct{}{}
	}
}

func (t *Tracker) endMissingLease(node string) {
	if l, list := t.leases[node], t.vigil.lists[ObjectLease]; l != nil && l.seen.Before(list.from) && l.gone.Before(l.seen) {
		l.gone = list.until
		// As when its deletion is seen, it stops being ownerless. That may have been before its Node went.
		owned := Fact{Kind: LeaseOwnerless, Off: true, At: l.seen.Add(time.Millisecond), Source: watchedState}
		t.observeMachine(&Observation{About: Subject{Node: node}, Facts: []Fact{owned, missing(LeaseGone, list.until)}})
	}
}

func (t *Tracker) endMissingVolumes(node string) {
	for i := range t.volumes[node] {
		if v := &t.volumes[node][i]; v.Seen.Before(t.vigil.lists[ObjectVolume].from) && v.Gone.IsZero() {
			v.Gone = v.Seen // the last time that it is shown to have held the node
			t.changed[Machine{Node: node}] = struct{}{}
		}
	}
}

var watchedState = Source{Kind: FromState, Watched: true}

func missing(gone FactKind, at time.Time) Fact {
	return Fact{Kind: gone, At: at, Inferred: true, Source: watchedState}
}
