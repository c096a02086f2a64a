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
	case t.kind >= doubted:
		return 0
	case t.ready:
		return 1
	}
	return -1
}

// doubt is the change in the number of pods that a list is going to lack.
func (t transition) doubt() int {
	switch t.kind {
	case doubted:
		return 1
	case vanished:
		return -1
	}
	return 0
}

// compareTransitions puts the gain first at a tie, so that a handover is no outage.
func compareTransitions(a, b transition) int {
	return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(b.change(), a.change()), cmp.Compare(a.pod, b.pod), cmp.Compare(a.kind, b.kind))
}

// appendTransitions reads one pod's edges.
func appendTransitions(list []transition, ofPod []edge) []transition {
	if len(ofPod) > 1 {
		ofPod = append(make([]edge, 0, 4), ofPod...)
		slices.SortFunc(ofPod, func(a, b edge) int {
			return cmp.Or(cmp.Compare(a.second(), b.second()), cmp.Compare(a.seen, b.seen), cmp.Compare(a.kind, b.kind))
		})
	}
	ready, floor := false, period.Millis(0)
	for _, e := range ofPod {
		if ready != (e.kind == turnedReady) {
			e.at = max(e.at, floor+1)
			if e.kind == vanished {
				e.seen = min(max(e.seen-period.Millis(LagAtBreak.Milliseconds()), floor), e.at-1)
			}
			ready, floor = !ready, e.at
			list = append(list, transition{e, ready})
		}
		if e.kind >= ended {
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
}

func newReadiness(stamped []transition) *readiness {
	r := &readiness{most: mostAtOnce(stamped), transitions: stamped}
	for i, t := range stamped {
		r.transitions[i] = t.promptly()
		if t.kind == vanished {
			r.transitions = append(r.transitions, transition{edge: edge{at: t.seen, kind: doubted}})
		}
	}
	slices.SortFunc(r.transitions, compareTransitions)
	count := len(r.transitions)
	r.ready, r.doubtful = make([]int32, count+1), make([]int32, count+1)
	leaves := make([]counts, count)
	for i, t := range r.transitions {
		ready, doubtful := r.ready[i]+int32(t.change()), r.doubtful[i]+int32(t.doubt())
		r.ready[i+1], r.doubtful[i+1], leaves[i] = ready, doubtful, counts{ready, ready, ready - doubtful}
	}
	r.tree = newCountTree(leaves)
	return r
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
	var gains, losses []period.Millis
	for _, t := range stamped {
		switch {
		case t.ready:
			gains = append(gains, t.second())
		case t.kind == vanished:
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
