// Package replicas counts each workload's ready pods over time, on all nodes, and knows why one is missing.
package replicas

import (
	"cmp"
	"hash/fnv"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

type edgeKind int8

const (
	turnedUnready edgeKind = iota
	turnedReady
	ended    // terminating or finished, for good
	vanished // missing from a list; it ended at some time since it was seen
	// The rest are no edges of a pod, but moments in the count of a workload.
	doubted // the start of that time
	scaled  // a change in how many it wants
	resumed // a record's time; its writer may have been behind
)

// LagAtBreak is how far behind a watch is taken to have been when it broke off.
const LagAtBreak = 10 * time.Second

// edge is one change of one pod's readiness. An undisturbed pod has one, of 24 bytes.
type edge struct {
	// podAndKind has the kind in the bits that a pod's ID leaves free.
	podAndKind uint64
	// seen orders the changes of one second, which their stamps cannot.
	at, seen period.Millis
}

const kindBits = 0b111

func (e edge) pod() uint64    { return e.podAndKind &^ kindBits }
func (e edge) kind() edgeKind { return edgeKind(e.podAndKind & kindBits) }

// momentOf returns a transition that is no pod's.
func momentOf(kind edgeKind, at period.Millis) transition {
	return transition{edge: edge{podAndKind: uint64(kind), at: at}}
}

// perShard is the average number of edges and movers above which the shards are split. It keeps an insertion cheap.
const perShard = 256

// Store holds the readiness of each workload's pods, wherever they run.
type Store struct {
	workloads  map[lifecycle.Workload]*replicas
	complaints complaints
	lines      lines
}

// New returns a store that knows nothing.
func New() Store { return Store{map[lifecycle.Workload]*replicas{}, complaints{}, lines{}} }

// IsEmpty reports whether no workload is known.
func (s Store) IsEmpty() bool { return len(s.workloads) == 0 }

func (s Store) of(w lifecycle.Workload) *replicas {
	r := s.workloads[w]
	if r == nil {
		r = newReplicas()
		s.workloads[w] = r
	}
	return r
}

type replicas struct {
	shards []shard
	// count is that of the edges and the movers.
	count int
	// scales has each change of the workload's spec, oldest first.
	scales    []want
	scaleSeen period.Millis
	strategy  lifecycle.Strategy
	// summary is made when it is first needed after a change.
	summary atomic.Pointer[readiness]
	isUsed  atomic.Bool
}

func newReplicas() *replicas { return &replicas{shards: make([]shard, 1)} }

// shard has a part of a workload's pods, in the order of their IDs.
type shard struct {
	edges []edge
	// movers are the pods that are starting or leaving. One that just runs has only its edge.
	movers []*mover
}

func (r *replicas) shardOf(pod uint64) *shard {
	return &r.shards[pod/(kindBits+1)%uint64(len(r.shards))]
}

// added counts an edge or a mover, and splits shards that are too full. A new one takes its pods, in order, from one of the old.
func (r *replicas) added() {
	if r.count++; r.count <= perShard*len(r.shards) {
		return
	}
	old := r.shards
	r.shards = make([]shard, 4*len(old))
	for _, from := range old {
		for _, e := range from.edges {
			to := r.shardOf(e.pod())
			to.edges = append(to.edges, e)
		}
		for _, m := range from.movers {
			to := r.shardOf(m.id)
			to.movers = append(to.movers, m)
		}
	}
}

func idOf(p *lifecycle.Pod) uint64 { return idOfName(p.Name, p.UID) }

func idOfName(name, uid string) uint64 {
	h := fnv.New64a()
	for _, part := range [...]string{name, "/", uid} {
		_, _ = h.Write([]byte(part))
	}
	return h.Sum64() &^ kindBits
}

// Observe adds a state of a pod.
func (s Store) Observe(p *lifecycle.Pod) {
	if p.Seen.IsZero() || !p.IsReplica() {
		return
	}
	s.observeFate(p)
	s.observeSurge(p)
	s.lines.observe(p)
	s.add(p, turnedUnready, p.Unready)
	s.add(p, turnedReady, p.ReadySince)
	switch stamped := lifecycle.Earliest(p.Deleted.At, p.Finished); {
	case stamped.IsZero() && p.Gone.After(p.Seen): // from a record, whose writer missed its end
		s.add(p, vanished, p.Gone)
	case p.Deleted.At.IsZero() && !p.Gone.IsZero(): // the kubelet's last deletion has overwritten the first
		s.add(p, ended, lifecycle.Earliest(p.Evicted, stamped, p.Gone))
	default:
		s.add(p, ended, lifecycle.Earliest(stamped, p.Gone))
	}
}

// WasReady adds that a pod had turned ready at that time, which no state of it has shown.
func (s Store) WasReady(p *lifecycle.Pod, since time.Time) { s.add(p, turnedReady, since) }

// Vanish ends a pod that a list lacked at that time. It went at some time since it was seen.
func (s Store) Vanish(p *lifecycle.Pod, at time.Time) { s.add(p, vanished, at) }

func (s Store) add(p *lifecycle.Pod, kind edgeKind, at time.Time) {
	if at.IsZero() || !p.IsReplica() {
		return
	}
	s.of(p.Workload()).add(edge{idOf(p) | uint64(kind), period.ToMillis(at), period.ToMillis(p.Seen)})
}

func (r *replicas) add(e edge) {
	shard := &r.shardOf(e.pod()).edges
	i, known := slices.BinarySearchFunc(*shard, e, func(a, b edge) int {
		if byKind := cmp.Compare(a.podAndKind, b.podAndKind); byKind != 0 || a.kind() >= ended {
			return byKind // a pod ends once
		}
		return cmp.Compare(a.second(), b.second())
	})
	if known {
		had := (*shard)[i]
		e.at, e.seen = earliest(had.at, e.at), min(had.seen, e.seen)
		if e == had {
			return
		}
		(*shard)[i] = e
	} else {
		*shard = tight.Insert(*shard, i, e)
		r.added()
	}
	r.summary.Store(nil)
}

func (e edge) second() period.Millis { return e.at / 1000 }

// eachPod calls visit with the edges of one pod after another.
func eachPod(edges []edge, visit func([]edge)) {
	for len(edges) > 0 {
		n := 1
		for n < len(edges) && edges[n].pod() == edges[0].pod() {
			n++
		}
		visit(edges[:n])
		edges = edges[n:]
	}
}

func (r *replicas) edgesOf(pod uint64) []edge {
	shard := r.shardOf(pod).edges
	from := sort.Search(len(shard), func(i int) bool { return shard[i].pod() >= pod })
	end := sort.Search(len(shard), func(i int) bool { return shard[i].pod() > pod })
	return shard[from:end]
}

// transitionsOf returns those of one pod, dated as in its workload's [readiness].
func (s Store) transitionsOf(p *lifecycle.Pod) []transition {
	r, id := s.workloads[p.Workload()], idOf(p)
	if r == nil {
		return nil
	}
	transitions := appendTransitions(nil, r.edgesOf(id))
	for i, t := range transitions {
		transitions[i] = t.promptly()
	}
	return transitions
}

// fewEdges is up to how many a summary is made for each question. A rotation asks about thousands of small workloads,
// and keeping their summaries would cost more than making them.
const fewEdges = 64

var spareSummaries = sync.Pool{New: func() any { return new(readiness) }}

// readinessOf may be called by several derivations at once. Call done when no part of the summary is needed any more.
func (s Store) readinessOf(w lifecycle.Workload) (summary *readiness, done func(*readiness)) {
	r := s.workloads[w]
	if r == nil {
		r = newReplicas()
	}
	if r.count+len(r.scales) <= fewEdges {
		summary, _ = spareSummaries.Get().(*readiness)
		summary.summarize(w, r)
		return summary, func(summary *readiness) { spareSummaries.Put(summary) }
	}
	r.isUsed.Store(true)
	if summary = r.summary.Load(); summary == nil {
		summary = &readiness{}
		summary.summarize(w, r)
		summary.existence, summary.served = nil, nil
		r.summary.Store(summary)
	}
	return summary, func(*readiness) {}
}

// DropUnusedSummaries drops those that were not asked for since the last call. One takes five times the memory of its edges.
func (s Store) DropUnusedSummaries() {
	for _, r := range s.workloads {
		if !r.isUsed.Swap(false) {
			r.summary.Store(nil)
		}
	}
}

// Forget keeps, of what lies before each workload's time, only that a pod was ready then.
func (s Store) Forget(before func(lifecycle.Workload) time.Time) {
	for w, r := range s.workloads {
		cut := period.ToMillis(before(w).Truncate(time.Second))
		r.forgetScales(cut)
		r.count = 0
		for i := range r.shards {
			part := &r.shards[i]
			part.movers = tight.Slice(slices.DeleteFunc(part.movers, func(m *mover) bool { return r.hasSettled(m, cut) }))
			part.edges = forgetEdges(part.edges, cut)
			r.count += len(part.edges) + len(part.movers)
		}
		r.summary.Store(nil)
		if r.count == 0 && len(r.scales) == 0 {
			delete(s.workloads, w)
		}
	}
}

func endedBefore(ofPod []edge, cut period.Millis) bool {
	return slices.ContainsFunc(ofPod, func(e edge) bool { return e.kind() >= ended && e.at < cut })
}

func forgetEdges(edges []edge, cut period.Millis) []edge {
	var buffer [4]transition
	kept := edges[:0]
	eachPod(edges, func(ofPod []edge) {
		if endedBefore(ofPod, cut) {
			return
		}
		past := slices.DeleteFunc(appendTransitions(buffer[:0], ofPod), func(t transition) bool { return t.at >= cut })
		last := len(past) - 1
		for _, e := range ofPod {
			if e.at >= cut || last >= 0 && past[last].ready && e.kind() == turnedReady && e.seen == past[last].seen {
				kept = append(kept, e)
			}
		}
	})
	return kept
}
