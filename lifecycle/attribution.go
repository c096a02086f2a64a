package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

// lateNotice is how long after a deletion a notice can still be its cause: Events trail the act.
const lateNotice = 10 * time.Second

// Attribution says why a node was disrupted.
type Attribution struct {
	Cause   Cause `json:"cause"`
	Planned bool  `json:"planned"`
	// CauseInferred is true if no disruptor stated the cause.
	CauseInferred bool `json:"causeInferred,omitempty"`
	// Reason is the finer reason, such as what drifted.
	Reason string `json:"reason,omitempty"`
	// Disruptor is the program or user that did it.
	Disruptor string `json:"disruptor,omitempty"`
	// FailedFirst is true if the node was down before anything set out to remove it.
	FailedFirst bool `json:"failedFirst,omitempty"`
}

func attribute(d *Disruption, opener Fact) Attribution {
	if failedFirst(d, opener) {
		return attributeFailure(d)
	}
	if stated, ok := statedCause(d); ok {
		a := Attribution{Cause: stated.Cause, Planned: stated.Cause.Planned(), Disruptor: stated.Actor, Reason: stated.Detail}
		a.CauseInferred = stated.Cause == CauseManual
		if a.Cause == CauseDrifted {
			a.Reason = cmp.Or(d.Facts.First(Drifted).Detail, a.Reason)
		}
		if stated.Kind == RebootRequested { // its own detail is no reason
			a.Reason = d.Facts.First(Warned).Detail
		}
		return a
	}
	return inferCause(d)
}

func failedFirst(d *Disruption, opener Fact) bool {
	// A false Unknown opens a disruption, but is no failure that came before a disruptor.
	act := d.Facts.First(Tainted, Chosen, ClaimDeleted, NodeDeleted)
	if opener.isDown() && len(d.Outages) > 0 && d.Outages[0].WasFalse() && act.Kind != "" {
		opener = act
	}
	if !opener.isDown() || len(d.Outages) == 0 {
		outage, wentDown := d.FirstOutage()
		return wentDown && outage.Start.Before(opener.At.Add(-Tolerance)) && !warnedBefore(d, outage.Start)
	}
	return !warnedBefore(d, opener.At) && !d.Facts.Has(LeftDrained)
}

func warnedBefore(d *Disruption, down time.Time) bool {
	return slices.ContainsFunc(d.Facts.All(Warned), func(f Fact) bool { return f.Cause.Planned() && f.At.Before(down) })
}

// attributeFailure ignores planned causes: whoever removes a dead node did not plan its death.
func attributeFailure(d *Disruption) Attribution {
	for _, f := range d.Facts {
		if f.Cause != "" && f.Cause != CauseUnknown && !f.Cause.Planned() {
			return Attribution{Cause: f.Cause, Disruptor: f.Actor, Reason: f.Detail, FailedFirst: true}
		}
	}
	if d.isPreempted() {
		return Attribution{Cause: CauseSpotInterruption, Planned: true, CauseInferred: true}
	}
	removed, outage := d.Facts.First(ClaimDeleted, NodeDeleted, NodeGone, ClaimGone), d.Outages[0]
	mayHaveComeFirst := removed.Inferred && removed.At.Sub(outage.Start) <= Tolerance
	if outage.End.IsZero() && removed.Kind != "" && !mayHaveComeFirst {
		return Attribution{Cause: CauseInstanceLost, CauseInferred: true, FailedFirst: true}
	}
	return Attribution{Cause: CauseUnknown, FailedFirst: true}
}

// statedCause returns the first fact that gives a cause for what then happened.
func statedCause(d *Disruption) (Fact, bool) {
	deleted := d.Deleted().At
	stated := slices.DeleteFunc(slices.Clone(d.Facts), func(f Fact) bool {
		return f.Cause == "" || f.Off || f.Kind != Chosen && !deleted.IsZero() && f.At.After(deleted.Add(lateNotice))
	})
	for _, p := range d.Pods {
		if p.EvictedFor != "" {
			stated = append(stated, Fact{Cause: p.EvictedFor, Actor: Karpenter})
		}
	}
	if len(stated) == 0 {
		return Fact{}, false
	}
	first := stated[0]
	for _, f := range stated[1:] {
		switch {
		case first.Cause == CauseCloudMaintenance && f.Cause == CauseRepair: // one Event stands for both
			first = f
		case first.Cause == CauseRepair && f.Cause == CauseSpotInterruption: // Azure's preemption arrives as a repair
			first = f
		case first.Cause == CauseSpotInterruption && f.Cause == CauseRepair:
		case first.Kind == Flagged && f.Kind != Flagged && f.Cause != CauseManual: // an act beats a standing marker
			first = f
		case first.Cause == CauseManual && f.Kind != Flagged, first.Cause == CauseManual && !f.At.After(first.At.Add(Tolerance)):
			first = f // "manual" only says that no cause was known
		}
	}
	return first, true
}

