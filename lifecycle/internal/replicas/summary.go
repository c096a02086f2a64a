package replicas

import (
	"cmp"
	"math"
	"slices"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// never is later than any time.
const never = period.Millis(math.MaxInt64)

// start is a new pod on its way to being Ready for the first time.
type start struct {
	*mover
	// ready is when it got there, and end when it got there or was given up. Either can be never.
	ready, end period.Millis
	// lastEnd is the latest end among it and the pods that were created before it.
	lastEnd period.Millis
}

// summarizer reads one pod after another.
type summarizer struct {
	// replacesLate is true for a StatefulSet, which reuses a pod's name and so waits until the pod has left.
	replacesLate bool
	stamped      []transition
	existence    []existence
	terminating  []period.Period
	starts       []start
}

// summarize replaces the summary, and uses its memory again.
func (summary *readiness) summarize(w lifecycle.Workload, r *replicas) {
	s := summarizer{
		replacesLate: w.Kind == string(lifecycle.ObjectStatefulSet), starts: summary.starts[:0],
		stamped: slices.Grow(summary.transitions[:0], r.count+len(r.scales)), existence: summary.existence[:0],
		terminating: summary.served[:0],
	}
	for _, shard := range r.shards {
		eachPod(shard.edges, func(edges []edge) { s.read(edges, r.moverOf(edges[0].pod())) })
	}
	for m := range r.movers {
		if len(r.edgesOf(m.id)) == 0 {
			s.read(nil, m)
		}
	}
	summary.of, summary.existence, summary.served = r, s.existence, s.terminating
	inferred := inferWants(s.existence)
	summary.order(s.stamped, mergeWants(withDeletions(r.scales, s.existence), inferred))

	slices.SortFunc(s.terminating, func(a, b period.Period) int { return a.From.Compare(b.From) })
	summary.terminating = summary.terminating[:0]
	for _, during := range s.terminating {
		summary.terminating.Add(during, 0)
	}
	slices.SortFunc(s.starts, func(a, b start) int { return cmp.Or(cmp.Compare(a.created, b.created), cmp.Compare(a.name, b.name)) })
	summary.starts, summary.startOf = s.starts, nil
	if len(s.starts) > 0 {
		summary.startOf = make(map[uint64]*start, len(s.starts))
	}
	var lastEnd period.Millis
	for i := range s.starts {
		lastEnd = max(lastEnd, s.starts[i].end)
		s.starts[i].lastEnd, summary.startOf[s.starts[i].id] = lastEnd, &s.starts[i]
	}
}

// read takes a pod that has edges, a mover or both.
func (s *summarizer) read(edges []edge, m *mover) {
	first := len(s.stamped)
	s.stamped = appendTransitions(s.stamped, edges)
	own := s.stamped[first:]
	began, end := never, never
	for _, e := range edges {
		began = min(began, e.at)
		if e.kind() >= ended {
			end = min(end, e.at)
		}
	}
	if m == nil {
		s.exists(began, end)
		return
	}
	began, end = min(began, cmp.Or(m.created, never)), min(end, cmp.Or(m.deleted, never), cmp.Or(m.left, never))
	if m.created != 0 {
		s.starts = append(s.starts, startOf(m, own, end))
	}
	// A pod that has left may have been deleted unseen, since the kubelet's last deletion overwrites the first.
	isOver := m.deleted != 0 || m.left != 0
	switch {
	case isOver && len(own) == 0:
		s.servedUnseen(end, edges, m)
	case isOver && own[len(own)-1].kind() == ended:
		s.servesOn(own[len(own)-1], edges, m)
	}
	if s.replacesLate && m.deleted != 0 {
		end = cmp.Or(m.left, never)
	}
	// The pods that there were before a surge are the ones that the workload wants. The new pod's stamp is cut to the second.
	if m.surged != 0 {
		before := m.surged - replaceTime
		s.existence = append(s.existence, existence{at: before - 1, isCheck: true})
		s.exists(min(began, before-2), before)
		return
	}
	s.exists(began, end)
	if isOver && !m.isTaken && end != never {
		s.existence = append(s.existence, existence{at: end + replaceTime, isCheck: true})
	}
}

func (s *summarizer) exists(from, until period.Millis) {
	if from >= until {
		return
	}
	s.existence = append(s.existence, existence{at: from, change: 1})
	if until != never {
		s.existence = append(s.existence, existence{at: until, change: -1})
	}
}

func startOf(m *mover, own []transition, end period.Millis) start {
	ready := never
	if len(own) > 0 {
		ready = own[0].promptly().at
	}
	return start{mover: m, ready: ready, end: min(ready, end)}
}

// servesOn notes for how long a pod that was deleted while it was ready stayed Ready. That ends with its grace period
// at the latest, even if its kubelet says nothing more.
func (s *summarizer) servesOn(deleted transition, edges []edge, m *mover) {
	until := min(cmp.Or(m.killedBy, never), cmp.Or(m.left, never))
	for _, e := range edges {
		if e.kind() == turnedUnready && e.seen >= deleted.seen {
			until = min(until, transition{edge: e}.promptly().at)
		}
	}
	if from := deleted.promptly().at; until > from {
		s.terminating = append(s.terminating, period.Of(from.Time(), until.Time()))
	}
}

// servedUnseen covers a pod that was never seen Ready, but that stopped being so at its end. An outage
// needs proof, so the pod counts as having served for as long as it can have.
func (s *summarizer) servedUnseen(end period.Millis, edges []edge, m *mover) {
	from := cmp.Or(m.running, m.bound, m.born)
	for _, e := range edges {
		if e.kind() == turnedUnready && e.second() >= end/1000 && from != 0 && from < e.at {
			s.terminating = append(s.terminating, period.Of(from.Time(), e.at.Time()))
		}
	}
}
