package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

const (
	// usualLeaseDuration is a kubelet's default. It renews four times in that time.
	usualLeaseDuration = 40 * time.Second
	// missedRenewal is how long after its last renewal a kubelet that went silent had surely stopped.
	missedRenewal = 15 * time.Second
)

// Renewal is the latest renewal that a node's Lease shows.
type Renewal struct {
	// At is by the kubelet's clock.
	At time.Time
	// Written is when the API server stored it, if the Lease says so.
	Written time.Time
	// Fresh is true if it was seen as it happened, and not in a list.
	Fresh bool
	// Duration is the Lease's, if that is known.
	Duration time.Duration
}

// patience is how long renewals must stay out to prove silence. It allows for one that failed.
func (r *Renewal) patience() time.Duration {
	return max(cmp.Or(r.Duration, usualLeaseDuration)*5/8, missedRenewal)
}

// lease is what a node's Lease has shown.
type lease struct {
	seen, gone time.Time
	watched    bool
	patience   time.Duration
	// renewed has the stretches in which it was renewed without a break.
	renewed stretches
	// proven has the silences that an earlier process had proof of, each until the node turned Unknown.
	proven []stretch
}

func (t *Tracker) leaseOf(node string) *lease {
	if t.leases[node] == nil {
		t.leases[node] = &lease{patience: new(Renewal).patience()}
	}
	return t.leases[node]
}

func (t *Tracker) observeLease(o *Observation) {
	l, gone := t.leaseOf(o.About.Node), Facts(o.Facts).First(LeaseGone).At
	l.seen, l.gone, l.watched = Latest(l.seen, o.Seen), Latest(l.gone, gone), l.watched || o.Source.Watched
	r := o.Renewal
	if r == nil {
		return
	}
	at := r.At
	if o.Source.Watched {
		c := t.correctorFor(o.About.Node, o.Seen)
		at = c.capped(at.Add(-c.offset))
	}
	l.patience = r.patience()
	l.renewed.add(stretch{at, at}, missedRenewal)
	if r.Fresh && o.Source.Watched {
		t.heartbeats.hear(o.About.Node, o.Seen)
	}
}

// last is the latest renewal.
func (l *lease) last() time.Time {
	if len(l.renewed) == 0 {
		return time.Time{}
	}
	return l.renewed[len(l.renewed)-1].until
}

// heartbeats knows when the renewals of any node arrived. While those of all nodes stay out, it is the API
// server or our watch that is away.
type heartbeats struct {
	heard stretches
	// together has the stretches in which a break would not be one node's alone.
	together stretches
	lastNode string
	lastAt   time.Time
}

func (h *heartbeats) hear(node string, at time.Time) {
	h.heard.add(stretch{at, at}, missedRenewal)
	if node != h.lastNode && at.Sub(h.lastAt).Abs() <= missedRenewal {
		h.together.add(stretch{at, at.Add(missedRenewal)}, 0)
	}
	h.lastNode, h.lastAt = node, at
}

// relisted says that the watch broke after the last renewal before that time.
func (h *heartbeats) relisted(began time.Time) {
	if i := h.heard.after(began) - 1; i >= 0 {
		h.together.add(stretch{h.heard[i].until, h.heard[i].until}, 0)
	}
}

// outages returns the breaks within the window in which no renewal could arrive.
func (h *heartbeats) outages(window stretch, now time.Time) []stretch {
	return slices.DeleteFunc(h.heard.breaks(window, now), func(s stretch) bool {
		return h.together.around(s.from).from.IsZero()
	})
}

// silence looks for a break in the node's renewals that overlaps the window, and returns the renewal before it.
// Unknown, which may be zero, is when the node turned Unknown. The break is proven if renewals could
// have arrived for long enough in it.
func (t *Tracker) silence(l *lease, window stretch, unknown, now time.Time) (last time.Time, proven bool) {
	for _, s := range l.proven {
		if s.until.Equal(unknown) {
			return s.from, true
		}
	}
	breaks := l.renewed.breaks(window, now)
	if first := l.renewed[0].from; first.After(window.from) && t.isProof(l, stretch{t.watchBegan, first}, unknown) {
		return time.Time{}, true
	}
	for _, between := range breaks {
		if t.isProof(l, between, unknown) {
			return between.from, true
		}
	}
	return time.Time{}, false
}

// isProof reports whether renewals could arrive for as long as the Lease's patience in one part of the break.
func (t *Tracker) isProof(l *lease, between stretch, unknown time.Time) bool {
	if between.length() < l.patience || !between.until.After(t.watchBegan) {
		return false
	}
	// The API server took the write of Unknown, so it was back by then.
	untilUnknown := func(s stretch) stretch { return stretch{s.from, Earliest(s.until, unknown)} }
	deaf := []stretch{untilUnknown(stretch{between.from, t.watchBegan})}
	for _, outage := range t.heartbeats.outages(between, between.until) {
		deaf = append(deaf, untilUnknown(outage))
	}
	for _, g := range t.vigil.gaps {
		if g.of == ObjectLease && !g.from.IsZero() && g.overlaps(between) {
			deaf = append(deaf, g.stretch)
		}
	}
	slices.SortFunc(deaf, func(a, b stretch) int { return a.from.Compare(b.from) })
	listening := between.from
	for _, s := range deaf {
		if s.from.Sub(listening) >= l.patience {
			return true
		}
		listening = Latest(listening, s.until)
	}
	return between.until.Sub(listening) >= l.patience
}
