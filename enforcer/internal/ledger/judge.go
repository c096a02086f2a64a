package ledger

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
)

// pinAfter lets the Node's and the NodeClaim's watches both deliver a disruption's opening, so that
// its trace ID does not depend on which came first.
const pinAfter = 2 * time.Second

func (l *Ledger) rejudge(m lifecycle.Machine, now time.Time) {
	delete(l.putOff, m)
	var disruptions []lifecycle.Disruption
	l.withTracker(func(t *tracker.Tracker) { disruptions = t.Of(m, now) })
	before := l.Kept(m)
	if len(before) == 0 && len(disruptions) == 0 {
		return
	}
	var verdicts []Verdict
	for n := range disruptions {
		d := &disruptions[n]
		v := Verdict{Obituary: new(l.judge.Disruption(*d)), opened: now, awakeSince: now}
		if i := slices.IndexFunc(before, func(old Verdict) bool { return old.TraceID == d.TraceID }); i >= 0 {
			v.opened = before[i].opened
			if before[i].IsOutline && !before[i].takesTurns {
				v.awakeSince = before[i].awakeSince
			}
		}
		if v.Pinned = now.Sub(v.opened) >= pinAfter || cannotWait(d); v.Pinned {
			l.withTracker(func(t *tracker.Tracker) { t.Pin(d) })
		}
		if len(verdicts) > 0 || !l.retire(v) { // in order, since retiring one drops all that came before
			verdicts = append(verdicts, v)
		}
	}
	l.publish(m, verdicts)
}

// cannotWait picks the disruptions that a restart would lose, and those that came from complete lists.
func cannotWait(d *lifecycle.Disruption) bool {
	return d.Outcome == lifecycle.OutcomeTerminated || d.HasGap()
}

func (l *Ledger) retire(v Verdict) bool {
	l.mutex.RLock()
	due := l.released[v.TraceID] && v.Closed && !v.Symptoms.Expected
	l.mutex.RUnlock()
	if due {
		l.Retire(&v.Disruption)
	}
	return due
}

func (l *Ledger) publish(m lifecycle.Machine, verdicts []Verdict) {
	forgotten := slices.DeleteFunc(slices.Clone(l.Kept(m)), func(old Verdict) bool {
		return slices.ContainsFunc(verdicts, func(v Verdict) bool { return v.TraceID == old.TraceID })
	})
	for _, old := range forgotten {
		if old.Pinned {
			l.Remember(old.Obituary)
		}
	}
	l.mutex.Lock()
	for _, old := range forgotten {
		delete(l.released, old.TraceID)
	}
	if l.verdicts[m] = verdicts; len(verdicts) == 0 {
		delete(l.verdicts, m)
	}
	l.mutex.Unlock() // first, since those who are woken read at once
	l.Wake(m)
}
