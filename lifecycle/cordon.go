package lifecycle

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// This file finds the drains under a cordon that evict nothing.

// emptyCordonTime is how long a cordon alone explains an empty node's end. Some nodes are cordoned for
// good, such as a control plane's, and their death is a failure.
const emptyCordonTime = time.Hour

// markDrainByDeletion finds a drain such as `kubectl drain --disable-eviction`. A rollout deletes pods
// under a cordon too, so deletions count only if they leave no pod on the node that is not stopping.
func markDrainByDeletion(pods []Pod, facts Facts) {
	cleared := timesCleared(pods)
	cordons, readiness := facts.ofKinds(Cordoned), facts.ofKinds(Ready, NotReady, Unknown, Shutdown)
	for i := range pods {
		p := &pods[i]
		if !p.Watched || !p.Deleted.Known || !p.Evicted.IsZero() || !p.mustLeave() {
			continue
		}
		at := p.Deleted.At
		next, _ := slices.BinarySearchFunc(cleared, at, time.Time.Compare)
		cordon, state := cordons.lastBy(at.Add(Tolerance)), readiness.lastBy(at)
		if next < len(cleared) && cleared[next].Sub(at) <= cordonTime && cordon.Kind != "" && !cordon.Off && !state.isDown() {
			p.DeletedByDrain = true
		}
	}
}

// timesCleared returns, in order, the times at which the last undisturbed pod was stopped or ended.
func timesCleared(pods []Pod) (cleared []time.Time) {
	type change struct {
		at time.Time
		by int
	}
	var changes []change
	for i := range pods {
		p := &pods[i]
		if !p.mustLeave() || p.Seen.IsZero() {
			continue
		}
		changes = append(changes, change{p.Created, +1})
		if out := cmp.Or(p.Stopped(), p.Left()); !out.IsZero() {
			changes = append(changes, change{Latest(out, p.Created), -1})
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

func (facts Facts) ofKinds(kinds ...FactKind) (found Facts) {
	for i := range facts {
		if slices.Contains(kinds, facts[i].Kind) {
			found = append(found, facts[i])
		}
	}
	return found
}

// lastBy returns the last fact up to that time, or the zero Fact.
func (facts Facts) lastBy(at time.Time) Fact {
	after := sort.Search(len(facts), func(i int) bool { return facts[i].At.After(at) })
	if after == 0 {
		return Fact{}
	}
	return facts[after-1]
}

// addEmptyCordon counts the cordon of a node that has nothing to evict as its drain.
func (d *Disruption) addEmptyCordon(opener Fact) {
	if !d.Coverage.Pods || opener.Kind == PodEvicted || d.Facts.Has(LeftDrained) {
		return
	}
	upUntil := d.Start
	if len(d.Outages) > 0 {
		upUntil = Earliest(upUntil, d.Outages[0].DownBy())
	}
	cordon := d.Facts.holding(upUntil, Cordoned)
	drainsItself := !opener.isDown() && opener.Kind != NodeGone && d.Facts.Has(Tainted, Chosen, Draining, ClaimDeleted)
	// A node that was first seen down may have had pods when it failed.
	if cordon.Kind == "" || !d.seenReady(upUntil.Add(-Tolerance)) || drainsItself || slices.ContainsFunc(d.Pods, d.wasNotDrained) {
		return
	}
	recent := !cordon.Inferred && upUntil.Sub(cordon.At) <= emptyCordonTime
	if recent || d.Facts.holding(upUntil, Flagged).Cause.Planned() {
		d.Facts = append(d.Facts, Fact{Kind: LeftDrained, At: cordon.At})
		sortFacts(d.Facts)
	}
}

// wasNotDrained picks a pod that was on the node when the disruption began, and that a drain would have taken.
func (d *Disruption) wasNotDrained(p Pod) bool { return p.mustLeave() && p.Created.Before(d.Start) }
