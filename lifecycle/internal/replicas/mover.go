package replicas

import (
	"cmp"
	"slices"
	"time"
	"unique"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// mover is what is known of a pod that is starting or leaving, beside its edges. Each time is the earliest at
// which the state was seen, so no kubelet's clock is in it, or zero.
type mover struct {
	id   uint64
	node string
	// startup is never changed, only replaced.
	*startup

	// born is its creation, even if it was not seen starting.
	born period.Millis
	// deleted is when it was told to stop, and killedBy when its grace period ends.
	deleted, killedBy period.Millis
	left              period.Millis
	// surged is since when it is a pod beyond those that the workload wants, as of its state at surgeSeen.
	surged, surgeSeen period.Millis
	// isTaken is true if it was evicted or lost with its node. Otherwise its own controller may have deleted it.
	isTaken bool
}

// startup is a pod's way to being Ready.
type startup struct {
	name string

	created, unschedulable, bound, running period.Millis
	// seen is the last time that it was seen with no node.
	seen period.Millis
	// scheduling and starting are the last obstacles on either side of its binding.
	scheduling, starting *datedObstacle
}

// unseenStartup is that of each pod that was not seen starting.
var unseenStartup startup

type datedObstacle struct {
	lifecycle.Obstacle
	at period.Millis
}

// orNone lets the many pods that meet no obstacle keep none.
func (d *datedObstacle) orNone() datedObstacle {
	if d == nil {
		return datedObstacle{}
	}
	return *d
}

// updated returns the later of the two.
func (d *datedObstacle) updated(o lifecycle.Obstacle, at period.Millis) *datedObstacle {
	if o.Reason == "" || at < d.orNone().at {
		return d
	}
	return &datedObstacle{o, at}
}

func earliest(a, b period.Millis) period.Millis {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

func (s *shard) search(pod uint64) (int, bool) {
	return slices.BinarySearchFunc(s.movers, pod, func(m *mover, pod uint64) int { return cmp.Compare(m.id, pod) })
}

// moverOf is nil for a pod that just runs.
func (r *replicas) moverOf(pod uint64) *mover {
	part := r.shardOf(pod)
	if i, found := part.search(pod); found {
		return part.movers[i]
	}
	return nil
}

func (r *replicas) movers(yield func(*mover) bool) {
	for i := range r.shards {
		for _, m := range r.shards[i].movers {
			if !yield(m) {
				return
			}
		}
	}
}

// change lets edit add to what is known of the pod.
func (r *replicas) change(name, uid string, edit func(*mover)) {
	id := idOfName(name, uid)
	m := r.moverOf(id)
	if m == nil {
		m = &mover{id: id, startup: &unseenStartup}
		part := r.shardOf(id)
		i, _ := part.search(id)
		part.movers = slices.Insert(part.movers, i, m)
		r.added()
	}
	before := *m
	edit(m)
	if *m != before {
		r.summary.Store(nil)
	}
}

// ObserveStartup adds a state of a pod that is not Ready.
func (s Store) ObserveStartup(state *lifecycle.Startup, seen time.Time) {
	at := period.ToMillis(seen)
	s.of(state.Workload).change(state.Pod, state.UID, func(m *mover) {
		if next := m.with(state, seen); next != *m.startup {
			m.startup = &next
		}
		if state.Dropped {
			m.deleted, m.left = earliest(m.deleted, at), earliest(m.left, at)
		}
	})
}

func (s startup) with(state *lifecycle.Startup, seen time.Time) startup {
	at := period.ToMillis(seen)
	s.name, s.created = cmp.Or(s.name, state.Pod), earliest(s.created, period.ToMillis(cmp.Or(state.Created, seen)))
	if state.Unschedulable {
		s.unschedulable = earliest(s.unschedulable, at)
	}
	if state.Running {
		s.running = earliest(s.running, at)
	}
	if state.Bound {
		s.bound, s.starting = earliest(s.bound, at), s.starting.updated(state.Obstacle, at)
	} else {
		s.seen, s.scheduling = max(s.seen, at), s.scheduling.updated(state.Obstacle, at)
	}
	return s
}

func (s Store) observeSurge(p *lifecycle.Pod) {
	if p.Surged.IsZero() {
		r := s.workloads[p.Workload()]
		if r == nil {
			return
		}
		if m := r.moverOf(idOf(p)); m == nil || m.surgeSeen == 0 {
			return
		}
	}
	s.of(p.Workload()).change(p.Name, p.UID, func(m *mover) {
		if seen := period.ToMillis(p.Seen); seen >= m.surgeSeen {
			m.surged, m.surgeSeen = period.ToMillis(p.Surged), seen
		}
	})
}

func (s Store) observeFate(p *lifecycle.Pod) {
	if p.Unready.IsZero() && p.Began().IsZero() {
		return
	}
	s.of(p.Workload()).change(p.Name, p.UID, func(m *mover) {
		m.node, m.born = unique.Make(cmp.Or(p.Node, m.node)).Value(), earliest(m.born, period.ToMillis(p.Created))
		m.isTaken = m.isTaken || !p.Evicted.IsZero() || !p.Killed.At.IsZero() || p.Collected || p.Rejected
		m.left = earliest(m.left, period.ToMillis(p.Left()))
		if p.Deleted.Known {
			m.deleted = earliest(m.deleted, period.ToMillis(p.Deleted.At))
			m.killedBy = earliest(m.killedBy, period.ToMillis(p.Deleted.At.Add(time.Duration(p.Deleted.Granted)*time.Second)))
		}
	})
}

// EndUnbound ends the pods that never got a node and that a complete list lacked.
func (s Store) EndUnbound(list period.Period) {
	from, until := period.ToMillis(list.From), period.ToMillis(list.Until)
	for _, r := range s.workloads {
		for m := range r.movers {
			if m.bound == 0 && m.node == "" && m.left == 0 && m.seen < from && len(r.edgesOf(m.id)) == 0 {
				m.left = until
				r.summary.Store(nil)
			}
		}
	}
}

// hasSettled reports whether the pod had left by then, or was ready.
func (r *replicas) hasSettled(m *mover, cut period.Millis) bool {
	if m.left != 0 {
		return m.left < cut
	}
	edges := r.edgesOf(m.id)
	if endedBefore(edges, cut) {
		return true
	}
	if m.surged != 0 {
		return false
	}
	transitions := appendTransitions(nil, edges)
	last := len(transitions) - 1
	return last >= 0 && transitions[last].ready && transitions[last].at < cut
}