func inferCause(d *Disruption) Attribution {
	switch interrupted := d.Facts.First(Interrupted); {
	case d.timedOut():
		return Attribution{Cause: CauseRegistrationTimeout, CauseInferred: true, Disruptor: Karpenter}
	case interrupted.Kind != "" && d.Facts.Has(InstanceDown) && d.Facts.First(InstanceDown).At.Sub(interrupted.At) <= Tolerance:
		return Attribution{Cause: CauseInstanceLost, Disruptor: Karpenter}
	case interrupted.Kind != "": // the notice itself was lost
		return Attribution{Cause: CauseUnknown, Planned: d.seenReady(interrupted.At), Disruptor: Karpenter}
	}
	taint := d.Facts.First(Tainted, Chosen)
	chosen := slices.ContainsFunc(d.Facts, func(f Fact) bool { return f.Kind == Chosen || f.Kind == Tainted && f.Stamp != "" })
	if chosen {
		a := Attribution{Cause: causeOfMarks(d), Disruptor: taint.Actor, Planned: d.seenReady(taint.At)}
		if a.Cause != CauseUnknown {
			a.Planned, a.CauseInferred, a.Reason = true, true, d.Facts.First(Drifted).Detail
		}
		return a
	}
	// Only a NodeClaim's own state rules out what Karpenter does without a word, such as expiry.
	karpenterRuledOut := d.Coverage.Claim && !d.mayBeChosenUnseen(taint) || !d.DrainedByKarpenter()
	cordon := d.Facts.First(Cordoned)
	// Without the Node's state, a kubelet that stops pods under a cordon is the sign that it was up.
	seenUp := d.seenReady(d.Start) || cordon.Kind != "" && !d.Coverage.Node && len(d.Pods) > 0
	if karpenterRuledOut && (seenUp || d.Facts.Has(LeftDrained)) {
		return Attribution{Cause: CauseManual, Planned: true, CauseInferred: true, Disruptor: cmp.Or(cordon.Actor, d.Deleted().Actor)}
	}
	return Attribution{Cause: CauseUnknown, Planned: taint.Kind != "" && d.seenReady(taint.At), Disruptor: taint.Actor}
}

// mayBeChosenUnseen is true of a marked node that was first seen while being deleted. Karpenter before 1.2
// leaves no sign of its choice then; the condition Drained shows a later one.
func (d *Disruption) mayBeChosenUnseen(taint Fact) bool {
	marked := d.mark(Drifted).Kind != "" || d.mark(Consolidatable).Kind != ""
	saysDrained := slices.ContainsFunc(d.Facts, func(f Fact) bool {
		return f.Kind == Draining && stillSaysSo(f) || f.Kind == DrainFinished && f.Source.Kind == FromState
	})
	nodeFirst := d.Facts.First(ClaimDeleted).At.After(d.Facts.First(NodeDeleted).At) && d.Facts.Has(NodeDeleted)
	return marked && (taint.Inferred || !d.Coverage.Node) && !saysDrained && !nodeFirst
}

// causeOfMarks deduces what Karpenter before 1.2 says only in an Event: it takes marked nodes alone.
func causeOfMarks(d *Disruption) Cause {
	drifted, consolidatable := d.mark(Drifted).Kind != "", d.mark(Consolidatable).Kind != ""
	switch {
	case drifted == consolidatable:
		return CauseUnknown
	case drifted:
		return CauseDrifted
	case slices.ContainsFunc(d.Pods, func(p Pod) bool { return p.Role == RoleWorkload }):
		return CauseUnderutilized
	case d.Coverage.Pods:
		return CauseEmpty
	}
	return CauseUnknown
}

// mark returns the mark of that kind that the node had when the disruption opened.
func (d *Disruption) mark(kind FactKind) Fact {
	return cmp.Or(d.Facts.holding(d.Start, kind), d.Facts.holding(d.Start.Add(-Tolerance), kind))
}

// seenReady needs the Node's own state: that no Event said otherwise proves nothing.
func (d *Disruption) seenReady(at time.Time) bool {
	return d.Coverage.Node && !d.vanishedSince(at) && d.Facts.holding(at, Ready, NotReady, Unknown, Shutdown).Kind == Ready
}
