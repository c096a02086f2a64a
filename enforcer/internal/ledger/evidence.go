package ledger

import (
	"slices"
	"time"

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
		case l.inbox <- new(o):
			l.wakeUp()
			return
		default:
			l.evidence.Lock()
		}
	}
	l.lend(func(t *tracker.Tracker) { t.Observe(o) })
}

// Unobserved notes a time in which changes of that kind were missed.
func (l *Ledger) Unobserved(kind lifecycle.Object, from, until time.Time) {
	l.withTracker(func(t *tracker.Tracker) { t.Unobserved(kind, from, until) })
}

// Restore takes over a disruption that another process stored.
func (l *Ledger) Restore(d *lifecycle.Disruption) {
	l.withTracker(func(t *tracker.Tracker) { t.Restore(d) })
}

// Retire keeps what is left of a closed disruption from being read as a new one.
func (l *Ledger) Retire(d *lifecycle.Disruption) {
	l.withTracker(func(t *tracker.Tracker) { t.Retire(d) })
}

// PodsOn returns the pods that are or were on the node.
func (l *Ledger) PodsOn(node string) (pods []lifecycle.Pod) {
	l.withTracker(func(t *tracker.Tracker) { pods = t.PodsOn(node) })
	return pods
}

// HasAttachments reports whether a VolumeAttachment names the node.
func (l *Ledger) HasAttachments(node string) (attached bool) {
	l.withTracker(func(t *tracker.Tracker) { attached = t.HasAttachments(node) })
	return attached
}

// InProgress reports whether the machine has a disruption with no outcome, even if that is not judged yet.
func (l *Ledger) InProgress(m lifecycle.Machine) bool {
	var disruptions []lifecycle.Disruption
	l.withTracker(func(t *tracker.Tracker) { disruptions = t.Of(m, time.Now()) })
	return slices.ContainsFunc(disruptions, func(d lifecycle.Disruption) bool { return d.Outcome == lifecycle.OutcomeInProgress })
}

// withTracker lends the tracker, which has all that was observed before the call, to a quick function.
func (l *Ledger) withTracker(use func(*tracker.Tracker)) {
	l.evidence.Lock()
	l.lend(use)
}

// lend takes over the evidence's lock.
func (l *Ledger) lend(use func(*tracker.Tracker)) {
	defer l.evidence.Unlock()
	for range len(l.inbox) {
		l.store.Observe(*<-l.inbox)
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
