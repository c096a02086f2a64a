package derive

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// lateNotice is how long after a deletion a notice can still be its cause: Events trail the act.
const lateNotice = 10 * time.Second

// cloudTime is how long the cloud needs to remove an instance.
const cloudTime = 10 * time.Minute

func attribute(d *draft) { d.Attribution = attributionOf(d.Disruption, d.opener) }

func attributionOf(d *lifecycle.Disruption, opener lifecycle.Fact) lifecycle.Attribution {
	if failedFirst(d, opener) {
		return attributeFailure(d)
	}
	if stated, ok := statedCause(d); ok {
		a := lifecycle.Attribution{Cause: stated.Cause, Planned: stated.Cause.Planned(), Disruptor: stated.Actor, Reason: stated.Detail}
		a.CauseInferred = stated.Cause == lifecycle.CauseManual
		if a.Cause == lifecycle.CauseDrifted {
			a.Reason = cmp.Or(d.Facts.First(lifecycle.Drifted).Detail, a.Reason)
		}
		if stated.Kind == lifecycle.RebootRequested { // its own detail is no reason
			a.Reason = d.Facts.First(lifecycle.Warned).Detail
		}
		return a
	}
	if opener.Kind == lifecycle.Booted && !d.Facts.Has(lifecycle.LeftDrained) { // a crash looks the same as `reboot`
		return lifecycle.Attribution{Cause: lifecycle.CauseUnknown}
	}
	return inferCause(d)
}

func failedFirst(d *lifecycle.Disruption, opener lifecycle.Fact) bool {
	// A false Unknown opens a disruption, but is no failure that came before a disruptor.
	act := d.Facts.First(lifecycle.Tainted, lifecycle.Chosen, lifecycle.ClaimDeleted, lifecycle.NodeDeleted)
	if opener.IsDown() && len(d.Outages) > 0 && d.Outages[0].WasFalse() && act.Kind != "" {
		opener = act
	}
	if !opener.IsDown() || len(d.Outages) == 0 {
		outage, wentDown := d.FirstOutage()
		return wentDown && outage.Start.Before(opener.At.Add(-lifecycle.Tolerance)) && !warnedBefore(d, outage.Start)
	}
	return !warnedBefore(d, opener.At) && !d.Facts.Has(lifecycle.LeftDrained) && !mayBeDrainedUnseen(d)
}

// mayBeDrainedUnseen is true of a node that was cordoned and then shut down, if the evidence has too few pods to show a drain.
func mayBeDrainedUnseen(d *lifecycle.Disruption) bool {
	cordon, shutdown := d.Facts.First(lifecycle.Cordoned), d.Outages[0].Shutdown
	isDated := cordon.Kind != "" && (!cordon.Inferred || cordon.Source.Kind == lifecycle.FromEvent) // which trails it by seconds
	isRecent := isDated && cordon.At.Before(shutdown) && shutdown.Sub(cordon.At) <= emptyCordonTime
	return isRecent && !d.Coverage.Pods
}

func warnedBefore(d *lifecycle.Disruption, down time.Time) bool {
	return slices.ContainsFunc(d.Facts.All(lifecycle.Warned), func(f lifecycle.Fact) bool { return f.Cause.Planned() && f.At.Before(down) })
}

// attributeFailure ignores planned causes: whoever removes a dead node did not plan its death.
func attributeFailure(d *lifecycle.Disruption) lifecycle.Attribution {
	for _, f := range d.Facts {
		if f.Cause != "" && f.Cause != lifecycle.CauseUnknown && !f.Cause.Planned() {
			return lifecycle.Attribution{Cause: f.Cause, Disruptor: f.Actor, Reason: f.Detail, FailedFirst: true}
		}
	}
	if isPreempted(d) {
		return lifecycle.Attribution{Cause: lifecycle.CauseSpotInterruption, Planned: true, CauseInferred: true}
	}
	removed, outage := d.Facts.First(lifecycle.ClaimDeleted, lifecycle.NodeDeleted, lifecycle.NodeGone, lifecycle.ClaimGone), d.Outages[0]
	mayHaveComeFirst := removed.Inferred && removed.At.Sub(outage.Start) <= lifecycle.Tolerance
	if outage.End.IsZero() && removed.Kind != "" && !mayHaveComeFirst {
		return lifecycle.Attribution{Cause: lifecycle.CauseInstanceLost, CauseInferred: true, FailedFirst: true}
	}
	return lifecycle.Attribution{Cause: lifecycle.CauseUnknown, FailedFirst: true}
}

