package tracker

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/derive"
	"github.com/nodeobit/nodeobit/lifecycle/internal/history"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
	"github.com/nodeobit/nodeobit/lifecycle/internal/replicas"
)

// Pin fixes the disruption's trace ID, whatever evidence follows.
func (t *Tracker) Pin(d *lifecycle.Disruption) {
	h := t.machines.ownHistory(d.Subject)
	if !slices.ContainsFunc(h.Pins, func(p history.Pin) bool { return p.TraceID == d.TraceID }) {
		h.Pins = append(h.Pins, pinOf(d))
	}
}

// pinOf picks a time within the disruption. A shutdown that was inferred from the pods can precede it.
func pinOf(d *lifecycle.Disruption) history.Pin {
	i := slices.IndexFunc(d.Facts, func(f lifecycle.Fact) bool {
		return !f.At.Before(d.Start) && f.Kind != lifecycle.Unobserved && (f.Kind != lifecycle.Shutdown || !f.Inferred)
	})
	if first := d.Facts.First(lifecycle.Shutdown); i >= 0 && first.Inferred && first.At.Equal(d.Start) {
		return history.Pin{At: d.Facts[i].At, TraceID: d.TraceID}
	}
	return history.Pin{At: d.Start, TraceID: d.TraceID}
}

// Restore takes over a disruption that another process stored: its trace ID, its actions and, if this
// process missed a part of it, its evidence. What the last lists lacked is then ended.
// It may be called again with a later state of the record.
func (t *Tracker) Restore(d *lifecycle.Disruption) {
	if len(t.watch.Lists) == 0 || t.watch.missed("", period.Of(d.Start.Add(-lifecycle.Tolerance), d.AsOf)) {
		t.restoreMachine(d)
		t.restoreLease(d)
		t.restorePods(d)
		for _, v := range d.Volumes {
			v.Node = d.Node
			if !v.Seen.IsZero() {
				t.volumes.observe(v)
			}
		}
		t.volumes.endMissing(d.Node, t.watch.Lists[lifecycle.ObjectVolume])
	}
	for _, job := range d.FailedJobs {
		t.observeFailedJob(job)
	}
	own := t.machines.ownHistory(d.Subject)
	for _, a := range d.Actions {
		same := func(known lifecycle.Action) bool {
			return known.Name == a.Name && known.Detail == a.Detail && known.At.Equal(a.At)
		}
		if !slices.ContainsFunc(own.Actions, same) {
			own.Actions = append(own.Actions, a)
		}
	}
	// The first pin of a disruption counts, and a stored ID beats one that only this process knows.
	own.Pins = slices.DeleteFunc(own.Pins, func(p history.Pin) bool { return p.TraceID == d.TraceID })
	own.Pins = slices.Insert(own.Pins, 0, pinOf(d))
	t.machines.markChanged(d.Machine(), AnyChange)
}

func (t *Tracker) restoreMachine(d *lifecycle.Disruption) {
	if d.Coverage.Claim {
		seen := t.watch.seenBy(lifecycle.ObjectClaim, d.AsOf)
		t.observeMachine(&lifecycle.Observation{Seen: seen, Source: lifecycle.WatchedState, StateOf: lifecycle.ObjectClaim, About: d.Subject})
	}
	own, claim := t.machines.ownHistory(d.Subject), t.machines.claims[d.Claim]
	own.LearnTraits(d.Traits)
	own.ClockOffset = cmp.Or(own.ClockOffset, time.Duration(d.ClockOffsetSeconds)*time.Second)
	if d.Coverage.Node {
		own.Seen, own.Watched = lifecycle.Latest(own.Seen, t.watch.seenBy(lifecycle.ObjectNode, d.AsOf)), true
	}
	for _, f := range d.Facts {
		h, of := own, lifecycle.ObjectNode
		if claim != nil && isOfClaim(&f) {
			h, of = claim, lifecycle.ObjectClaim
		}
		if !isOfLease(&f) && t.watch.wants(&f, of) {
			h.Restore(f)
		}
	}
	t.machines.endMissingNodes(d.Node, t.watch.Lists[lifecycle.ObjectNode])
	if claim != nil {
		t.machines.endIfMissing(claim, lifecycle.ClaimGone, t.watch.Lists[lifecycle.ObjectClaim])
	}
	if known := t.watch.Restored[d.TraceID]; known == nil || !d.AsOf.Before(known.WatchedUntil) {
		t.watch.Restored[d.TraceID] = &derive.Restored{Machine: d.Machine(), WatchedUntil: d.AsOf, Gaps: d.Facts.All(lifecycle.Unobserved)}
	}
}

func (t *Tracker) restoreLease(d *lifecycle.Disruption) {
	if !d.Coverage.Lease {
		return
	}
	o := lifecycle.Observation{Source: lifecycle.WatchedState, StateOf: lifecycle.ObjectLease, About: lifecycle.Subject{Node: d.Node}}
	o.Seen = t.watch.seenBy(lifecycle.ObjectLease, d.AsOf)
	for _, f := range d.Facts {
		if isOfLease(&f) && t.watch.wants(&f, lifecycle.ObjectLease) {
			o.Facts = append(o.Facts, f)
		}
	}
	if slices.ContainsFunc(d.Steps, func(s lifecycle.Step) bool { return s.Name == lifecycle.StepLeaseGC && !s.Open }) {
		o.Seen = lifecycle.Earliest(o.Seen, lifecycle.Facts(o.Facts).First(lifecycle.LeaseGone).At) // it must not be found missing again
	}
	t.observeMachine(&o)
	t.leases[d.Node].restore(d)
	t.endMissingLease(d.Node)
}

func (t *Tracker) restorePods(d *lifecycle.Disruption) {
	for _, p := range d.Pods {
		p.Node = d.Node
		if !p.Seen.IsZero() {
			p.Seen = t.watch.seenBy(lifecycle.ObjectPod, p.Seen)
		}
		t.pods.Add(&p)
		t.countPod(&p)
	}
	t.endMissingWorkloads(d.Node, d.AsOf)
	resumed := &replicas.Resumption{Impact: d.Impact, AsOf: d.AsOf}
	t.watch.Restored[d.TraceID].Impact = resumed
	list, listed := t.watch.Lists[lifecycle.ObjectPod]
	if !listed {
		return
	}
	if list.Until.After(d.AsOf) {
		resumed.Listed = list.Until
	}
	for _, p := range t.pods.EndMissing(d.Node, period.Of(list.From, lifecycle.Latest(list.Until, d.AsOf))) {
		t.replicas.Vanish(&p, p.Gone)
	}
}

func isOfLease(f *lifecycle.Fact) bool {
	return f.Kind == lifecycle.LeaseGone || f.Kind == lifecycle.LeaseOwnerless
}

func isOfClaim(f *lifecycle.Fact) bool {
	switch f.Kind {
	case lifecycle.ClaimCreated, lifecycle.Registered, lifecycle.Consolidatable, lifecycle.Drifted, lifecycle.Chosen,
		lifecycle.ClaimDeleted, lifecycle.Deadline, lifecycle.DrainFinished, lifecycle.VolumesAwaited, lifecycle.VolumesDetached,
		lifecycle.TerminateCalled, lifecycle.ClaimGone, lifecycle.RebootRequested, lifecycle.RebootCalled, lifecycle.RebootSucceeded:
		return true
	}
	return false
}
