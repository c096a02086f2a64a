package derive

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// This file finds the drains under a cordon, which no disruptor announces.

const (
	// cordonTime is how soon after its cordon a drain stops the first pod. The kubelet's Event can trail both.
	cordonTime = 30 * time.Second
	// removalTime is how soon after its drain a node goes, if that is what it was drained for.
	removalTime = 10 * time.Minute
	// emptyCordonTime is how long a cordon alone explains an empty node's end. Some nodes are cordoned for
	// good, such as a control plane's, and their death is a failure.
	emptyCordonTime = time.Hour
)

// withEvictions returns the life's facts, and one for each pod that a drain under a cordon took or asked for.
func (l *life) withEvictions() lifecycle.Facts {
	if !l.facts.Has(lifecycle.Cordoned) {
		return l.facts
	}
	pods, stoppedByDrain := l.pods(), drainStops(l.facts)
	markDrainByDeletion(pods, l.facts)
	facts, source := slices.Clone(l.facts), lifecycle.Source{Kind: lifecycle.FromState}
	for i := range pods {
		if evicted := cmp.Or(pods[i].DrainedAt(), stoppedByDrain(&pods[i])); !evicted.IsZero() {
			facts = append(facts, lifecycle.Fact{Kind: lifecycle.PodEvicted, At: evicted, Detail: pods[i].Key(), Source: source})
		}
	}
	for _, held := range l.facts.All(lifecycle.EvictionHeld) {
		facts = append(facts, lifecycle.Fact{Kind: lifecycle.PodEvicted, At: held.At, Source: source})
	}
	facts.Sort()
	return facts
}

// drainStops dates the eviction of a pod that only its kubelet tells of: `kubectl drain` leaves no Event, but
// stops pods right after its cordon or, if the cordon came long before, just before the node's end.
func drainStops(facts lifecycle.Facts) func(*lifecycle.Pod) time.Time {
	cordons, changes := facts.All(lifecycle.Cordoned), ofKinds(facts, lifecycle.Cordoned)
	end := facts.First(lifecycle.Shutdown, lifecycle.Unknown, lifecycle.NodeDeleted, lifecycle.NodeGone).At
	isGone := facts.Has(lifecycle.NodeGone)
	return func(p *lifecycle.Pod) time.Time {
		stopped := p.Deleted.At
		if !p.Seen.IsZero() || stopped.IsZero() {
			return time.Time{}
		}
		near := sort.Search(len(cordons), func(i int) bool { return stopped.Sub(cordons[i].At) <= cordonTime })
		cordon, ahead := lastBy(changes, stopped), end.Sub(stopped)
		if cordon.Off { // only a later one can be the drain's
			near = sort.Search(len(cordons), func(i int) bool { return cordons[i].At.After(stopped) })
		}
		if near < len(cordons) && cordons[near].At.Sub(stopped) <= cordonTime {
			return lifecycle.Latest(stopped, cordons[near].At)
		}
		if isGone && cordon.Kind != "" && !cordon.Off && ahead > lifecycle.Tolerance && ahead < removalTime {
			return stopped
		}
		return time.Time{}
	}
}

// markDrainByDeletion finds a drain such as `kubectl drain --disable-eviction`. A rollout deletes pods
// under a cordon too, so deletions count only if they leave no pod on the node that is not stopping, and
// it took no eviction to get there.
func markDrainByDeletion(pods []lifecycle.Pod, facts lifecycle.Facts) {
	cleared := timesCleared(pods)
	var evictions []time.Time
	for i := range pods {
		if !pods[i].Evicted.IsZero() {
			evictions = append(evictions, pods[i].Evicted)
		}
	}
	slices.SortFunc(evictions, time.Time.Compare)
	cordons := ofKinds(facts, lifecycle.Cordoned)
	readiness := ofKinds(facts, lifecycle.Ready, lifecycle.NotReady, lifecycle.Unknown, lifecycle.Shutdown)
	for i := range pods {
		p := &pods[i]
		if !p.Watched || !p.Deleted.Known || !p.Evicted.IsZero() || !mustLeave(p) {
			continue
		}
		at := p.Deleted.At
		next, _ := slices.BinarySearchFunc(cleared, at, time.Time.Compare)
		cordon, state := lastBy(cordons, at.Add(lifecycle.Tolerance)), lastBy(readiness, at)
		if next == len(cleared) || cleared[next].Sub(at) > cordonTime || cordon.Kind == "" || cordon.Off || state.IsDown() {
			continue
		}
		eviction, _ := slices.BinarySearchFunc(evictions, at, time.Time.Compare)
		p.DeletedByDrain = p.DeletedByDrain || eviction == len(evictions) || evictions[eviction].After(cleared[next])
	}
}