// statedCause returns the first fact that gives a cause for what then happened.
func statedCause(d *lifecycle.Disruption) (lifecycle.Fact, bool) {
	deleted := d.Deleted().At
	var stated []lifecycle.Fact
	for i := range d.Facts {
		f := &d.Facts[i]
		if f.Cause != "" && !f.Off && (f.Kind == lifecycle.Chosen || deleted.IsZero() || !f.At.After(deleted.Add(lateNotice))) {
			stated = append(stated, *f)
		}
	}
	var last lifecycle.Cause
	for i := range d.Pods {
		if cause := d.Pods[i].EvictedFor; cause != "" && cause != last { // saying it again changes nothing
			stated, last = append(stated, lifecycle.Fact{Cause: cause, Actor: lifecycle.Karpenter}), cause
		}
	}
	if len(stated) == 0 {
		return lifecycle.Fact{}, false
	}
	first := stated[0]
	for _, f := range stated[1:] {
		switch {
		case first.Cause == lifecycle.CauseCloudMaintenance && f.Cause == lifecycle.CauseRepair: // one Event stands for both
			first = f
		case first.Cause == lifecycle.CauseRepair && f.Cause == lifecycle.CauseSpotInterruption: // Azure's preemption arrives as a repair
			first = f
		case first.Cause == lifecycle.CauseSpotInterruption && f.Cause == lifecycle.CauseRepair:
		case first.Kind == lifecycle.Flagged && f.Kind != lifecycle.Flagged && f.Cause != lifecycle.CauseManual: // an act beats a standing marker
			first = f
		case first.Cause == lifecycle.CauseManual && (f.Kind != lifecycle.Flagged || f.At.Sub(first.At) <= lifecycle.Tolerance):
			first = f // "manual" only says that no cause was known
		}
	}
	return first, true
}

func inferCause(d *lifecycle.Disruption) lifecycle.Attribution {
	interrupted, instanceDown := d.Facts.First(lifecycle.Interrupted), d.Facts.First(lifecycle.InstanceDown)
	switch {
	case timedOut(d):
		return lifecycle.Attribution{Cause: lifecycle.CauseRegistrationTimeout, CauseInferred: true, Disruptor: lifecycle.Karpenter}
	case interrupted.Kind != "" && instanceDown.Kind != "" && instanceDown.At.Sub(interrupted.At) <= lifecycle.Tolerance:
		return lifecycle.Attribution{Cause: lifecycle.CauseInstanceLost, Disruptor: lifecycle.Karpenter}
	case interrupted.Kind != "": // the notice itself was lost
		return lifecycle.Attribution{Cause: lifecycle.CauseUnknown, Planned: seenReady(d, interrupted.At), Disruptor: lifecycle.Karpenter}
	}
	taint := d.Facts.First(lifecycle.Tainted, lifecycle.Chosen)
	chosen := slices.ContainsFunc(d.Facts, func(f lifecycle.Fact) bool {
		return f.Kind == lifecycle.Chosen || f.Kind == lifecycle.Tainted && f.Stamp != ""
	})
	if chosen {
		a := lifecycle.Attribution{Cause: causeOfMarks(d), Disruptor: taint.Actor, Planned: seenReady(d, taint.At)}
		if a.Cause != lifecycle.CauseUnknown {
			a.Planned, a.CauseInferred, a.Reason = true, true, d.Facts.First(lifecycle.Drifted).Detail
		}
		return a
	}
	// Only a NodeClaim's own state rules out what Karpenter does without a word, such as expiry.
	karpenterRuledOut := d.Coverage.Claim && !mayBeChosenUnseen(d, taint) || !d.DrainedByKarpenter()
	cordon := d.Facts.First(lifecycle.Cordoned)
	// Without the Node's state, a kubelet that stops pods under a cordon is the sign that it was up.
	seenUp := seenReady(d, d.Start) || cordon.Kind != "" && !d.Coverage.Node && len(d.Pods) > 0
	if karpenterRuledOut && (seenUp || d.Facts.Has(lifecycle.LeftDrained)) {
		actor := cmp.Or(cordon.Actor, d.Deleted().Actor)
		if actor == "" && mayBeReclaimed(d) {
			return lifecycle.Attribution{Cause: lifecycle.CauseUnknown, Planned: true}
		}
		return lifecycle.Attribution{Cause: lifecycle.CauseManual, Planned: true, CauseInferred: true, Disruptor: actor}
	}
	return lifecycle.Attribution{Cause: lifecycle.CauseUnknown, Planned: taint.Kind != "" && seenReady(d, taint.At), Disruptor: taint.Actor}
}

