package ledger

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

// Births returns those that are under way or have lately ended. They must not be changed.
func (l *Ledger) Births() []*rules.Birth {
	l.mutex.RLock()
	defer l.mutex.RUnlock()
	return slices.Collect(maps.Values(l.births))
}

// NoteBirthAction adds what was done about a birth.
func (l *Ledger) NoteBirthAction(b *lifecycle.Birth, action lifecycle.Action) {
	l.withTracker(func(t *tracker.Tracker) { t.NoteBirthAction(b, action) })
}

// Linked returns copies of the births, with links to the disruptions that are open or linger.
func (l *Ledger) Linked(births []*rules.Birth) []*rules.Birth {
	var disruptions []*lifecycle.Disruption
	for _, o := range l.Outlines() {
		disruptions = append(disruptions, &o.Disruption)
	}
	copies, inner := make([]*rules.Birth, len(births)), make([]*lifecycle.Birth, len(births))
	for i, b := range births {
		copies[i] = new(*b)
		inner[i] = &copies[i].Birth
	}
	tracker.LinkBirths(inner, disruptions)
	return copies
}

// updateBirths judges those that changed.
func (l *Ledger) updateBirths() {
	judged := l.judgeBirths((*tracker.Tracker).TakeChangedBirths)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	maps.Copy(l.births, judged)
}

// renewBirths judges them all, since time alone stalls or ends one.
func (l *Ledger) renewBirths() {
	if l.Current() != nil {
		return
	}
	judged := l.judgeBirths((*tracker.Tracker).Births)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.births = judged
}

// judgeBirths goes by the Node's UID, since a Node's trace ID changes when its NodeClaim is found.
func (l *Ledger) judgeBirths(derive func(*tracker.Tracker, time.Time) []lifecycle.Birth) map[string]*rules.Birth {
	var births []lifecycle.Birth
	l.withTracker(func(t *tracker.Tracker) { births = derive(t, time.Now().UTC()) })
	judged := make(map[string]*rules.Birth, len(births))
	for _, b := range births {
		judged[cmp.Or(b.NodeUID, b.ClaimUID)] = new(l.judge.Birth(b))
	}
	return judged
}
