package ledger

import (
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
)

// This file says when a machine is judged. In a mass rotation, what suppresses an alert or starts an action comes first.

const (
	// With more open than renewalsPerTick they take turns, but each has one within longestTurn.
	renewalsPerTick = 50
	longestTurn     = 5 * tick
	// Those that have their outcome wait only to close, and get one turn in endedTurns.
	endedTurns = 3
	// While they take turns, a change that can wait does so for putOffFor, and shares a judgement with those that follow.
	putOffFor = 500 * time.Millisecond
	// In an overload it waits longer.
	putOffInOverload = 3 * time.Second
	// longestPostponed is when work is done although the overload lasts, since what waits takes memory and a kill would lose it.
	longestPostponed = 2 * time.Minute
)

// Postpones reports whether work that neither suppresses an alert nor protects a workload must wait, if it has waited since then.
func (l *Ledger) Postpones(since time.Time) bool {
	return l.IsOverloaded() && time.Since(since) < longestPostponed
}

// turn is how long a verdict that nothing has changed stands. It is zero unless many are open.
func (l *Ledger) turn() time.Duration {
	return min(time.Duration(l.count()/renewalsPerTick)*tick, longestTurn-tick)
}

// count is how many machines have verdicts.
func (l *Ledger) count() int {
	l.mutex.RLock()
	defer l.mutex.RUnlock()
	return len(l.verdicts)
}

// update judges the machines that changed, and reports whether it could.
func (l *Ledger) update() bool {
	if l.Current() != nil {
		return false
	}
	var changed map[lifecycle.Machine]tracker.Change
	l.withTracker(func(t *tracker.Tracker) { changed = t.TakeChanged() })
	isBusy := l.turn() > 0
	for m, change := range changed {
		switch verdicts := l.Kept(m); {
		case len(verdicts) == 0 && change == tracker.PodRuns:
		case len(verdicts) > 0 && change != tracker.AnyChange && isBusy && canWait(verdicts[len(verdicts)-1]):
			l.putOff[m] = lifecycle.Earliest(l.putOff[m], time.Now())
		default:
			l.rejudge(m, time.Now().UTC())
		}
	}
	l.updateBirths()
	wait := putOffFor
	if l.IsOverloaded() {
		wait = putOffInOverload
	}
	for m, since := range l.putOff {
		if time.Since(since) >= wait {
			l.rejudge(m, time.Now().UTC())
		}
	}
	return true
}

// canWait is false from the terminate call to the Node's end, when the last pod's leaving releases the node.
func canWait(latest Verdict) bool {
	return !latest.End.IsZero() || !latest.Facts.Has(lifecycle.TerminateCalled)
}

// renew judges the machines of that phase whose turn it is. A change does not wait for it to finish.
func (l *Ledger) renew(phase uint64) {
	turn := l.turn()
	if phase == 0 {
		l.renewBirths()
	}
	if phase == 0 && turn > 0 {
		l.withTracker((*tracker.Tracker).DropUnusedCounts)
	}
	machines := l.machines(func(m lifecycle.Machine) bool { return xxhash.Sum64String(m.Node+m.Claim)%phases == phase })
	var updated time.Time
	for _, m := range machines {
		if time.Since(updated) > batch {
			if !l.update() {
				return
			}
			updated = time.Now()
		}
		l.renewOne(m, turn)
	}
}

func (l *Ledger) renewOne(m lifecycle.Machine, turn time.Duration) {
	verdicts := l.Kept(m)
	if len(verdicts) == 0 {
		return
	}
	latest, awaitsRelease := verdicts[len(verdicts)-1], l.awaitRelease(verdicts)
	switch {
	case awaitsRelease && !latest.Symptoms.Expected:
		l.publish(m, verdicts)
	case turn > 0 && l.Rests != nil && len(verdicts) == 1 && !awaitsRelease && time.Now().Before(l.restsUntil(latest)):
		l.rest(m, latest, turn)
	case latest.IsOutline || isDue(latest, turn):
		l.rejudge(m, time.Now().UTC())
	case awaitsRelease:
		l.publish(m, verdicts)
	}
}

func isDue(latest Verdict, turn time.Duration) bool {
	if !latest.End.IsZero() {
		turn *= endedTurns
	}
	if !latest.Pinned {
		return turn == 0 || time.Since(latest.opened) >= pinAfter
	}
	return time.Since(latest.AsOf) >= turn
}

// awaitRelease picks the verdicts that need only to be stored. After a mass outage there are thousands.
func (l *Ledger) awaitRelease(verdicts []Verdict) bool {
	l.mutex.RLock()
	defer l.mutex.RUnlock()
	return !slices.ContainsFunc(verdicts, func(v Verdict) bool { return !v.Closed || !v.Pinned || l.released[v.TraceID] })
}
