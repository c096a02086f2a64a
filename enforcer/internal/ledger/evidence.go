package ledger

import (
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
)

// inboxSize is about a second of the largest cluster's rotation.
const inboxSize = 2048

// Observe adds evidence. It waits for the tracker only if the inbox is full: a watch that took turns with
// the judging would get one change through for each judgement.
func (l *Ledger) Observe(o lifecycle.Observation) {
	if !l.evidence.TryLock() {
		select {
		case l.inbox <- o:
			l.wakeUp()
			return
		default:
			l.evidence.Lock()
		}
	}
	l.lend(func(t *tracker.Tracker) { t.Observe(o) })
}

// With lends the tracker, which has all that was observed before the call, to a quick function.
func (l *Ledger) With(use func(*tracker.Tracker)) {
	l.evidence.Lock()
	l.lend(use)
}

// lend takes over the evidence's lock.
func (l *Ledger) lend(use func(*tracker.Tracker)) {
	defer l.evidence.Unlock()
	for range len(l.inbox) {
		l.store.Observe(<-l.inbox)
	}
	if use(l.store); l.store.HasChanged() {
		l.wakeUp()
	}
}

func (l *Ledger) wakeUp() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}
