package podstore

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

const (
	// memory is how long removed pods are kept while no disruption needs them. A busy cluster has many.
	memory = time.Minute
	// mostPerNode bounds a disrupted node's pods, removed ones included.
	mostPerNode = 1000
)

// Nodes yields the nodes that have pods.
func (s *Store) Nodes() iter.Seq[string] { return maps.Keys(s.byNode) }

// Workloads yields the workload of each pod on the node.
func (s *Store) Workloads(node string) iter.Seq[lifecycle.Workload] {
	return func(yield func(lifecycle.Workload) bool) {
		for i := range s.byNode[node] {
			if !yield(s.workloadOf(&s.byNode[node][i])) {
				return
			}
		}
	}
}

// EndMissing ends the node's watched pods that a complete list lacked, and returns them.
func (s *Store) EndMissing(node string, list period.Period) (missing []lifecycle.Pod) {
	pods := s.byNode[node]
	for i := range pods {
		stored := &pods[i]
		if stored.seen >= period.ToMillis(list.From) || !s.isWatched(stored) || s.isRemoved(stored) {
			continue
		}
		p := s.unpack(stored, node)
		p.Gone, p.Removed = cmp.Or(p.Gone, list.Until), true
		*stored = s.pack(&p, *stored)
		missing = append(missing, p)
	}
	return missing
}

// Prune drops the pods that no disruption can need. OldestOpen gives the start of a node's oldest one, or zero.
func (s *Store) Prune(now time.Time, oldestOpen func(node string) time.Time) {
	for node := range s.byNode {
		start := oldestOpen(node)
		if !start.IsZero() {
			s.place(node)
			s.limit(node, mostPerNode)
		}
		s.forget(node, lifecycle.Earliest(now, start).Add(-memory))
	}
	isRecent := func(p storedPod) bool { return !s.isObsolete(&p, now.Add(-memory)) }
	for name, pods := range s.unplaced {
		if !slices.ContainsFunc(pods, isRecent) {
			s.dropUnplaced(name, func(*storedPod) bool { return true })
		}
	}
	s.byNode, s.unplaced = tight.Map(s.byNode), tight.Map(s.unplaced)
}

// LastSeenBefore is when a watch last told of any pod before that time.
func (s *Store) LastSeenBefore(limit time.Time) time.Time {
	last, before := period.Millis(0), period.ToMillis(limit)
	for _, pods := range s.byNode {
		for i := range pods {
			if stored := &pods[i]; stored.seen < before && s.isWatched(stored) {
				last = max(last, stored.seen)
			}
		}
	}
	return last.Time()
}

// forget drops the node's pods that were removed before that time, and what Events and logs said that long ago.
func (s *Store) forget(node string, before time.Time) {
	delete(s.positions, node)
	if pods := s.drop(s.byNode[node], func(p *storedPod) bool { return s.isObsolete(p, before) }); len(pods) > 0 {
		s.byNode[node] = tight.Slice(pods)
	} else {
		delete(s.byNode, node)
	}
}

// place moves loose evidence onto the node's pods, so that it can expire without being lost.
func (s *Store) place(node string) {
	hasLoose := func(p storedPod) bool { return len(s.unplaced[s.idOf(&p).podName()]) > 0 }
	if !slices.ContainsFunc(s.byNode[node], hasLoose) {
		return
	}
	for _, p := range s.On(node) {
		if len(s.unplaced[podName{p.Namespace, p.Name}]) > 0 {
			s.Add(&p)
		}
	}
}

// limit drops the removed pods past that many, latest first: the early ones are the drain's.
func (s *Store) limit(node string, most int) {
	delete(s.positions, node)
	pods := s.byNode[node]
	for i := len(pods) - 1; i >= 0 && len(pods) > most; i-- {
		if s.isRemoved(&pods[i]) {
			s.release(&pods[i])
			pods = slices.Delete(pods, i, i+1)
			s.byNode[node] = pods
		}
	}
}
