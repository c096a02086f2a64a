package tracker

import (
	"maps"
	"time"

	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/derive"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
	"github.com/nodeobit/nodeobit/lifecycle/internal/podstore"
)

// memory is how long evidence is kept while no disruption needs it. A notice can explain one for 5 minutes.
const memory = 6 * time.Minute

// Retire hands a closed disruption over for good: it is never derived again, and its evidence is
// dropped. It may be one that an earlier process closed.
func (t *Tracker) Retire(d *lifecycle.Disruption) {
	delete(t.watch.Restored, d.TraceID)
	for _, name := range d.Replacements {
		if claim := t.machines.claims[name]; claim != nil {
			claim.Add(lifecycle.Fact{Kind: lifecycle.Replaces, At: d.Start, Stamp: d.TraceID, Detail: d.Name()})
		}
	}
	t.machines.markChanged(d.Machine(), AnyChange)
	if d.Outcome == lifecycle.OutcomeTerminated {
		t.machines.dropLife(d.Subject)
		// A node that took the name must not inherit what was said of the last one by name alone.
		if nameOnly := t.machines.byUID[nodeID{name: d.Node}]; nameOnly != nil {
			nameOnly.DropBefore(lifecycle.Latest(d.Superseded, d.End))
		}
		return
	}
	h := t.machines.byUID[nodeID{d.Node, d.NodeUID}]
	if h == nil {
		return
	}
	h.Retired = max(h.Retired, period.ToMillis(d.End))
	if d.Outcome == lifecycle.OutcomeDrained {
		h.Add(lifecycle.Fact{Kind: lifecycle.LeftDrained, At: d.End})
	}
}

// Prune drops the evidence that no disruption can need any more. A process that watches calls it
// regularly; oldestOpen gives the start of a machine's oldest disruption that is not retired, or zero.
func (t *Tracker) Prune(now time.Time, oldestOpen func(lifecycle.Machine) time.Time) {
	oldestOfNode := func(node string) time.Time { return oldestOpen(lifecycle.Machine{Node: node}) }
	old, oldestOfAll := now.Add(-memory), now
	for _, m := range t.machines.all() {
		if start := oldestOpen(m); start.IsZero() {
			t.machines.pruneQuiet(m, old)
		} else {
			oldestOfAll = lifecycle.Earliest(oldestOfAll, start)
		}
	}
	t.pods.Prune(now, oldestOfNode)
	t.births.Prune(now)
	t.pools.Prune(old)
	needed := neededSince(t.pods, oldestOfNode)
	t.replicas.Forget(func(w lifecycle.Workload) time.Time { return lifecycle.Earliest(now, needed[w]).Add(-memory) })
	for node := range t.volumes {
		t.volumes.forget(node, lifecycle.Earliest(old, oldestOfNode(node)))
	}
	maps.DeleteFunc(t.leases, func(node string, l *lease) bool { return l.isGone() && len(t.machines.nodes[node]) == 0 })
	t.clocks.Forget(func(node string) bool { return t.leases[node] == nil && len(t.machines.nodes[node]) == 0 })
	maps.DeleteFunc(t.watch.Restored, func(_ string, r *derive.Restored) bool {
		_, isFresh := t.machines.changed[r.Machine]
		return !isFresh && oldestOpen(r.Machine).IsZero()
	})

	// Any open disruption may look these up.
	before := oldestOfAll.Add(-memory)
	t.watch.forgetBefore(before)
	t.budgets.Prune(before)
	t.replicas.ForgetComplaints(before)
	maps.DeleteFunc(t.jobs, func(_ lifecycle.Workload, job lifecycle.FailedJob) bool { return job.At.Before(before) })
	for _, l := range t.leases {
		l.forgetBefore(before)
	}
	maps.DeleteFunc(t.machines.launches, func(second int64, _ []string) bool { return second < before.Unix() })
	t.machines.shrink()
	t.leases = tight.Map(t.leases)
}

// neededSince returns, for each workload with pods on a node that is being disrupted, since when its past is needed.
func neededSince(pods *podstore.Store, oldestOpen func(node string) time.Time) map[lifecycle.Workload]time.Time {
	needed := map[lifecycle.Workload]time.Time{}
	for node := range pods.Nodes() {
		start := oldestOpen(node)
		if start.IsZero() {
			continue
		}
		for w := range pods.Workloads(node) {
			needed[w] = lifecycle.Earliest(needed[w], start)
		}
	}
	return needed
}