// mayBeChosenUnseen is true of a node that was first seen while being deleted, if it is marked or only dumped. Karpenter before 1.2
// leaves no sign of its choice then, and can have dropped its mark; the condition Drained shows a later one.
func mayBeChosenUnseen(d *lifecycle.Disruption, taint lifecycle.Fact) bool {
	marked := markOf(d, lifecycle.Drifted).Kind != "" || markOf(d, lifecycle.Consolidatable).Kind != ""
	saysDrained := slices.ContainsFunc(d.Facts, func(f lifecycle.Fact) bool {
		return f.Kind == lifecycle.Draining && stillSaysSo(f) || f.Kind == lifecycle.DrainFinished && f.Source.Kind == lifecycle.FromState
	})
	return (marked || !d.Coverage.Watched) && (taint.Inferred || !d.Coverage.Node) && !saysDrained && !nodeDeletedFirst(d)
}

// mayBeReclaimed is true if it all began with the deletion of a spot NodeClaim. Karpenter does just that for a spot notice,
// and says why only in an Event and in its log.
func mayBeReclaimed(d *lifecycle.Disruption) bool {
	deleted, cordon := d.Facts.First(lifecycle.ClaimDeleted), d.Facts.First(lifecycle.Cordoned)
	cordonedFirst := cordon.Kind != "" && cordon.At.Before(deleted.At)
	return d.CapacityType == "spot" && deleted.Kind != "" && !cordonedFirst && !nodeDeletedFirst(d)
}

func nodeDeletedFirst(d *lifecycle.Disruption) bool {
	node := d.Facts.First(lifecycle.NodeDeleted)
	return node.Kind != "" && d.Facts.First(lifecycle.ClaimDeleted).At.After(node.At)
}

// causeOfMarks deduces what Karpenter before 1.2 says only in an Event: it takes marked nodes alone.
func causeOfMarks(d *lifecycle.Disruption) lifecycle.Cause {
	drifted, consolidatable := markOf(d, lifecycle.Drifted).Kind != "", markOf(d, lifecycle.Consolidatable).Kind != ""
	switch {
	case drifted == consolidatable:
		return lifecycle.CauseUnknown
	case drifted:
		return lifecycle.CauseDrifted
	case slices.ContainsFunc(d.Pods, func(p lifecycle.Pod) bool { return p.Role == lifecycle.RoleWorkload }):
		return lifecycle.CauseUnderutilized
	case d.Coverage.Pods:
		return lifecycle.CauseEmpty
	}
	return lifecycle.CauseUnknown
}

// markOf returns the mark of that kind that the node had when the disruption opened.
func markOf(d *lifecycle.Disruption, kind lifecycle.FactKind) lifecycle.Fact {
	return cmp.Or(
		d.Facts.LevelAt(d.Start, kind),
		d.Facts.LevelAt(d.Start.Add(-lifecycle.Tolerance), kind),
		d.Facts.LevelAt(lifecycle.LastMomentOf(d.Start), kind))
}

// seenReady needs the Node's own state: that no Event said otherwise proves nothing.
func seenReady(d *lifecycle.Disruption, at time.Time) bool {
	state := d.Facts.LevelAt(at, lifecycle.Ready, lifecycle.NotReady, lifecycle.Unknown, lifecycle.Shutdown)
	return d.Coverage.Node && !vanishedSince(d, at) && state.Kind == lifecycle.Ready
}

// timedOut recognizes a registration timeout in a log at info level, which does not state it.
func timedOut(d *lifecycle.Disruption) bool {
	created := d.Facts.First(lifecycle.ClaimCreated).At
	overdue := d.Start.Sub(created) - lifecycle.RegistrationTimeout
	neverJoined := d.Node == "" && !d.Facts.Has(lifecycle.Registered, lifecycle.Initialized)
	return neverJoined && !d.Coverage.Claim && !created.IsZero() && overdue >= 0 && overdue <= cloudTime
}
