package tracker

import (
	"slices"
	"sort"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/history"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
	"github.com/nodeobit/nodeobit/lifecycle/internal/replicas"
)

// endMissing ends whatever a complete list of one kind lacked.
func (t *Tracker) endMissing(of lifecycle.Object, list period.Period) {
	t.watch.Lists[of] = list
	t.pools.EndMissing(of, list.From)
	switch of {
	case lifecycle.ObjectNode:
		t.births.EndMissing(of, list)
		for node := range t.machines.nodes {
			t.machines.endMissingNodes(node, list)
		}
	case lifecycle.ObjectClaim:
		t.births.EndMissing(of, list)
		for _, h := range t.machines.claims {
			t.machines.endIfMissing(h, lifecycle.ClaimGone, list)
		}
	case lifecycle.ObjectLease:
		t.watch.relisted(list.From)
		for node := range t.leases {
			t.endMissingLease(node)
		}
	case lifecycle.ObjectPod:
		t.endMissingPods(list)
	case lifecycle.ObjectVolume:
		for node := range t.volumes {
			if t.volumes.endMissing(node, list) {
				t.machines.touch(node)
			}
		}
	case lifecycle.ObjectBudget:
		t.budgets.EndMissing(list)
	case lifecycle.ObjectDeployment, lifecycle.ObjectStatefulSet:
		t.replicas.EndScales(of, list)
		for _, r := range t.watch.Restored {
			t.endMissingWorkloads(r.Machine.Node, r.WatchedUntil)
		}
	}
}

// endMissingWorkloads ends those of a restored node's pods that were deleted since its record was written.
func (t *Tracker) endMissingWorkloads(node string, written time.Time) {
	t.replicas.EndUnlisted(slices.DeleteFunc(slices.Collect(t.pods.Workloads(node)), func(w lifecycle.Workload) bool {
		isScaled := w.Kind == string(lifecycle.ObjectDeployment) || w.Kind == string(lifecycle.ObjectStatefulSet)
		return !isScaled || !t.watch.Lists[lifecycle.Object(w.Kind)].From.After(written)
	}), written)
}

func (m *machines) endMissingNodes(node string, list period.Period) {
	births := make([]time.Time, len(m.nodes[node]))
	for i, h := range m.nodes[node] {
		births[i] = h.First(lifecycle.Created).At
	}
	slices.SortFunc(births, time.Time.Compare)
	for _, h := range m.nodes[node] {
		// It had gone by the time that another took its name.
		goneBy := list.Until
		next := sort.Search(len(births), func(i int) bool { return births[i].After(h.Seen) })
		if next < len(births) {
			goneBy = lifecycle.Earliest(goneBy, births[next])
		}
		m.endIfMissing(h, lifecycle.NodeGone, period.Of(list.From, goneBy))
	}
}

func (m *machines) endIfMissing(h *history.History, gone lifecycle.FactKind, list period.Period) {
	// An Event may have told of it first, and beside a watch that counts for nothing.
	seenToGo := func(f lifecycle.Fact) bool { return f.Source.Kind == lifecycle.FromState }
	if h.Watched && h.Seen.Before(list.From) && !slices.ContainsFunc(h.Moments(gone), seenToGo) {
		h.Add(missing(gone, list.Until))
		m.touchOwnerOf(h.Subject, AnyChange)
	}
}

func (t *Tracker) endMissingLease(node string) {
	l, list := t.leases[node], t.watch.Lists[lifecycle.ObjectLease]
	if l == nil || !l.seen.Before(list.From) || l.isGone() {
		return
	}
	l.gone = list.Until
	// As when its deletion is seen, it stops being ownerless. That may have been before its Node went.
	facts := []lifecycle.Fact{ownedAt(l.seen.Add(time.Millisecond)), missing(lifecycle.LeaseGone, list.Until)}
	t.observeMachine(&lifecycle.Observation{About: lifecycle.Subject{Node: node}, Facts: facts})
}

func (t *Tracker) endMissingPods(list period.Period) {
	t.watch.HasPods = true
	t.replicas.EndUnbound(list)
	brokeOff := t.watch.watchedUntil(lifecycle.ObjectPod)
	if !t.watch.missed(lifecycle.ObjectPod, period.Of(time.Time{}, list.Until)) {
		// A recording does not say when it broke off, but it vouches for all up to its last change.
		brokeOff = t.pods.LastSeenBefore(list.From).Add(lifecycle.Tolerance + replicas.LagAtBreak)
	}
	for node := range t.pods.Nodes() {
		for _, p := range t.pods.EndMissing(node, list) {
			p.Seen = lifecycle.Latest(p.Seen, brokeOff)
			t.replicas.Vanish(&p, list.Until)
			t.machines.touch(node)
		}
	}
	for _, r := range t.watch.Restored {
		if list.Until.After(r.Impact.AsOf) {
			r.Impact.Listed = lifecycle.Earliest(r.Impact.Listed, list.Until)
		}
	}
}

func missing(gone lifecycle.FactKind, at time.Time) lifecycle.Fact {
	return lifecycle.Fact{Kind: gone, At: at, Inferred: true, Source: lifecycle.WatchedState}
}
