package derive

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// silence looks for a break in the node's renewals that overlaps the window, and returns the renewal before it.
// Unknown, which may be zero, is when the node turned Unknown. The break is proven if renewals could
// have arrived for long enough in it.
func silence(in *Input, window period.Period, unknown, now time.Time) (last time.Time, proven bool) {
	for _, s := range in.Lease.Proven {
		if s.Until.Equal(unknown) {
			return s.From, true
		}
	}
	breaks := in.Lease.Renewed.Breaks(window, now)
	if first := in.Lease.Renewed[0].From; first.After(window.From) && isProof(in, period.Of(in.Watch.Began, first), unknown) {
		return time.Time{}, true
	}
	for _, between := range breaks {
		if isProof(in, between, unknown) {
			return between.From, true
		}
	}
	return time.Time{}, false
}

// isProof reports whether renewals could arrive for as long as the Lease's patience in one part of the break.
func isProof(in *Input, between period.Period, unknown time.Time) bool {
	if between.Length() < in.Lease.Patience || !between.Until.After(in.Watch.Began) {
		return false
	}
	// The API server took the write of Unknown, so it was back by then.
	untilUnknown := func(s period.Period) period.Period { return period.Of(s.From, lifecycle.Earliest(s.Until, unknown)) }
	deaf := []period.Period{untilUnknown(period.Of(between.From, in.Watch.Began))}
	for _, outage := range deafTimes(in.Watch, between, between.Until) {
		deaf = append(deaf, untilUnknown(outage))
	}
	for _, g := range in.Watch.Gaps {
		if g.Of == lifecycle.ObjectLease && !g.From.IsZero() && g.Overlaps(between) {
			deaf = append(deaf, g.Period)
		}
	}
	slices.SortFunc(deaf, func(a, b period.Period) int { return a.From.Compare(b.From) })
	listening := between.From
	for _, s := range deaf {
		if s.From.Sub(listening) >= in.Lease.Patience {
			return true
		}
		listening = lifecycle.Latest(listening, s.Until)
	}
	return between.Until.Sub(listening) >= in.Lease.Patience
}

// deafTimes returns the breaks within the window in which no renewal could arrive.
func deafTimes(w *Watch, window period.Period, now time.Time) []period.Period {
	return slices.DeleteFunc(w.Heard.Breaks(window, now), func(s period.Period) bool {
		return w.Together.Around(s.From).From.IsZero()
	})
}
