package derive

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// addActions gives each action to one disruption. Only drain-first acts before its disruption opens.
func addActions(d *draft) {
	l := d.life
	from := d.Start.Add(-lifecycle.Tolerance)
	if !d.Facts.Has(lifecycle.Registered) {
		lead := d.Start.Add(-period.ActionLead)
		if !d.previous.IsZero() {
			lead = lifecycle.Latest(lead, d.previous.Add(l.in.Options.Settle))
		}
		from = lifecycle.Earliest(from, lead)
	}
	from = lifecycle.Latest(from, l.node.Retired.Time())
	actions := slices.DeleteFunc(slices.Clone(l.actions), func(a lifecycle.Action) bool {
		isOfNext := !d.next.IsZero() && !a.At.Before(d.next.Add(-lifecycle.Tolerance))
		return a.At.Before(from) || isOfNext || d.OverBy(a.At.Add(-l.in.Options.Settle))
	})
	slices.SortFunc(actions, func(a, b lifecycle.Action) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Detail, b.Detail))
	})
	d.Actions = slices.Compact(actions)
}

func setPresentUntil(d *draft) {
	l := d.life
	var until time.Time
	nodeGone := d.Facts.First(lifecycle.NodeGone)
	dumpPrecedesEnd := !l.node.Seen.IsZero() && nodeGone.At.After(l.node.Seen)
	for i, h := range [...]*Evidence{l.node, l.claim} {
		gone := [...]lifecycle.Fact{nodeGone, d.Facts.First(lifecycle.ClaimGone)}[i]
		switch {
		case gone.Kind != "" && !gone.Inferred:
			until = lifecycle.Latest(until, gone.At)
		case gone.Kind == "" && h.Watched:
			until = lifecycle.Latest(until, l.watchedUntil(d.AsOf))
		case gone.Kind == "" && (!h.Seen.IsZero() && !h.Seen.Before(d.End) || isPastDraining(h) && !dumpPrecedesEnd):
			until = lifecycle.Latest(until, d.AsOf)
		default:
			until = lifecycle.Latest(until, h.Seen)
		}
	}
	d.PresentUntil = until
}

// isPastDraining picks a dump of a NodeClaim that only waits for its instance. A dump has no time of
// its own, and such a NodeClaim, if it is stuck, has no stamp as late as its Node's end.
func isPastDraining(h *Evidence) bool {
	return !h.Seen.IsZero() && h.Facts.First(lifecycle.DrainFinished, lifecycle.TerminateCalled).Source.Kind == lifecycle.FromState
}

func setClosed(d *draft) {
	d.Closed = isSettled(d) && !slices.ContainsFunc(d.Impact, func(i lifecycle.Impact) bool { return i.Followed() })
}

func isSettled(d *draft) bool {
	l := d.life
	last := d.End
	if d.Outcome == lifecycle.OutcomeTerminated {
		claimGone := d.Facts.First(lifecycle.ClaimGone).At
		if l.claim.Watched && claimGone.IsZero() {
			return false
		}
		last = lifecycle.Latest(last, claimGone)
	}
	return !last.IsZero() && !d.AsOf.Before(last.Add(l.in.Options.Settle))
}
