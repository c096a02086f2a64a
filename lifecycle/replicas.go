package lifecycle

import (
	"cmp"
	"hash/fnv"
	"slices"
	"sort"
	"sync/atomic"
	"time"
)

// Workload names the controller of some pods.
type Workload struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
}

// Key is "namespace/name".
func (w Workload) Key() string { return w.Namespace + "/" + w.Name }

// Compare orders workloads by namespace and name.
func (w Workload) Compare(o Workload) int {
	return cmp.Or(cmp.Compare(w.Namespace, o.Namespace), cmp.Compare(w.Name, o.Name), cmp.Compare(w.Kind, o.Kind))
}

// Workload names the pod's controller.
func (p *Profile) Workload() Workload { return Workload{p.Namespace, p.OwnerKind, p.Owner} }

// IsReplica reports whether the pod is meant to keep running, and is replaced elsewhere if it goes.
func (p *Profile) IsReplica() bool {
	return p.Role == RoleWorkload && p.Owner != "" && p.OwnerKind != "Job" && !p.Completes
}

type edgeKind int8

const (
	turnedUnready edgeKind = iota
	turnedReady
	ended    // terminating or finished, for good
	vanished // missing from a list; it ended at some time since it was seen
	// The last two are no edges of a pod, but moments in the count of a workload.
	doubted // the start of that time
	resumed // a record's time; its writer may have been behind
)

// lagAtBreak is how far behind a watch is taken to have been when it broke off.
const lagAtBreak = 10 * time.Second

// edge is one change of one pod's readiness. An undisturbed pod has one, of 32 bytes.
type edge struct {
	pod uint64
	// seen orders the changes of one second, which their stamps cannot.
	at, seen millis
	kind     edgeKind
}

// edgesPerShard keeps an insertion cheap however many pods a workload has.
const edgesPerShard = 256

// replicaStore holds the readiness of each workload's pods, wherever they run.
type replicaStore map[Workload]*replicas

type replicas struct {
	// shards divide the edges by pod. Each is sorted by pod.
	shards [][]edge
	count  int
	// summary is made when it is first needed after a change.
	summary atomic.Pointer[readiness]
}

func (r *replicas) shardOf(pod uint64) *[]edge { return &r.shards[pod%uint64(len(r.shards))] }

// grow keeps the order within each shard, since a new one takes its edges from only one of the old.
func (r *replicas) grow() {
	old := r.shards
	r.shards = make([][]edge, 4*len(old))
	for _, edges := range old {
		for _, e := range edges {
			*r.shardOf(e.pod) = append(*r.shardOf(e.pod), e)
		}
	}
}

func (p *Pod) id() uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(p.Name + "/" + p.UID))
	return h.Sum64()
}

func (s replicaStore) observe(p *Pod) {
	if p.Seen.IsZero() {
		return
	}
	s.add(p, turnedUnready, p.Unready)
	s.add(p, turnedReady, p.ReadySince)
	switch stamped := Earliest(p.Deleted.At, p.Finished); {
	case stamped.IsZero() && p.Gone.After(p.Seen): // from a record, whose writer missed its end
		s.add(p, vanished, p.Gone)
	case p.Deleted.At.IsZero() && !p.Gone.IsZero(): // the kubelet's last deletion has overwritten the first
		s.add(p, ended, Earliest(p.Evicted, stamped, p.Gone))
	default:
		s.add(p, ended, Earliest(stamped, p.Gone))
	}
}

func (s replicaStore) add(p *Pod, kind edgeKind, at time.Time) {
	if at.IsZero() || !p.IsReplica() {
		return
	}
	r := s[p.Workload()]
	if r == nil {
		r = &replicas{shards: make([][]edge, 1)}
		s[p.Workload()] = r
	}
	r.add(edge{p.id(), toMillis(at), toMillis(p.Seen), kind})
}

func (r *replicas) add(e edge) {
	shard := r.shardOf(e.pod)
	i, known := slices.BinarySearchFunc(*shard, e, func(a, b edge) int {
		if byKind := cmp.Or(cmp.Compare(a.pod, b.pod), cmp.Compare(a.kind, b.kind)); byKind != 0 || a.kind >= ended {
			return byKind // a pod ends once
		}
		return cmp.Compare(a.second(), b.second())
	})
	if known {
		had := (*shard)[i]
		e.at, e.seen = toMillis(Earliest(had.at.time(), e.at.time())), min(had.seen, e.seen)
		if e == had {
			return
		}
		(*shard)[i] = e
	} else {
		*shard = slices.Insert(*shard, i, e)
		r.count++
	}
	r.summary.Store(nil)
	if r.count > edgesPerShard*len(r.shards) {
		r.grow()
	}
}

func (e edge) second() millis { return e.at / 1000 }

// eachPod calls visit with the edges of one pod after another.
func eachPod(edges []edge, visit func([]edge)) {
	for len(edges) > 0 {
		n := 1
		for n < len(edges) && edges[n].pod == edges[0].pod {
			n++
		}
		visit(edges[:n])
		edges = edges[n:]
	}
}

// transitionsOf returns those of one pod, dated as in its workload's [readiness].
func (s replicaStore) transitionsOf(p *Pod) []transition {
	r, id := s[p.Workload()], p.id()
	if r == nil {
		return nil
	}
	shard := *r.shardOf(id)
	from := sort.Search(len(shard), func(i int) bool { return shard[i].pod >= id })
	end := sort.Search(len(shard), func(i int) bool { return shard[i].pod > id })
	transitions := appendTransitions(nil, shard[from:end])
	for i, t := range transitions {
		transitions[i] = t.promptly()
	}
	return transitions
}

// readinessOf may be called by several derivations at once.
func (s replicaStore) readinessOf(w Workload) *readiness {
	r := s[w]
	if r == nil {
		return newReadiness(nil)
	}
	if summary := r.summary.Load(); summary != nil {
		return summary
	}
	stamped := make([]transition, 0, r.count)
	for _, shard := range r.shards {
		eachPod(shard, func(ofPod []edge) { stamped = appendTransitions(stamped, ofPod) })
	}
	summary := newReadiness(stamped)
	r.summary.Store(summary)
	return summary
}

// forget keeps, of what lies before each workload's time, only that a pod was ready then.
func (s replicaStore) forget(before func(Workload) time.Time) {
	for w, r := range s {
		cut := toMillis(before(w).Truncate(time.Second))
		r.count = 0
		for i, shard := range r.shards {
			r.shards[i] = forgetEdges(shard, cut)
			r.count += len(r.shards[i])
		}
		r.summary.Store(nil)
		if r.count == 0 {
			delete(s, w)
		}
	}
}

func forgetEdges(edges []edge, cut millis) []edge {
	var buffer [4]transition
	kept := edges[:0]
	eachPod(edges, func(ofPod []edge) {
		if slices.ContainsFunc(ofPod, func(e edge) bool { return e.kind >= ended && e.at < cut }) {
			return
		}
		past := slices.DeleteFunc(appendTransitions(buffer[:0], ofPod), func(t transition) bool { return t.at >= cut })
		last := len(past) - 1
		for _, e := range ofPod {
			if e.at >= cut || last >= 0 && past[last].ready && e.kind == turnedReady && e.seen == past[last].seen {
				kept = append(kept, e)
			}
		}
	})
	return kept
}
