package derive

import (
	"cmp"
	"maps"
	"slices"
	"sort"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
	"github.com/nodeobit/nodeobit/lifecycle/internal/replicas"
)

// usualWorkloads is about as many as a node has.
const usualWorkloads = 32

// addImpact lists the workloads that lost a ready pod to the disruption, in name order.
func addImpact(d *draft) {
	if !d.Coverage.Pods {
		return
	}
	touched := make([]*lifecycle.Pod, 0, len(d.Pods))
	for i := range d.Pods {
		if p := &d.Pods[i]; p.IsReplica() && p.Fate != (lifecycle.Fate{}) {
			touched = append(touched, p)
		}
	}
	in := d.life.in
	q := replicas.Question{
		Took:        tookReadiness(d.Disruption),
		IsDisrupted: in.Cluster.WasDisrupted,
		During:      period.Of(d.Start.Add(-lifecycle.Tolerance), d.life.watchedUntil(d.AsOf)),
		Follow:      in.Options.Follow,
	}
	if restored := in.Watch.Restored[d.TraceID]; restored != nil {
		q.Resumed = restored.Impact
	}
	slices.SortStableFunc(touched, func(a, b *lifecycle.Pod) int { return a.Workload().Compare(b.Workload()) })
	for len(touched) > 0 {
		n := 1
		for q.Workload = touched[0].Workload(); n < len(touched) && touched[n].Workload() == q.Workload; {
			n++
		}
		q.Pods, touched = touched[:n], touched[n:]
		if impact, lost := in.Cluster.ImpactOf(q); lost {
			impact.Inferred = unobserved(d.Disruption, impact.Start, impact.End)
			dateSilentStarts(d.Disruption, impact.Outages)
			if d.Impact == nil {
				d.Impact = make([]lifecycle.Impact, 0, 1+min(len(touched), usualWorkloads))
			}
			d.Impact = append(d.Impact, impact)
		}
	}
}

// dateSilentStarts gives a range for the outages that began on a silent node: as it turned Unknown or, for pods that were
// evicted from it, as their grace periods ran out. They had stopped serving at some time since its kubelet was last heard.
func dateSilentStarts(d *lifecycle.Disruption, outages []lifecycle.WorkloadOutage) {
	const markTime = 10 * time.Second // the control plane marks the node's pods one after another
	for i := range outages {
		o := &outages[i]
		next := sort.Search(len(d.Outages), func(i int) bool { return d.Outages[i].End.IsZero() || d.Outages[i].End.After(o.Start) })
		if next == len(d.Outages) || o.LastPodOn != "" {
			continue
		}
		silence := d.Outages[next]
		isSilent := !silence.SilenceUnproven && silence.SilentBy.Before(silence.Unknown)
		if isSilent && !o.Start.Before(silence.SilentBy) && o.Start.Sub(silence.Unknown) <= markTime {
			o.EarliestStart = silence.SilentBy.Add(-period.MissedRenewal)
		}
	}
}

// addShortfalls finds the budgets and the holds that only do their job: they keep a pod while its workload's new pod is not ready.
func addShortfalls(d *draft) {
	if !d.Coverage.Pods || d.Drain.Start.IsZero() {
		return
	}
	blockedUntil := map[lifecycle.Workload]time.Time{}
	for i := range d.Pods {
		if p := &d.Pods[i]; p.IsReplica() && (p.Blocked || p.Budget != "" || isHeld(p, d.AsOf)) && !p.Overlap.Blocks {
			// A budget lets go once the new pod is ready, so a wait that is over is looked at in its middle.
			until := lifecycle.Earliest(p.BudgetUntil, p.Stopped(), d.Drain.End)
			if isHeld(p, d.AsOf) {
				until = d.AsOf
			} else if !until.IsZero() {
				until = until.Add(-until.Sub(d.Drain.Start) / 2)
			}
			blockedUntil[p.Workload()] = lifecycle.Latest(blockedUntil[p.Workload()], cmp.Or(until, d.AsOf))
		}
	}
	for _, w := range slices.SortedFunc(maps.Keys(blockedUntil), lifecycle.Workload.Compare) {
		if obstacle := d.life.in.Cluster.ObstacleOf(w, period.Of(d.Start, blockedUntil[w])); obstacle.Reason != "" {
			d.Shortfalls = append(d.Shortfalls, lifecycle.Shortfall{Workload: w, Obstacle: obstacle})
		}
	}
}

func isHeld(p *lifecycle.Pod, at time.Time) bool {
	return at.Before(p.HeldUntil) && p.Stopped().IsZero()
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
		taken := lifecycle.Earliest(p.DisplacedAt(), allTaken)
		if !taken.IsZero() && !at.Before(taken.Add(-lifecycle.Tolerance)) {
			return true
		}
		next := sort.Search(len(d.Outages), func(i int) bool { return d.Outages[i].End.IsZero() || !at.After(d.Outages[i].End) })
		return next < len(d.Outages) && !at.Before(d.Outages[next].Start.Add(-lifecycle.Tolerance))
	}
}
