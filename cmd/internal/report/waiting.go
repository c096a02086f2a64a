package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/rules/surge"
)

// waitingOn says what an open disruption waits on, and for how long it has.
func waitingOn(o *rules.Obituary) string {
	step, ok := o.Waiting()
	if !ok {
		return awaitedWorkloads(o)
	}
	what := "the step " + string(step.Name)
	var names []string
	switch step.Name {
	case lifecycle.StepTaint:
		what = "the drain to begin"
		if len(o.Replacements) > 0 {
			what, names = "its replacement", o.Replacements
		}
	case lifecycle.StepDrain:
		what = "the drain"
		if o.DrainWait != nil {
			for _, b := range o.DrainWait.Blockers {
				names = append(names, b.Pod.Namespace+"/"+b.Pod.Name+" ("+b.Brief()+")")
			}
		}
	case lifecycle.StepDetachVolumes:
		what = "volumes to detach"
		for _, v := range o.Volumes {
			if v.Gone.IsZero() {
				names = append(names, cmp.Or(v.PersistentVolume, v.Name))
			}
		}
	case lifecycle.StepTerminate:
		what = "the machine to terminate"
	case lifecycle.StepNotReady, lifecycle.StepUnknown:
		what = "the node to return or be removed"
		if isRenewing(o) {
			what = "the node to read as Ready"
		}
	case lifecycle.StepLeaseGC:
		what = "its Lease to be collected"
	}
	text := phrase.Span(step.End.Sub(step.Start)) + " for " + what
	if len(names) > 0 {
		text += ": " + phrase.SomeOf(names)
	}
	return joinSet("; ", text, timeLeft(o))
}

// timeLeft is how long a node that still runs pods has until a deadline or a spot notice ends it.
func timeLeft(o *rules.Obituary) string {
	if step, _ := o.Waiting(); step.Name != lifecycle.StepTaint && step.Name != lifecycle.StepDrain {
		return ""
	}
	departure := surge.DepartureOf(&o.Disruption)
	end, what := departure.Deadline, "the deadline"
	// The deletion of a spot node is only taken for a notice, to be safe.
	if reclaim := departure.Noticed.Add(departure.Notice); o.Cause == lifecycle.CauseSpotInterruption && !departure.Noticed.IsZero() &&
		lifecycle.Precedes(reclaim, end) {
		end, what = reclaim, "the end of the spot notice"
	}
	switch {
	case end.IsZero():
		return ""
	case end.After(o.AsOf):
		return phrase.Span(end.Sub(o.AsOf)) + " left until " + what
	}
	return what + " was " + phrase.Span(o.AsOf.Sub(end)) + " ago"
}

// waitingAsOf keeps a wait from reading as going on now, where that is not known.
func waitingAsOf(o *rules.Obituary, lastSeen time.Time) string {
	waiting := waitingOn(o)
	if waiting == "" {
		return ""
	}
	return joinSet("; ", waiting, lastSeenAt(lastSeen))
}

// awaitedWorkloads is what can keep a disruption open when every step has ended.
func awaitedWorkloads(o *rules.Obituary) string {
	var since time.Time
	var short []string
	for _, i := range o.Impact {
		if i.Followed() {
			since, short = lifecycle.Earliest(since, i.Start), append(short, shortfall(i))
		}
	}
	if o.Closed || len(short) == 0 {
		return ""
	}
	return phrase.Span(o.AsOf.Sub(since)) + " for workloads to be back: " + phrase.SomeOf(short)
}

// wayOut says how a blocked drain can end, until the finding of a stalled one does, or else what a pod that surge holds waits for.
// For a node that failed with no finding, it says where to look.
func wayOut(o *rules.Obituary) string {
	stalled := slices.ContainsFunc(o.Findings, func(f rules.Finding) bool { return f.Rule == rules.DrainStalled })
	switch {
	case isDownUnexpectedly(o) && len(o.Findings) == 0:
		return o.NextWhileOpen()
	case stalled || o.DrainWait == nil || len(o.DrainWait.Blockers) == 0:
		return ""
	case o.Blocker() != nil:
		return o.DrainWait.Ending + " " + o.Blocker().Next
	}
	if first := o.DrainWait.Blockers[0]; first.Reason == rules.HeldBySurge {
		return first.Pod.Namespace + "/" + first.Pod.Name + " " + first.Why + ". " + first.Next
	}
	return ""
}
