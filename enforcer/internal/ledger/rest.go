package ledger

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

// Most verdicts of a mass rotation are of nodes that are gone, and wait only to close and then to linger. They rest: only their
// outlines are kept between judgements. One is judged again to close, and on new evidence about its machine. While it awaits
// something it is also judged in its turn, and else for a reminder.

const (
	// restAfter is for how long the controllers are still woken each second, as the record's next write is due by then.
	restAfter = 2 * tick
	// redateEvery keeps a verdict far younger than the age at which it stops suppressing.
	redateEvery = 10 * time.Second
)

// restsUntil is when the verdict closes or stops suppressing. It is zero for one that must stay whole.
func (l *Ledger) restsUntil(v Verdict) time.Time {
	isOver := v.Pinned && v.Outcome == lifecycle.OutcomeTerminated && len(v.Findings) == 0 && len(v.Harms) == 0 &&
		!slices.ContainsFunc(v.Actions, func(a lifecycle.Action) bool { return a.Result == lifecycle.ActionFailed }) // it is tried again
	var until time.Time
	if isOver && v.Symptoms.Expected {
		until = v.Symptoms.Until
	}
	if isOver && !v.Closed {
		until = lifecycle.Earliest(until, lifecycle.Latest(v.End, v.Facts.First(lifecycle.ClaimGone).At).Add(l.settle))
	}
	return until
}

// Remind is for a controller that has left something for later. It is woken for the machine again, soon after that time at the latest.
func (l *Ledger) Remind(m lifecycle.Machine, at time.Time) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.verdicts[m]) > 0 {
		l.reminders[m] = lifecycle.Earliest(l.reminders[m], at)
	}
}

func (l *Ledger) isReminded(m lifecycle.Machine, now time.Time) bool {
	l.mutex.RLock()
	defer l.mutex.RUnlock()
	return lifecycle.Precedes(l.reminders[m], now)
}

// awaitsMore picks the verdicts that can change with no evidence about their machine: a step can stall, and a workload come back.
func awaitsMore(o *rules.Obituary) bool {
	return slices.ContainsFunc(o.Steps, func(s lifecycle.Step) bool { return s.Open }) ||
		slices.ContainsFunc(o.Impact, func(i lifecycle.Impact) bool { return i.Followed() })
}

// hasLostJobPods picks the outlines that a Job's failure can change. That evidence names no machine.
func hasLostJobPods(outline Verdict) bool {
	return slices.ContainsFunc(outline.GonePods, func(p rules.NamedPod) bool { return p.Kind == "Job" }) ||
		slices.ContainsFunc(outline.Pods, func(p lifecycle.Pod) bool { return p.OwnerKind == "Job" })
}

func (l *Ledger) rest(m lifecycle.Machine, v Verdict, turn time.Duration) {
	now := time.Now().UTC()
	if !v.IsOutline {
		v.takesTurns = awaitsMore(v.Obituary)
	}
	isOld := now.Sub(v.AsOf) >= redateEvery && !v.takesTurns
	hasItsTurn := v.takesTurns && isDue(v, turn)
	isAskedFor := v.IsOutline && isOld && !v.Closed && (l.isReminded(m, now) || hasLostJobPods(v))
	switch {
	case hasItsTurn, isAskedFor:
		l.rejudge(m, now)
		return
	case v.takesTurns && now.Sub(v.AsOf) < tick/2: // the controllers may not have had it yet
		return
	case !v.takesTurns && now.Sub(v.awakeSince) < restAfter:
		l.Wake(m)
		return
	case !v.IsOutline:
		v.Obituary = v.Outline()
	case isOld:
		v.Obituary = new(*v.Obituary)
		v.AsOf = now
	default:
		return
	}
	l.mutex.Lock()
	l.verdicts[m] = []Verdict{v}
	l.mutex.Unlock()
	l.Rests(v.TraceID)
}

// whole derives an outline anew, for a controller that is late or a leader that stops.
func (l *Ledger) whole(outline Verdict) []Verdict {
	var disruptions []lifecycle.Disruption
	l.withTracker(func(t *tracker.Tracker) { disruptions = t.Of(outline.Machine(), outline.AsOf) })
	for i := range disruptions {
		if disruptions[i].TraceID == outline.TraceID {
			outline.Obituary = new(l.judge.Disruption(disruptions[i]))
			return []Verdict{outline}
		}
	}
	return nil
}
