package tracker

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/clock"
	"github.com/nodeobit/nodeobit/lifecycle/internal/derive"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// leases has each node's Lease.
type leases map[string]*lease

type lease struct {
	derive.Lease
	seen, gone time.Time
	// owned is when it last had an owner, if its node's history lacks that.
	owned period.Millis
}

func ownedAt(at time.Time) lifecycle.Fact {
	return lifecycle.Fact{Kind: lifecycle.LeaseOwnerless, Off: true, At: at, Source: lifecycle.WatchedState}
}

func (l *lease) isGone() bool { return !l.gone.Before(l.seen) }

func (all leases) observe(o *lifecycle.Observation, corrector clock.Corrector) {
	l := all[o.About.Node]
	if l == nil {
		l = &lease{Lease: derive.Lease{Known: true, Patience: new(lifecycle.Renewal).Patience()}}
		all[o.About.Node] = l
	}
	l.seen = lifecycle.Latest(l.seen, o.Seen)
	l.gone = lifecycle.Latest(l.gone, lifecycle.Facts(o.Facts).First(lifecycle.LeaseGone).At)
	l.Watched = l.Watched || o.Source.Watched
	if o.Renewal == nil {
		return
	}
	at := o.Renewal.At
	if o.Source.Watched {
		at = corrector.Renewal(at)
	}
	l.Patience = o.Renewal.Patience()
	l.Renewed.Add(period.Of(at, at), period.MissedRenewal)
}

// restore adds what an earlier process had heard, and the silences that it had proof of.
func (l *lease) restore(d *lifecycle.Disruption) {
	if !d.LastHeard.IsZero() {
		l.Renewed.Add(period.Of(d.LastHeard, d.LastHeard), period.MissedRenewal)
	}
	for _, o := range d.Outages {
		silence := period.Of(o.SilentBy.Add(-period.MissedRenewal), o.Unknown)
		if !o.Unknown.IsZero() && !o.SilenceUnproven && !slices.Contains(l.Proven, silence) {
			l.Proven = append(l.Proven, silence)
		}
	}
}

func (l *lease) forgetBefore(at time.Time) {
	l.Renewed.ForgetBefore(at)
	l.Proven = slices.DeleteFunc(l.Proven, func(silence period.Period) bool { return silence.Until.Before(at) })
}
