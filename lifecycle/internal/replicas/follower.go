package replicas

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// follower counts one workload's ready pods through a disruption.
//
// The count includes the doubtful: pods that a list is going to lack, and whose replacements may be counted
// already. Those keep a gap from reading as an outage, and prove no recovery.
type follower struct {
	lifecycle.Impact
	limit time.Duration
	all   *readiness
	// next is the index of the next of all the transitions. Extra is what the count has beside those before it.
	next, extra, extraDoubtful int
	// shortSince is since when it has lacked a pod without a break.
	shortSince time.Time
	// lostByDeletion is true if the disruption deleted a pod with no eviction, which the pods alone cannot tell from a scale-down.
	lostByDeletion bool
	// unseenUntil ends a restart's gap. A list does not show when its ready pods were created, so a replacement would read as none.
	unseenUntil period.Millis
}

// stop is a transition at which a follower must look more closely.
type stop struct {
	transition
	// lost is the pod, if the disruption took it.
	lost *lifecycle.Pod
	// isExtra is true if it is not among the workload's own.
	isExtra bool
}

func (f *follower) ready() int { return int(f.all.ready[f.next]) + f.extra }

// resume starts from the stored state. It returns what has to be counted beside the transitions that follow.
func (f *follower) resume(r *Resumption, losses []stop) []stop {
	stored := r.find(f.Workload)
	if stored == nil {
		return losses
	}
	f.Impact = *stored
	f.Pods, f.Downtimes = slices.Clone(f.Pods), slices.Clone(f.Downtimes)
	f.shortSince, f.unseenUntil = f.Limit.Add(-f.limit), cmp.Or(period.ToMillis(r.Listed), never)
	asOf := period.ToMillis(r.AsOf)
	recent := max(f.next, f.all.from(period.ToMillis(r.AsOf.Add(-lifecycle.Tolerance))))
	f.next = max(f.next, f.all.from(asOf+1))
	var stops []stop
	for _, t := range f.all.transitions[recent:f.next] {
		if t.seen > asOf && t.change() != 0 { // a stamp can be older than the record, and yet have arrived after it
			f.extra, f.extraDoubtful = f.extra-t.change(), f.extraDoubtful-t.doubt()
			late := stop{transition: t, isExtra: true}
			if i := slices.IndexFunc(losses, func(s stop) bool { return s.transition == t }); i >= 0 {
				late.lost = losses[i].lost
			}
			stops = append(stops, late)
		}
	}
	// The pods that were counted then and are unknown now count until a list shows them gone.
	for ; f.Followed() && f.ready() < f.Ready; f.extra++ {
		if !r.Listed.IsZero() {
			f.extraDoubtful++
			stops = append(stops, stop{transition: momentOf(vanished, period.ToMillis(r.Listed)), isExtra: true})
		}
	}
	stops = append(stops, stop{transition: momentOf(resumed, asOf), isExtra: true})
	return append(stops, slices.DeleteFunc(losses, func(s stop) bool { return s.at <= asOf })...)
}

// follow counts until that time.
func (f *follower) follow(stops []stop, now time.Time) {
	slices.SortFunc(stops, func(a, b stop) int { return compareTransitions(a.transition, b.transition) })
	for _, s := range stops {
		at := lifecycle.Latest(s.at.Time(), f.Start) // a stamp that arrives after a restart can precede the stored start
		if at.After(now) {
			break
		}
		f.advance(f.all.place(s.transition))
		f.giveUpBy(at)
		if s.lost != nil {
			f.lose(s, at)
		}
		if s.isExtra {
			f.extra, f.extraDoubtful = f.extra+s.change(), f.extraDoubtful+s.doubt()
		} else {
			f.next++
		}
		f.count(at)
	}
	f.advance(f.all.from(period.ToMillis(now) + 1))
	f.giveUpBy(now)
	if f.Followed() {
		f.checkLate(now)
	}
	f.sum(now)
}

// advance counts the transitions before that index.
func (f *follower) advance(end int) {
	matters := func(c counts) bool {
		goesDownOrUp := f.isDown() && int(c.highest)+f.extra > 0 || !f.isDown() && int(c.lowest)+f.extra <= 0
		proven := f.extra - f.extraDoubtful
		return goesDownOrUp || int(c.proven)+proven >= f.ReadyBefore || c.spare+int64(proven) >= 0
	}
	passed := func(c counts) { f.ReadyLowest = min(f.ReadyLowest, int(c.lowest)+f.extra) }
	for f.Followed() {
		inTime := min(end, f.all.from(period.ToMillis(f.Limit)))
		if f.next >= inTime {
			break
		}
		f.next = f.all.tree.skip(f.next, inTime, matters, passed)
		f.Ready = f.ready()
		if f.next < inTime {
			f.next++
			f.count(lifecycle.Latest(f.all.transitions[f.next-1].at.Time(), f.Start))
		}
	}
	f.next = max(f.next, end)
}

