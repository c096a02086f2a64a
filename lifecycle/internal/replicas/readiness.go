package replicas

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// transition is a pod's start or end of being ready and not terminating.
type transition struct {
	edge
	ready bool
}

func (t transition) change() int {
	switch {
	case t.kind() >= doubted:
		return 0
	case t.ready:
		return 1
	}
	return -1
}

// doubt is the change in the number of pods that a list is going to lack.
func (t transition) doubt() int {
	switch t.kind() {
	case doubted:
		return 1
	case vanished:
		return -1
	}
	return 0
}

// compareTransitions puts the gain first at a tie, so that a handover is no outage.
func compareTransitions(a, b transition) int {
	return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(b.change(), a.change()), cmp.Compare(a.podAndKind, b.podAndKind))
}

// appendTransitions reads one pod's edges.
func appendTransitions(list []transition, ofPod []edge) []transition {
	if len(ofPod) > 1 {
		ofPod = append(make([]edge, 0, 4), ofPod...)
		slices.SortFunc(ofPod, func(a, b edge) int {
			return cmp.Or(cmp.Compare(a.second(), b.second()), cmp.Compare(a.seen, b.seen), cmp.Compare(a.kind(), b.kind()))
		})
	}
	ready, floor := false, period.Millis(0)
	for _, e := range ofPod {
		if ready != (e.kind() == turnedReady) {
			e.at = max(e.at, floor+1)
			if e.kind() == vanished {
				e.seen = min(max(e.seen-period.Millis(LagAtBreak.Milliseconds()), floor), e.at-1)
			}
			ready, floor = !ready, e.at
			list = append(list, transition{e, ready})
		}
		if e.kind() >= ended {
			break
		}
	}
	return list
}

// promptly dates a change that arrived in time by its arrival, since its stamp is cut to the second, and its
// clock is corrected only to the second.
func (t transition) promptly() transition {
	if late := t.seen - t.at; late > 0 && late < period.Millis((lifecycle.Tolerance+time.Second).Milliseconds()) {
		t.at = t.seen
	}
	return t
}

// readiness is one workload's transitions in order, which all of its disruptions share.
type readiness struct {
	transitions []transition
	// ready and doubtful have the counts before each transition, and after the last.
	ready, doubtful []int32
	tree            countTree
	// most is how many pods are proven to have been ready at once.
	most int
	// wanted is how many replicas it wanted before each transition, and after the last.
	wanted []want
	// before has, for each transition, the ready pods that there were before the unbroken run of losses that it is in.
	before []int32
	// stalls are the times of [lifecycle.UsualRestart] or more in which no pod turned ready. The last never ends.
	stalls period.Set

	// terminating is when a terminating pod was still Ready.
	terminating period.Set
	// starts are in the order of their creation.
	starts  []start
	startOf map[uint64]*start
	of      *replicas
	// These are only room for the making of the next summary.
	existence []existence
	served    []period.Period
}

// order takes over the transitions.
func (r *readiness) order(stamped []transition, wants []want) {
	r.most, r.transitions = mostAtOnce(stamped), stamped
	for i, t := range stamped {
		r.transitions[i] = t.promptly()
		if t.kind() == vanished {
			r.transitions = append(r.transitions, momentOf(doubted, t.seen))
		}
	}
	for _, w := range wants {
		r.transitions = append(r.transitions, momentOf(scaled, w.at))
	}
	slices.SortFunc(r.transitions, compareTransitions)
	r.count(wants)
	r.findStalls()
}

// zeroed returns a list of that length, in the memory of the old one if that is large enough.
func zeroed[T any](old []T, length int) []T { return append(old[:0], make([]T, length)...) }

func (r *readiness) count(wants []want) {
	count := len(r.transitions)
	r.ready, r.doubtful, r.before = zeroed(r.ready, count+1), zeroed(r.doubtful, count+1), zeroed(r.before, count)
	r.wanted = zeroed(r.wanted, count+1)
	r.wanted[0].replicas = unknown
	leaves, before := zeroed(r.tree.leaves(), count), int32(0)
	for i, t := range r.transitions {
		ready, doubtful, wanted := r.ready[i]+int32(t.change()), r.doubtful[i]+int32(t.doubt()), r.wanted[i]
		if t.kind() == scaled {
			wanted, wants = wants[0], wants[1:]
		}
		r.before[i] = before
		if t.ready || r.isWithdrawal(t) {
			before = ready
		}
		r.ready[i+1], r.doubtful[i+1], r.wanted[i+1] = ready, doubtful, wanted
		leaves[i] = counts{ready, ready, ready - doubtful, int64(ready-doubtful) - int64(wanted.replicas)}
	}
	r.tree = r.tree.over(leaves)
}

// isWithdrawal picks the loss of a pod that was deleted and not evicted, as in a rollout or a scale-down.
func (r *readiness) isWithdrawal(t transition) bool {
	if t.kind() != ended {
		return false
	}
	m := r.of.moverOf(t.pod())
	return m != nil && m.deleted != 0 && !m.isTaken
}

func (r *readiness) findStalls() {
	const endless = 3000 * 365 * 24 * 3600 * 1000
	var last period.Millis
	r.stalls = r.stalls[:0]
	for _, t := range r.transitions {
		if !t.ready {
			continue
		}
		if last == 0 || t.at-last >= period.Millis(lifecycle.UsualRestart.Milliseconds()) {
			r.stalls = append(r.stalls, period.Of(last.Time(), t.at.Time()))
		}
		last = t.at
	}
	r.stalls = append(r.stalls, period.Of(last.Time(), (last+endless).Time()))
}

// from returns the index of the first transition at or after that time.
func (r *readiness) from(at period.Millis) int {
	return sort.Search(len(r.transitions), func(i int) bool { return r.transitions[i].at >= at })
}

// place returns the transition's index, or the one that it would have.
func (r *readiness) place(t transition) int {
	i, _ := slices.BinarySearchFunc(r.transitions, t, compareTransitions)
	return i
}

// mostAtOnce goes by the stamps, which no late watch can shuffle. Within a second, a pod that leaves makes room first.
func mostAtOnce(stamped []transition) int {
	const usual = 16
	gains, losses := make([]period.Millis, 0, usual), make([]period.Millis, 0, usual)
	for _, t := range stamped {
		switch {
		case t.ready:
			gains = append(gains, t.second())
		case t.kind() == vanished:
			losses = append(losses, t.seen/1000)
		default:
			losses = append(losses, t.second())
		}
	}
	// The count peaks just before a loss, or at the end.
	slices.Sort(losses)
	gainedBefore := make([]int, len(losses)+1)
	for _, gain := range gains {
		next, _ := slices.BinarySearch(losses, gain+1)
		gainedBefore[next]++
	}
	most, ready := 0, 0
	for _, gained := range gainedBefore {
		most, ready = max(most, ready+gained), ready+gained-1
	}
	return most
}
