package births

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// mostPods bounds a node on which a DaemonSet's pods fail for days. The oldest that are gone make room.
const mostPods = 100

// pods are the DaemonSet pods of one node that were seen before they were Ready.
type pods struct {
	all  []pod
	seen time.Time
}

type pod struct {
	lifecycle.StartingPod
	created, seen  time.Time
	wasReady, gone bool
}

// observe reports whether the pod is one to follow.
func (ps *pods) observe(o *lifecycle.Observation) bool {
	state := o.Pod
	isReady := !state.ReadySince.IsZero()
	i := slices.IndexFunc(ps.all, func(p pod) bool { return p.Name == state.Name && p.Namespace == state.Namespace })
	if i < 0 {
		if isReady || !ps.makeRoom() {
			return false
		}
		i = len(ps.all)
		first := lifecycle.StartingPod{Namespace: state.Namespace, Name: state.Name, Owner: state.Owner}
		ps.all = append(ps.all, pod{StartingPod: first, created: state.Created})
	}
	p := &ps.all[i]
	p.Fault = cmp.Or(p.Fault, o.PodFault)
	if !o.Seen.Before(p.seen) {
		p.seen, p.gone = o.Seen, state.Removed || state.Deleted.Known
		p.Waiting = !isReady && !p.gone
		if p.Waiting && p.wasReady {
			p.Fault = cmp.Or(p.Fault, lifecycle.NotTurningReady)
		}
		p.wasReady = p.wasReady || isReady
	}
	ps.seen = lifecycle.Latest(ps.seen, o.Seen)
	ps.spread(p)
	return true
}

// spread gives a fault to each pod of the DaemonSet, since a pod that fails is made again under another name.
func (ps *pods) spread(changed *pod) {
	for i := range ps.all {
		if p := &ps.all[i]; p.Namespace == changed.Namespace && p.Owner == changed.Owner {
			changed.Fault = cmp.Or(changed.Fault, p.Fault)
			p.Fault = cmp.Or(p.Fault, changed.Fault)
		}
	}
}

func (ps *pods) makeRoom() bool {
	if i := slices.IndexFunc(ps.all, func(p pod) bool { return p.gone }); i >= 0 && len(ps.all) >= mostPods {
		ps.all = slices.Delete(ps.all, i, i+1)
	}
	return len(ps.all) < mostPods
}

// adopt leaves out the pods of an earlier node of that name.
func (ps *pods) adopt(early *pods, nodeCreated time.Time) {
	for _, p := range early.all {
		if !p.created.Before(nodeCreated.Add(-lifecycle.Tolerance)) {
			ps.all = append(ps.all, p)
		}
	}
}

func (ps *pods) sorted() (all []lifecycle.StartingPod) {
	for _, p := range ps.all {
		all = append(all, p.StartingPod)
	}
	slices.SortFunc(all, func(a, b lifecycle.StartingPod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return all
}