// timesCleared returns, in order, the times at which the last undisturbed pod was stopped or ended.
func timesCleared(pods []lifecycle.Pod) (cleared []time.Time) {
	type change struct {
		at time.Time
		by int
	}
	var changes []change
	for i := range pods {
		p := &pods[i]
		if !mustLeave(p) || p.Seen.IsZero() {
			continue
		}
		changes = append(changes, change{p.Created, +1})
		if out := cmp.Or(p.Stopped(), p.Left()); !out.IsZero() {
			changes = append(changes, change{lifecycle.Latest(out, p.Created), -1})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(a.at.Compare(b.at), b.by-a.by) })
	undisturbed := 0
	for _, c := range changes {
		undisturbed += c.by
		if undisturbed == 0 {
			cleared = append(cleared, c.at)
		}
	}
	return cleared
}

func ofKinds(facts lifecycle.Facts, kinds ...lifecycle.FactKind) (found lifecycle.Facts) {
	for i := range facts {
		if slices.Contains(kinds, facts[i].Kind) {
			found = append(found, facts[i])
		}
	}
	return found
}

// lastBy returns the last fact up to that time, or the zero Fact.
func lastBy(facts lifecycle.Facts, at time.Time) lifecycle.Fact {
	after := sort.Search(len(facts), func(i int) bool { return facts[i].At.After(at) })
	if after == 0 {
		return lifecycle.Fact{}
	}
	return facts[after-1]
}

// inferDrainFromCordon counts the cordon of a node that has nothing to evict as its drain.
func inferDrainFromCordon(d *draft) {
	opener := d.opener
	if !d.Coverage.Pods || opener.Kind == lifecycle.PodEvicted || d.Facts.Has(lifecycle.LeftDrained) {
		return
	}
	upUntil := d.Start
	if len(d.Outages) > 0 {
		upUntil = lifecycle.Earliest(upUntil, d.Outages[0].DownBy())
	}
	cordon := d.Facts.LevelAt(upUntil, lifecycle.Cordoned)
	hasDisruptor := d.Facts.Has(lifecycle.Tainted, lifecycle.Chosen, lifecycle.Draining, lifecycle.ClaimDeleted)
	drainsItself := !opener.IsDown() && opener.Kind != lifecycle.NodeGone && hasDisruptor
	// A node that was first seen down may have had pods when it failed.
	if cordon.Kind == "" || !seenReady(d.Disruption, upUntil.Add(-lifecycle.Tolerance)) || drainsItself || hadPodsToDrain(d) {
		return
	}
	recent := !cordon.Inferred && upUntil.Sub(cordon.At) <= emptyCordonTime
	if recent || d.Facts.LevelAt(upUntil, lifecycle.Flagged).Cause.Planned() {
		d.infer(lifecycle.Fact{Kind: lifecycle.LeftDrained, At: cordon.At})
	}
}

// doubtLeftDrained takes back an earlier disruption's drain if workloads have come to the node since, as
// those do that tolerate its cordon.
func doubtLeftDrained(d *draft) {
	if hadPodsToDrain(d) {
		d.Facts = slices.DeleteFunc(d.Facts, func(f lifecycle.Fact) bool { return f.Kind == lifecycle.LeftDrained })
	}
}

// hadPodsToDrain reports whether a drain would have taken any of the pods that were there when the disruption began.
func hadPodsToDrain(d *draft) bool {
	return slices.ContainsFunc(d.Pods, func(p lifecycle.Pod) bool { return mustLeave(&p) && p.Created.Before(d.Start) })
}
