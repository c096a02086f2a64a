package derive

import (
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
	"github.com/nodeobit/nodeobit/lifecycle/internal/replicas"
)

// addImpact lists the workloads that lost a ready pod to the disruption, in name order.
func addImpact(d *draft) {
	if !d.Coverage.Pods {
		return
	}
	touched := map[lifecycle.Workload][]*lifecycle.Pod{}
	for i := range d.Pods {
		if p := &d.Pods[i]; p.IsReplica() && p.Fate != (lifecycle.Fate{}) {
			touched[p.Workload()] = append(touched[p.Workload()], p)
		}
	}
	in := d.life.in
	q := replicas.Question{
		Took:   tookReadiness(d.Disruption),
		During: period.Of(d.Start.Add(-lifecycle.Tolerance), d.life.watchedUntil(d.AsOf)),
		Follow: in.Options.Follow,
	}
	if restored := in.Watch.Restored[d.TraceID]; restored != nil {
		q.Resumed = restored.Impact
	}
	for _, w := range slices.SortedFunc(maps.Keys(touched), lifecycle.Workload.Compare) {
		q.Workload, q.Pods = w, touched[w]
		if impact, lost := in.Cluster.ImpactOf(q); lost {
			impact.Inferred = unobserved(d.Disruption, impact.Start, impact.End)
			d.Impact = append(d.Impact, impact)
		}
	}
}

// tookReadiness returns a test of whether it was the disruption that ended a pod's readiness at some time,
// and not a probe, a rollout or a scale-down.
func tookReadiness(d *lifecycle.Disruption) func(*lifecycle.Pod, time.Time) bool {
	end := d.Facts.First(lifecycle.TerminateCalled, lifecycle.RebootCalled, lifecycle.NodeGone).At
	allTaken := lifecycle.Earliest(d.Facts.LastUntil(lifecycle.Deadline), end)
	return func(p *lifecycle.Pod, at time.Time) bool {
		if d.OverBy(at) {
			return false
		}
		taken := lifecycle.Earliest(p.DrainedAt(), p.Killed.At, allTaken)
		if !p.ForcedBy.IsZero() {
			taken = lifecycle.Earliest(taken, p.Deleted.At)
		}
		if !taken.IsZero() && !at.Before(taken.Add(-lifecycle.Tolerance)) {
			return true
		}
		next := sort.Search(len(d.Outages), func(i int) bool { return d.Outages[i].End.IsZero() || !at.After(d.Outages[i].End) })
		return next < len(d.Outages) && !at.Before(d.Outages[next].Start.Add(-lifecycle.Tolerance))
	}
}
