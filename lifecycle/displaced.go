package lifecycle

import (
	"slices"
	"time"
)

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
		stopped := !harmful.IsZero() && p.Stopped().After(harmful.Add(-Tolerance)) && !d.overBy(p.Stopped())
		taken := p.Role == RoleWorkload && (stopped || p.Collected || !p.Killed.At.IsZero()) ||
			p.Role == "" && stopped && !p.Evicted.IsZero() // no drain evicts the other kinds
		if taken && !p.Rejected {
			displaced = append(displaced, p)
		}
	}
	return displaced
}

// overBy reports whether the node had been left in peace before that time.
func (d *Disruption) overBy(at time.Time) bool {
	return d.Outcome != OutcomeTerminated && !d.End.IsZero() && at.After(d.End)
}

// tookReadiness reports whether it was the disruption that ended the pod's readiness at that time,
// and not a probe, a rollout or a scale-down.
func (d *Disruption) tookReadiness(p *Pod, at time.Time) bool {
	if d.overBy(at) {
		return false
	}
	taken := Earliest(p.drainedAt(), p.Killed.At, d.Facts.lastUntil(Deadline), d.Facts.First(TerminateCalled, RebootCalled, NodeGone).At)
	if !p.ForcedBy.IsZero() {
		taken = Earliest(taken, p.Deleted.At)
	}
	return !taken.IsZero() && !at.Before(taken.Add(-Tolerance)) || slices.ContainsFunc(d.Outages, func(o Outage) bool {
		return !at.Before(o.Start.Add(-Tolerance)) && (o.End.IsZero() || !at.After(o.End))
	})
}
