package replicas

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// mostLosses is how far back the other nodes of an outage are looked for.
const mostLosses = 8

// findOutages takes out of the downtimes what terminating pods served. The impact may hold what an earlier process found.
// Taken has the pods that this disruption took.
func findOutages(i *lifecycle.Impact, all *readiness, q *Question, taken map[uint64]bool) {
	stored, storedTerminating, now := i.Outages, i.Terminating, q.During.Until
	i.Outages, i.Terminating = nil, nil
	before := q.Resumed.find(i.Workload)
	for n, down := range i.Downtimes {
		whole := period.Of(down.Start, cmp.Or(down.End, now))
		// A process that saw a downtime end knew it better than the stamps in a list do.
		if before != nil && n < len(before.Downtimes) && !before.Downtimes[n].End.IsZero() {
			i.Outages = append(i.Outages, beganIn(whole, stored, func(o lifecycle.WorkloadOutage) time.Time { return o.Start })...)
			i.Terminating = append(i.Terminating, beganIn(whole, storedTerminating, func(d lifecycle.Downtime) time.Time { return d.Start })...)
			continue
		}
		served := within(all.terminating, whole)
		for _, known := range storedTerminating {
			if during := period.Of(known.Start, cmp.Or(known.End, q.Resumed.AsOf)); during.Overlaps(whole) {
				served.Add(during, 0)
			}
		}
		for _, during := range served {
			i.Terminating = append(i.Terminating, downtimeOf(during, down, now))
		}
		blame, isOutage := blameFor(down.Start, all, q, taken)
		if !isOutage || i.Placeholder {
			continue
		}
		for _, during := range outside(served, whole) {
			o := blame
			o.Downtime, o.Split = downtimeOf(during, down, now), splitOf(during, all)
			i.Outages = append(i.Outages, withStored(o, stored, q.Resumed))
		}
	}
	var total time.Duration
	for _, o := range i.Outages {
		total += cmp.Or(o.End, now).Sub(o.Start)
	}
	i.OutageSeconds = lifecycle.Seconds(total)
}

// beganIn picks from a list that is in order.
func beganIn[T any](window period.Period, all []T, startOf func(T) time.Time) []T {
	from := func(at time.Time) int {
		return sort.Search(len(all), func(i int) bool { return !startOf(all[i]).Before(at) })
	}
	return all[from(window.From):from(window.Until)]
}

// downtimeOf gives a part of a downtime no end if it lasts.
func downtimeOf(part period.Period, whole lifecycle.Downtime, now time.Time) lifecycle.Downtime {
	if whole.End.IsZero() && !part.Until.Before(now) {
		return lifecycle.Downtime{Start: part.From}
	}
	return lifecycle.Downtime{Start: part.From, End: part.Until}
}

// within returns the parts of the set that lie in the window.
func within(all period.Set, window period.Period) (parts period.Set) {
	for _, p := range all[all.After(window.From):] {
		if !p.From.Before(window.Until) {
			break
		}
		if part := period.Of(lifecycle.Latest(p.From, window.From), lifecycle.Earliest(p.Until, window.Until)); part.Length() > 0 {
			parts = append(parts, part)
		}
	}
	return parts
}

// outside returns the parts of the window that the set leaves free.
func outside(all period.Set, window period.Period) (parts []period.Period) {
	from := window.From
	for _, p := range all {
		if p.From.After(from) {
			parts = append(parts, period.Of(from, p.From))
		}
		from = lifecycle.Latest(from, p.Until)
	}
	if window.Until.After(from) {
		parts = append(parts, period.Of(from, window.Until))
	}
	return parts
}

// withStored keeps what an earlier process knew of the outage, since it saw pods that this one has not.
func withStored(o lifecycle.WorkloadOutage, stored []lifecycle.WorkloadOutage, r *Resumption) lifecycle.WorkloadOutage {
	// This process first saw the new pod's state at its list, and not when the pod got there.
	if r != nil && o.Start.Before(r.Listed) {
		o.Split = lifecycle.Split{}
	}
	i := sort.Search(len(stored), func(i int) bool { return !stored[i].Start.Before(o.Start) })
	if i == len(stored) || !stored[i].Start.Equal(o.Start) {
		return o
	}
	o.EarliestStart, o.LastPodOn, o.With = stored[i].EarliestStart, stored[i].LastPodOn, stored[i].With
	if o.Split = (lifecycle.Split{}); !o.End.IsZero() && !o.End.After(r.AsOf) {
		o.Split = stored[i].Split
	}
	return o
}

// blameFor names the other nodes that took pods before a downtime. It is no outage if the workload's own
// controller took the last pod.
func blameFor(start time.Time, all *readiness, q *Question, taken map[uint64]bool) (o lifecycle.WorkloadOutage, isOutage bool) {
	end := all.from(period.ToMillis(start) + 1)
	isLast := true
	for i := end - 1; i >= max(end-mostLosses, 0) && !all.transitions[i].ready; i-- {
		t := all.transitions[i]
		if t.change() == 0 {
			continue
		}
		wasLast := isLast && start.Sub(t.at.Time()) <= lifecycle.Tolerance
		isLast = false
		m := all.of.moverOf(t.pod())
		switch {
		case taken[t.pod()] || m == nil:
		case m.node != q.Pods[0].Node && q.IsDisrupted(m.node, t.at.Time()) && !all.isWithdrawal(t):
			if wasLast {
				o.LastPodOn = m.node
			} else if m.node != o.LastPodOn && !slices.Contains(o.With, m.node) {
				o.With = append(o.With, m.node)
			}
		case wasLast && all.isWithdrawal(t):
			if m.node == q.Pods[0].Node || !q.IsDisrupted(m.node, t.at.Time()) {
				return o, false
			}
			o.LastPodOn = m.node // its drain may delete pods, and its obituary knows
		}
	}
	slices.Sort(o.With)
	return o, true
}

// splitOf follows the pod that ended the outage or, while that lasts, the oldest that waits.
func splitOf(outage period.Period, all *readiness) lifecycle.Split {
	until := period.ToMillis(outage.Until)
	pod := all.waitingAt(until)
	if i := all.from(until); i < len(all.transitions) && all.transitions[i].ready && all.transitions[i].at == until {
		pod = all.startOf[all.transitions[i].pod()]
	}
	if pod == nil || pod.ready < until { // one that came back was not new
		return lifecycle.Split{}
	}
	return pod.split(period.ToMillis(outage.From), until)
}

// split divides the time by the pod's states.
func (s *start) split(from, until period.Millis) lifecycle.Split {
	running := min(cmp.Or(s.running, never), s.ready)
	bound := min(cmp.Or(s.bound, never), running)
	upTo := func(at period.Millis) float64 {
		at = min(max(at, from), until)
		seconds := float64(at-from) / 1000
		from = at
		return seconds
	}
	var split lifecycle.Split
	split.NoPodSeconds = upTo(s.created)
	split.SchedulingSeconds = upTo(min(cmp.Or(s.unschedulable, never), bound))
	split.WaitingForNodeSeconds = upTo(bound)
	split.StartingSeconds = upTo(running)
	split.TurningReadySeconds = upTo(until)
	return split
}

// waitingAt returns the oldest new pod that was neither ready nor given up at that time, or nil.
func (r *readiness) waitingAt(at period.Millis) *start {
	i := sort.Search(len(r.starts), func(i int) bool { return r.starts[i].lastEnd > at })
	if i == len(r.starts) || r.starts[i].created > at {
		return nil
	}
	return &r.starts[i]
}