func (f *follower) lose(s stop, at time.Time) {
	if !f.Followed() {
		f.shortSince = at
	}
	f.lostByDeletion = f.lostByDeletion || f.all.isWithdrawal(s.transition)
	// The most that were ever ready caps the number to wait for, which doubts and late arrivals could raise out of reach.
	before := min(f.ready(), max(f.all.most, 1))
	if f.Start.IsZero() {
		f.Start, f.ReadyLowest, f.ReadyBefore = at, before, before
	} else if f.Recovered {
		f.ReadyBefore = before
	}
	f.End, f.Recovered, f.Limit = time.Time{}, false, at.Add(f.limit)
	f.Pods = append(f.Pods, s.lost.Name)
	f.Wanted = max(f.Wanted, f.wantedAtLoss(before))
}

// wantedAtLoss is what the spec says, or else how many pods were ready before they began to be taken.
func (f *follower) wantedAtLoss(ready int) int {
	wanted := f.all.wanted[f.next]
	if wanted.replicas != unknown && !wanted.isInferred {
		return int(wanted.replicas)
	}
	if f.next < len(f.all.before) {
		ready = max(ready, min(int(f.all.before[f.next]), f.all.most))
	}
	return min(ready, max(int(wanted.replicas), 1))
}

// goal is how many ready pods end the wait.
func (f *follower) goal() int {
	wanted := f.all.wanted[f.next]
	if wanted.isInferred && (f.lostByDeletion || wanted.at <= f.unseenUntil) {
		return f.ReadyBefore
	}
	return min(f.ReadyBefore, int(wanted.replicas))
}

// checkLate looks at the wait that has lasted until then. In a rotation a workload can be a pod short for long while each
// new pod starts in time, so it is late only once none turns ready.
func (f *follower) checkLate(until time.Time) {
	if !f.LateSince.IsZero() || f.Placeholder {
		return
	}
	for _, stall := range f.all.stalls[f.all.stalls.After(f.shortSince):] {
		due := lifecycle.Latest(stall.From, f.shortSince).Add(lifecycle.UsualRestart)
		if !due.Before(until) {
			return
		}
		if due.Before(stall.Until) {
			f.LateSince = due
			return
		}
	}
}

func (f *follower) count(at time.Time) {
	if !f.Followed() {
		return
	}
	f.Ready = f.ready()
	f.ReadyLowest = min(f.ReadyLowest, f.Ready)
	if f.Ready > 0 {
		f.endDowntime(at)
	} else if !f.isDown() {
		f.Downtimes = append(f.Downtimes, lifecycle.Downtime{Start: at})
	}
	if proven := f.Ready - int(f.all.doubtful[f.next]) - f.extraDoubtful; proven >= f.goal() {
		f.endDowntime(at)
		f.checkLate(at)
		f.End, f.Recovered, f.Ready = at, true, proven
	}
}

func (f *follower) giveUpBy(now time.Time) {
	if f.Followed() && !now.Before(f.Limit) {
		f.endDowntime(f.Limit)
		f.checkLate(f.Limit)
		f.End = f.Limit
	}
}

func (f *follower) isDown() bool {
	return len(f.Downtimes) > 0 && f.Downtimes[len(f.Downtimes)-1].End.IsZero()
}

func (f *follower) endDowntime(at time.Time) {
	if f.isDown() {
		last := &f.Downtimes[len(f.Downtimes)-1]
		last.End = lifecycle.Latest(last.Start, at)
	}
}

func (f *follower) sum(now time.Time) {
	var total time.Duration
	for _, down := range f.Downtimes {
		total += cmp.Or(down.End, now).Sub(down.Start)
	}
	f.NoReadySeconds = lifecycle.Seconds(total)
	if len(f.Pods) > 1 { // a pod can be lost more than once
		named := make(map[string]bool, len(f.Pods))
		f.Pods = slices.DeleteFunc(f.Pods, func(name string) bool {
			again := named[name]
			named[name] = true
			return again
		})
	}
}
