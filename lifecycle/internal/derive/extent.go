package derive

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// extent is how far the evidence about one life reaches.
type extent struct {
	// end is that of the last file that tells of it. Nothing is known to last beyond that.
	end time.Time
	// recorded is the time for which recordings show it.
	recorded period.Period
}

// extentOf returns the zero extent if no file tells of the life.
func extentOf(l *life) extent {
	var e extent
	for _, m := range slices.Concat(l.in.Mentions, l.claim.Mentions) {
		tooEarly := !l.isFirst && !m.During.Until.IsZero() && m.During.Until.Before(l.begin)
		tooLate := !l.superseded.IsZero() && m.During.From.After(l.superseded)
		if !tooEarly && !tooLate {
			e.end, e.recorded = lifecycle.Latest(e.end, m.End), e.recorded.With(m.Recorded)
		}
	}
	return e
}

// watchedUntil is when a watch last showed the life, as of that time.
func (l *life) watchedUntil(now time.Time) time.Time {
	if until := l.extent.recorded.Until; !until.IsZero() && now.Sub(until) > period.LongestLag {
		return until
	}
	return now
}

// isWatched reports whether a watch ran for any of that time, if the evidence has one.
func (l *life) isWatched(during period.Period) bool {
	return l.extent.end.IsZero() || l.extent.recorded.Overlaps(during)
}

// setCoverage leaves out a recording that did not run at the time.
func setCoverage(d *draft) {
	l := d.life
	isWatched := l.isWatched(period.Of(d.Start, cmp.Or(d.End, d.AsOf)))
	shows := func(h *Evidence) bool { return !h.Seen.IsZero() && (isWatched || !h.Watched) }
	d.Coverage = lifecycle.Coverage{
		Node:    shows(l.node),
		Claim:   shows(l.claim),
		Watched: isWatched && (l.node.Watched || l.claim.Watched),
		Pods:    isWatched && l.in.Watch.HasPods,
		Lease:   l.in.Lease.Known && (isWatched || !l.in.Lease.Watched),
	}
}
