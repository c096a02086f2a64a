package lifecycle

import (
	"time"
)

// Wait is a time in which a disruptor waits for pods or volumes to leave the node.
type Wait struct {
	Start time.Time `json:"start,omitzero"`
	// End is zero while it goes on. Unless Finished, something else cut it short, or its end is not shown.
	End      time.Time `json:"end,omitzero"`
	Finished bool      `json:"finished,omitempty"`
	// BlockedUntil is the latest time at which something is shown to have blocked it.
	BlockedUntil time.Time `json:"heldUntil,omitzero"`
}

// Blocked is for how long the wait is shown to have lasted.
func (w Wait) Blocked() time.Duration {
	if w.Start.IsZero() || w.BlockedUntil.Before(w.Start) {
		return 0
	}
	return w.BlockedUntil.Sub(w.Start)
}

// Awaited returns the pods that the drain has to see leave.
func (d *Disruption) Awaited() (pods []*Pod) {
	awaits := d.Awaits()
	for i := range d.Pods {
		if awaits(&d.Pods[i]) {
			pods = append(pods, &d.Pods[i])
		}
	}
	return pods
}

// Awaits returns a test for the pods that the drain has to see leave.
func (d *Disruption) Awaits() func(*Pod) bool {
	byKarpenter, cut, spares := d.DrainedByKarpenter(), d.DrainCut(), d.Spares()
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

// Spares returns a test for the workload pods that the drain leaves because they are meant to go down with
// the node. A pod that merely tolerates Karpenter's taint is not one: its owner seldom means that.
func (d *Disruption) Spares() func(*Pod) bool {
	byKarpenter := d.DrainedByKarpenter()
	byAutoscaler := d.Facts.First(Tainted, Chosen).Actor == ClusterAutoscaler
	return func(p *Pod) bool {
		switch {
		case byKarpenter:
			return false
		case byAutoscaler:
			return p.Expendable
		}
		return p.Exempt && p.DrainedAt().IsZero()
	}
}

// DrainCut is when waiting ended, whether or not the pods had left.
func (d *Disruption) DrainCut() time.Time {
	if d.RebootsInPlace() {
		return Earliest(d.Facts.First(RebootCalled).At, d.End)
	}
	return Earliest(d.Terminated().At, d.End)
}

// RebootsInPlace reports whether Karpenter repairs the node by a reboot, and has not turned to replacing it.
func (d *Disruption) RebootsInPlace() bool {
	return d.Facts.First(RebootRequested, RebootCalled).Actor == Karpenter && d.Deleted().Kind == ""
}

// Emptied is when the last pod that the drain awaited left by itself; zero if that is not shown. It can be
// well before the drain's reported end, since Karpenter stamps that anew when a write has to be repeated.
func (d *Disruption) Emptied() time.Time {
	last, empty := LastToLeave(d.Pods, d.Awaits())
	if !empty || !d.Coverage.Pods || d.Drain.Start.IsZero() {
		return time.Time{}
	}
	return Latest(last, d.Drain.Start)
}

// LastToLeave returns when the last of the chosen pods left, if all did so by themselves.
func LastToLeave(pods []Pod, chosen func(*Pod) bool) (time.Time, bool) {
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

// Displaced returns the pods that the disruption is shown to have put off the node, other than DaemonSets'
// and static ones. One that was deleted while the node was merely tainted went for a reason of its own.
func (d *Disruption) Displaced() []*Pod {
	harmful := Earliest(d.Drain.Start, d.Deleted().At, d.Facts.First(RebootRequested).At)
	if len(d.Outages) > 0 {
		harmful = Earliest(harmful, d.Outages[0].Start)
	}
	var displaced []*Pod
	for i := range d.Pods {
		p := &d.Pods[i]
		stopped := !harmful.IsZero() && p.Stopped().After(harmful.Add(-Tolerance)) && !d.OverBy(p.Stopped())
		taken := p.Role == RoleWorkload && (stopped || p.Collected || !p.Killed.At.IsZero()) ||
			p.Role == "" && stopped && !p.Evicted.IsZero() // no drain evicts the other kinds
		if taken && !p.Rejected {
			displaced = append(displaced, p)
		}
	}
	return displaced
}
