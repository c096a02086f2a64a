package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

// WithoutDrain is the [Fact.Detail] of a reboot that evicts no pod first.
const WithoutDrain = "WithoutDrain"

// Wait is a stretch in which a disruptor waits for pods or volumes to leave the node.
type Wait struct {
	Start time.Time `json:"start,omitzero"`
	// End is zero while it goes on. Unless Finished, something else cut it short, or its end is not shown.
	End      time.Time `json:"end,omitzero"`
	Finished bool      `json:"finished,omitempty"`
	// HeldUntil is the latest time at which something is shown to have held it.
	HeldUntil time.Time `json:"heldUntil,omitzero"`
}

// Held is for how long the wait is shown to have lasted.
func (w Wait) Held() time.Duration {
	if w.Start.IsZero() || w.HeldUntil.Before(w.Start) {
		return 0
	}
	return w.HeldUntil.Sub(w.Start)
}

// Awaited returns the pods that the drain has to see leave.
func (d *Disruption) Awaited() []Pod {
	awaits := d.awaits()
	return slices.DeleteFunc(slices.Clone(d.Pods), func(p Pod) bool { return !awaits(&p) })
}

func (d *Disruption) awaits() func(*Pod) bool {
	byKarpenter, cut, spares := d.DrainedByKarpenter(), d.drainCut(), d.Spares()
	return func(p *Pod) bool {
		switch {
		case p.Rejected || p.Role == RoleStatic || !cut.IsZero() && p.Created.After(cut):
			return false
		case byKarpenter:
			// Without its state, any but a workload's pod may well tolerate the taint.
			return !p.Tolerates && (p.Role == RoleWorkload || !p.Seen.IsZero() || p.Role == "" && !p.Evicted.IsZero())
		}
		return p.Role == RoleWorkload && !spares(p)
	}
}

// drainCut is when waiting ended, whether or not the pods had left.
func (d *Disruption) drainCut() time.Time {
	if d.rebootsInPlace() {
		return Earliest(d.Facts.First(RebootCalled).At, d.End)
	}
	return Earliest(d.Terminated().At, d.End)
}

// rebootsInPlace reports whether Karpenter repairs the node by a reboot, and has not turned to replacing it.
func (d *Disruption) rebootsInPlace() bool {
	return d.Facts.Has(RebootRequested, RebootCalled) && d.Deleted().Kind == ""
}

func drainOf(d *Disruption) Wait {
	start := drainStart(d)
	if start.IsZero() {
		earlier := d.Facts.First(LeftDrained).At
		return Wait{End: earlier, Finished: !earlier.IsZero()}
	}
	w := Wait{Start: start, HeldUntil: d.Facts.lastUntil(Draining)}
	awaits, cut := d.awaits(), d.drainCut()
	emptied, empty := lastToLeave(d.Pods, awaits)
	switch reported := d.Facts.First(DrainFinished); {
	case reported.Kind != "":
		w.End, w.Finished = reported.At, true
		if !d.Coverage.Pods && !reported.Inferred {
			w.HeldUntil = reported.At
		}
	case d.Coverage.Pods && empty && (cut.IsZero() || !emptied.After(cut.Add(Tolerance))):
		w.End, w.Finished = Earliest(Latest(start, emptied), cut), true
	default:
		w.End = cut
		// Disruptors end the drain before they call the cloud, unless they find the node dead.
		outage, wentDown := d.OutageAt(d.Terminated().At)
		w.Finished = !d.Coverage.Pods && d.Terminated().Kind != "" && (!wentDown || d.Terminated().At.Before(outage.Start))
		if cut.IsZero() && !d.Coverage.Pods && slices.ContainsFunc(d.Facts.All(Draining), stillSaysSo) {
			w.HeldUntil = d.AsOf
		}
	}
	for i := range d.Pods {
		if awaits(&d.Pods[i]) {
			w.HeldUntil = Latest(w.HeldUntil, d.Pods[i].AliveUntil)
		}
	}
	if !w.End.IsZero() {
		w.End = Latest(w.End, start)
		w.HeldUntil = Earliest(Latest(w.HeldUntil, start), w.End)
	}
	return w
}

// Emptied is when the last pod that the drain awaited left by itself; zero if that is not shown. It can be
// well before the drain's reported end, since Karpenter stamps that anew when a write has to be repeated.
func (d *Disruption) Emptied() time.Time {
	last, empty := lastToLeave(d.Pods, d.awaits())
	if !empty || !d.Coverage.Pods || d.Drain.Start.IsZero() {
		return time.Time{}
	}
	return Latest(last, d.Drain.Start)
}

// doubtLeftDrained takes back an earlier episode's drain if workloads have come to the node since, as
// those do that tolerate its cordon.
func (d *Disruption) doubtLeftDrained() {
	if slices.ContainsFunc(d.Pods, d.wasNotDrained) {
		d.Facts = slices.DeleteFunc(d.Facts, func(f Fact) bool { return f.Kind == LeftDrained })
	}
}

// stillSaysSo picks a condition that said "waiting" when its object was last seen.
func stillSaysSo(f Fact) bool { return f.Source.Kind == FromState && !f.Until.IsZero() }

func drainStart(d *Disruption) time.Time {
	start, taint := d.Facts.First(Draining).At, d.Facts.First(Tainted, Chosen)
	switch {
	case d.rebootsInPlace():
		if requested := d.Facts.First(RebootRequested); d.Coverage.Pods && requested.Detail != WithoutDrain {
			return requested.At
		}
		return time.Time{}
	case d.DrainedByKarpenter():
		if d.Facts.Has(DrainFinished) {
			start = cmp.Or(start, d.Facts.First(NodeDeleted).At, d.Facts.First(ClaimDeleted).At, taint.At)
		}
		if start.IsZero() && d.Deleted().Kind == "" {
			return start // it only waits for a replacement; an eviction now is someone else's
		}
	case taint.Kind != "":
		return Earliest(start, taint.At)
	case start.IsZero() && !d.Facts.Has(Cordoned):
		return start
	}
	for i := range d.Pods {
		if at := d.Pods[i].drainedAt(); at.After(d.Start.Add(-Tolerance)) && (start.IsZero() || at.After(start.Add(-Tolerance))) {
			start = Earliest(start, at)
		}
	}
	return start
}

// lastToLeave returns when the last of the chosen pods left, if all did so by themselves.
func lastToLeave(pods []Pod, chosen func(*Pod) bool) (time.Time, bool) {
	var last time.Time
	for i := range pods {
		p := &pods[i]
		if !chosen(p) {
			continue
		}
		if p.Left().IsZero() || p.Collected || !p.Killed.At.IsZero() {
			return time.Time{}, false
		}
		last = Latest(last, p.Left())
	}
	return last, true
}
