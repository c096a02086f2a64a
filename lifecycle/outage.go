package lifecycle

import (
	"cmp"
	"time"
)

// longestMonitorGrace is how long the control plane takes at most, by default, to call a silent node Unknown.
const longestMonitorGrace = time.Minute

// Outage is a stretch in which the node was not Ready.
type Outage struct {
	// Start is the first sign of it: a shutdown, NotReady or Unknown.
	Start time.Time `json:"start"`
	// End is when the node was Ready again.
	End      time.Time `json:"end,omitzero"`
	Shutdown time.Time `json:"shutdown,omitzero"`
	Unknown  time.Time `json:"unknown,omitzero"`
	// SilentBy is when the kubelet had surely stopped, which its Lease shows well before Unknown does.
	SilentBy time.Time `json:"silentBy,omitzero"`
	// SilenceUnproven is true if the Lease does not bear Unknown out: its renewals kept arriving, or none could.
	SilenceUnproven bool `json:"silenceUnproven,omitempty"`
}

// DownBy is when the node was surely down.
func (o Outage) DownBy() time.Time { return Earliest(o.Start, o.SilentBy) }

// WasFalse reports whether the node was only called Unknown for a while, and was never shown to be silent.
func (o Outage) WasFalse() bool {
	return o.SilenceUnproven && o.Start.Equal(o.Unknown) && !o.End.IsZero()
}

// OutageAt returns the first outage that was not over by that time, which may be zero. It leaves out the false ones.
func (d *Disruption) OutageAt(at time.Time) (Outage, bool) {
	for _, o := range d.Outages {
		if !o.WasFalse() && (o.End.IsZero() || o.End.After(at)) {
			return o, true
		}
	}
	return Outage{}, false
}

// FirstOutage returns the first that was not false.
func (d *Disruption) FirstOutage() (Outage, bool) { return d.OutageAt(time.Time{}) }

func outagesOf(d *Disruption) []Outage {
	var outages []Outage
	down, isJoining := false, d.joining()
	for _, f := range d.Facts {
		if f.Kind == Ready && down {
			outages[len(outages)-1].End, down = f.At, false
		}
		if !f.isDown() || isJoining(f) {
			continue
		}
		if !down {
			outages, down = append(outages, Outage{Start: f.At}), true
		}
		o := &outages[len(outages)-1]
		switch {
		case f.Kind == Shutdown && o.Shutdown.IsZero():
			o.Shutdown = f.At
		case f.Kind == Unknown && o.Unknown.IsZero():
			o.Unknown, o.SilentBy = f.At, f.At
		}
	}
	return outages
}

// joining picks the NotReady that a node is born with.
func (d *Disruption) joining() func(Fact) bool {
	ready, limit := d.Facts.First(Ready, Initialized), d.Facts.First(Created, Registered).At.Add(joinTime)
	return func(f Fact) bool {
		return f.Kind == NotReady && f.At.Before(limit) && (ready.Kind == "" || f.At.Before(ready.At))
	}
}

// askLease adds what the Lease says of the kubelet: when it went silent, and whether it did at all.
func (l *life) askLease(d *Disruption) {
	d.ClockOffsetSeconds = notable(l.node.clockOffset)
	heard := l.tracker.leases[l.Node]
	if heard == nil || len(heard.renewed) == 0 {
		return
	}
	d.LastHeard = heard.last()
	if clock := l.tracker.clocks[l.Node]; clock != nil && clock.measured() && l.superseded.IsZero() {
		d.ClockOffsetSeconds = notable(clock.offset)
	}
	watched, now := heard.watched && d.Coverage.Lease, l.watchedUntil(d.AsOf)
	for i := range d.Outages {
		o := &d.Outages[i]
		if o.Unknown.IsZero() {
			continue
		}
		last := d.LastHeard
		if watched && !o.Unknown.After(now) {
			var proven bool
			last, proven = l.tracker.silence(heard, stretch{o.Unknown.Add(-Tolerance), cmp.Or(o.End, now)}, o.Unknown, now)
			o.SilenceUnproven = !proven
		}
		if !last.IsZero() {
			// The floor keeps a stale view of the Lease from inventing an early death.
			o.SilentBy = Earliest(o.Unknown, Latest(last, o.Unknown.Add(-longestMonitorGrace)).Add(missedRenewal))
		}
	}
	if end := Earliest(d.End, now); watched && !d.isDown() {
		if last, proven := l.tracker.silence(heard, stretch{end, end}, time.Time{}, end); proven && !last.IsZero() {
			d.SilentBy = last.Add(missedRenewal)
		}
	}
}

func (d *Disruption) isDown() bool {
	return len(d.Outages) > 0 && d.Outages[len(d.Outages)-1].End.IsZero()
}
