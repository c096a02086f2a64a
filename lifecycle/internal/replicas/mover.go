package replicas

import (
	"cmp"
	"maps"
	"time"
	"unique"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// mover is what is known of a pod that is starting or leaving, beside its edges. Each time is the earliest at
// which the state was seen, so no kubelet's clock is in it, or zero.
type mover struct {
	id uint64
	// name is only that of a pod that was seen starting.
	name, node string

	created, unschedulable, bound, running period.Millis
	// seen is the last time that it was seen with no node.
	seen period.Millis
	// scheduling and starting are the last obstacles on either side of its binding.
	scheduling, starting *datedObstacle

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

// change lets edit add to what is known of the pod.
func (r *replicas) change(name, uid string, edit func(*mover)) {
	id := idOfName(name, uid)
	if r.movers[id] == nil {
		if r.movers == nil {
			r.movers = map[uint64]*mover{}
		}
		r.movers[id] = &mover{id: id}
	}
	m := r.movers[id]
	before := *m
	edit(m)
	if *m != before {
		r.summary.Store(nil)
	}
}

// ObserveStartup adds a state of a pod that is not Ready.
func (s Store) ObserveStartup(startup *lifecycle.Startup, seen time.Time) {
	at := period.ToMillis(seen)
	s.of(startup.Workload).change(startup.Pod, startup.UID, func(m *mover) {
		m.name, m.created = cmp.Or(m.name, startup.Pod), earliest(m.created, period.ToMillis(cmp.Or(startup.Created, seen)))
		if startup.Unschedulable {
			m.unschedulable = earliest(m.unschedulable, at)
		}
		if startup.Running {
			m.running = earliest(m.running, at)
		}
		if startup.Dropped {
			m.deleted, m.left = earliest(m.deleted, at), earliest(m.left, at)
		}
		if !startup.Bound {
			m.seen = max(m.seen, at)
			m.scheduling = m.scheduling.updated(startup.Obstacle, at)
			return
		}
		m.bound = earliest(m.bound, at)
		m.starting = m.starting.updated(startup.Obstacle, at)
	})
}

func (s Store) observeSurge(p *lifecycle.Pod) {
	if p.Surged.IsZero() {
		r := s.workloads[p.Workload()]
		if r == nil || len(r.movers) == 0 || r.movers[idOf(p)] == nil || r.movers[idOf(p)].surgeSeen == 0 {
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
		for _, m := range r.movers {
			if m.bound == 0 && m.node == "" && m.left == 0 && m.seen < from && len(r.edgesOf(m.id)) == 0 {
				m.left = until
				r.summary.Store(nil)
			}
		}
	}
}

// forgetMovers drops those that had settled by then, either way.
func (r *replicas) forgetMovers(cut period.Millis) {
	maps.DeleteFunc(r.movers, func(id uint64, m *mover) bool {
		if m.left != 0 {
			return m.left < cut
		}
		edges := r.edgesOf(id)
		if endedBefore(edges, cut) {
			return true
		}
		if m.surged != 0 {
			return false
		}
		transitions := appendTransitions(nil, edges)
		last := len(transitions) - 1
		return last >= 0 && transitions[last].ready && transitions[last].at < cut
	})
	if len(r.movers) == 0 {
		r.movers = nil
	}
}
