package derive

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// longestMonitorGrace is how long the control plane takes at most, by default, to call a silent node Unknown.
const longestMonitorGrace = time.Minute

// notableOffset is the offset of a kubelet's clock above which an obituary mentions it.
const notableOffset = 5 * time.Second

func addOutages(d *draft) {
	var outages []lifecycle.Outage
	down, isJoining := false, bornNotReady(d.Disruption)
	for _, f := range d.Facts {
		if f.Kind == lifecycle.Ready && down {
			outages[len(outages)-1].End, down = f.At, false
		}
		if !f.IsDown() || isJoining(f) {
			continue
		}
		if !down {
			outages, down = append(outages, lifecycle.Outage{Start: f.At}), true
		}
		o := &outages[len(outages)-1]
		switch {
		case f.Kind == lifecycle.Shutdown && o.Shutdown.IsZero():
			o.Shutdown = f.At
		case f.Kind == lifecycle.Unknown && o.Unknown.IsZero():
			o.Unknown, o.SilentBy = f.At, f.At
		}
	}
	d.Outages = outages
	if len(outages) > 0 {
		d.Start = lifecycle.Earliest(d.Start, outages[0].Start)
	}
}

// addEarlierOutages lets a rule see that the node flaps, though each time that it comes back ends a disruption.
func addEarlierOutages(d *draft) {
	const mostEarlier = 8
	if len(d.Outages) == 0 {
		return
	}
	facts := d.life.facts
	from := sort.Search(len(facts), func(i int) bool { return !facts[i].At.Before(d.Start.Add(-lifecycle.FlapWindow)) })
	until := sort.Search(len(facts), func(i int) bool { return !facts[i].At.Before(d.Start) })
	earlier := &draft{life: d.life, Disruption: &lifecycle.Disruption{Facts: facts[from:until], AsOf: d.AsOf, Coverage: d.Coverage}}
	addOutages(earlier)
	askLease(earlier)
	outages := slices.DeleteFunc(earlier.Outages, func(o lifecycle.Outage) bool { return o.End.IsZero() || o.WasFalse() })
	d.EarlierOutages = append(d.EarlierOutages, outages[max(len(outages)-mostEarlier, 0):]...)
}

// bornNotReady picks the NotReady that a node is born with.
func bornNotReady(d *lifecycle.Disruption) func(lifecycle.Fact) bool {
	ready := d.Facts.First(lifecycle.Ready, lifecycle.Initialized).At
	limit := d.Facts.First(lifecycle.Created, lifecycle.Registered).At.Add(joinTime)
	return func(f lifecycle.Fact) bool {
		return f.Kind == lifecycle.NotReady && f.At.Before(limit) && (ready.IsZero() || f.At.Before(ready))
	}
}

// askLease adds what the Lease says of the kubelet: when it went silent, and whether it did at all.
func askLease(d *draft) {
	in := d.life.in
	d.ClockOffsetSeconds = notable(d.life.node.ClockOffset)
	if len(in.Lease.Renewed) == 0 {
		return
	}
	d.LastHeard = in.Lease.Renewed[len(in.Lease.Renewed)-1].Until
	if in.Clock.Measured && d.Superseded.IsZero() {
		d.ClockOffsetSeconds = notable(in.Clock.Ahead)
	}
	watched, now := in.Lease.Watched && d.Coverage.Lease, d.life.watchedUntil(d.AsOf)
	for i := range d.Outages {
		o := &d.Outages[i]
		if o.Unknown.IsZero() {
			continue
		}
		last := d.LastHeard
		if watched && !o.Unknown.After(now) {
			var proven bool
			last, proven = silence(in, period.Of(o.Unknown.Add(-lifecycle.Tolerance), cmp.Or(o.End, now)), o.Unknown, now)
			o.SilenceUnproven = !proven
		}
		if !last.IsZero() {
			// The floor keeps a stale view of the Lease from inventing an early death.
			o.SilentBy = lifecycle.Earliest(o.Unknown, lifecycle.Latest(last, o.Unknown.Add(-longestMonitorGrace)).Add(period.MissedRenewal))
		}
	}
	isDown := len(d.Outages) > 0 && d.Outages[len(d.Outages)-1].End.IsZero()
	if !watched || isDown {
		return
	}
	// Only the break that lasts counts, and not one that a renewal has just ended.
	end := lifecycle.Earliest(d.End, now).Add(time.Millisecond)
	if last, proven := silence(in, period.Of(end, end), time.Time{}, end); proven && !last.IsZero() {
		d.SilentBy = last.Add(period.MissedRenewal)
	}
}

// notable is the offset as an obituary gives it.
func notable(offset time.Duration) float64 {
	if offset.Abs() <= notableOffset {
		return 0
	}
	return offset.Seconds()
}
