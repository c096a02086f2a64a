package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

// Restore takes over a disruption that another process stored: its trace ID, its actions and, if this
// process missed a part of it, its evidence. What the last lists lacked is then ended, as by a [Census].
// It may be called again with a later state of the record.
func (t *Tracker) Restore(d *Disruption) {
	if len(t.vigil.lists) == 0 || t.vigil.missed("", d.Start.Add(-Tolerance), d.AsOf) {
		t.restoreMachine(d)
		t.restoreLease(d)
		t.restorePods(d)
		for _, v := range d.Volumes {
			if v.Node = d.Node; !v.Seen.IsZero() {
				t.observeVolume(v)
			}
		}
		t.endMissingVolumes(d.Node)
	}
	own := t.ownHistory(d)
	for _, a := range d.Actions {
		same := func(known Action) bool {
			return known.Name == a.Name && known.Detail == a.Detail && known.At.Equal(a.At)
		}
		if !slices.ContainsFunc(own.actions, same) {
			own.actions = append(own.actions, a)
		}
	}
	// The first pin of an episode counts, and a stored ID beats one that only this process knows.
	own.pins = slices.DeleteFunc(own.pins, func(p pin) bool { return p.traceID == d.TraceID })
	own.pins = slices.Insert(own.pins, 0, pin{d.pinTime(), d.TraceID})
	t.changed[d.Machine()] = struct{}{}
}

// pinTime is a time within the episode. A shutdown that was inferred from the pods can precede it.
func (d *Disruption) pinTime() time.Time {
	i := slices.IndexFunc(d.Facts, func(f Fact) bool {
		return !f.At.Before(d.Start) && f.Kind != Unobserved && (f.Kind != Shutdown || !f.Inferred)
	})
	if first := d.Facts.First(Shutdown); i >= 0 && first.Inferred && first.At.Equal(d.Start) {
		return d.Facts[i].At
	}
	return d.Start
}

// seenBy is the time that stored state counts as seen at: before the last list, so that the list decides.
func (t *Tracker) seenBy(of Object, stored time.Time) time.Time {
	if list, ok := t.vigil.lists[of]; ok && !stored.Before(list.from) {
		return list.from.Add(-time.Millisecond)
	}
	return stored
}

// wanted leaves out the samples of a level that this process took itself. Two observers' clocks would
// shuffle them into changes that never happened.
func (t *Tracker) wanted(f *Fact, of Object) bool {
	_, listed := t.vigil.lists[of]
	return f.Kind != Unobserved && (f.level() == "" || !listed || t.vigil.missed(of, f.At, f.At))
}

func (t *Tracker) restoreMachine(d *Disruption) {
	if d.Coverage.Claim {
		t.observeMachine(&Observation{Seen: t.seenBy(ObjectClaim, d.AsOf), Source: watchedState, StateOf: ObjectClaim, About: d.Subject})
	}
	own, claim := t.ownHistory(d), t.claims[d.Claim]
	own.traits.merge(d.Traits)
	own.clockOffset = cmp.Or(own.clockOffset, time.Duration(d.ClockOffsetSeconds)*time.Second)
	if d.Coverage.Node {
		own.seen, own.watched = Latest(own.seen, t.seenBy(ObjectNode, d.AsOf)), true
	}
	for _, f := range d.Facts {
		h, of := own, ObjectNode
		if claim != nil && f.isOfClaim() {
			h, of = claim, ObjectClaim
		}
		if !f.isOfLease() && t.wanted(&f, of) {
			h.restore(f)
		}
	}
	t.endMissingNodes(d.Node)
	if claim != nil {
		t.endIfMissing(claim, ClaimGone, t.vigil.lists[ObjectClaim])
	}
	if known := t.vigil.accounts[d.TraceID]; !d.AsOf.Before(known.until) {
		t.vigil.accounts[d.TraceID] = account{d.Machine(), d.AsOf, d.Facts.All(Unobserved)}
	}
}

// restore adds a stored fact. An end that was seen replaces one that a list only bounded.
func (h *history) restore(f Fact) {
	if f.Kind == NodeGone || f.Kind == ClaimGone {
		if known := h.first(f.Kind); known.Kind != "" && known.Source.Kind == FromState && (!known.Inferred || !f.At.Before(known.At)) {
			return
		}
		h.moments.drop(func(known Fact) bool { return known.Kind == f.Kind && known.Inferred })
	}
	s := store(f)
	if !f.Since.IsZero() { // its writer has dated it already
		s.offset = f.Since.Sub(f.At)
	}
	h.addStored(s)
}

func (t *Tracker) restoreLease(d *Disruption) {
	if !d.Coverage.Lease {
		return
	}
	o := Observation{Seen: t.seenBy(ObjectLease, d.AsOf), Source: watchedState, StateOf: ObjectLease, About: Subject{Node: d.Node}}
	for _, f := range d.Facts {
		if f.isOfLease() && t.wanted(&f, ObjectLease) {
			o.Facts = append(o.Facts, f)
		}
	}
	if i := slices.IndexFunc(d.Steps, func(s Step) bool { return s.Name == StepLeaseGC && !s.Open }); i >= 0 {
		o.Seen = Earliest(o.Seen, Facts(o.Facts).First(LeaseGone).At) // it must not be found missing again
	}
	t.observeMachine(&o)
	l := t.leases[d.Node]
	if !d.LastHeard.IsZero() {
		l.renewed.add(stretch{d.LastHeard, d.LastHeard}, missedRenewal)
	}
	for _, outage := range d.Outages {
		l.restoreSilence(outage)
	}
	t.endMissingLease(d.Node)
}

func (l *lease) restoreSilence(o Outage) {
	silence := stretch{o.SilentBy.Add(-missedRenewal), o.Unknown}
	if !o.Unknown.IsZero() && !o.SilenceUnproven && !slices.Contains(l.proven, silence) {
		l.proven = append(l.proven, silence)
	}
}

func (t *Tracker) restorePods(d *Disruption) {
	list, listed := t.vigil.lists[ObjectPod]
	for _, p := range d.Pods {
		if p.Node = d.Node; !p.Seen.IsZero() {
			p.Seen = t.seenBy(ObjectPod, p.Seen)
		}
		t.observePod(p, p.Source)
	}
	t.resumed[d.TraceID] = &resumption{impact: d.Impact, asOf: d.AsOf}
	if !listed {
		return
	}
	if list.until.After(d.AsOf) {
		t.resumed[d.TraceID].listed = list.until
	}
	onNode := podStore{byNode: map[string][]storedPod{d.Node: t.pods.byNode[d.Node]}}
	onNode.census(list.from, Latest(list.until, d.AsOf), func(p *Pod) { t.replicas.add(p, vanished, p.Gone) })
}

func (f *Fact) isOfLease() bool { return f.Kind == LeaseGone || f.Kind == LeaseOwnerless }

func (f *Fact) isOfClaim() bool {
	switch f.Kind {
	case ClaimCreated, Registered, Consolidatable, Drifted, Chosen, ClaimDeleted, Deadline,
		DrainFinished, VolumesAwaited, VolumesDetached, TerminateCalled, ClaimGone, RebootRequested, RebootCalled, RebootSucceeded:
		return true
	}
	return false
}
