package tracker

import (
	"sync"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/budgets"
	"github.com/nodeobit/nodeobit/lifecycle/internal/derive"
	"github.com/nodeobit/nodeobit/lifecycle/internal/history"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
	"github.com/nodeobit/nodeobit/lifecycle/internal/replicas"
)

// gather reads what the machine's disruptions follow from. It changes nothing, so several can run at once.
func (v *sharedView) gather(m lifecycle.Machine) *derive.Input {
	t := v.t
	in := &derive.Input{
		Options:  t.options,
		Now:      v.now,
		Machine:  m,
		Mentions: t.files.mentionsOf(lifecycle.Machine{Node: m.Node}),
		Clock:    t.clocks.OffsetOf(m.Node),
		Volumes:  t.volumes[m.Node],
		Watch:    &t.watch.Watch,
		Cluster:  v,
	}
	if l := t.leases[m.Node]; l != nil {
		in.Lease = l.Lease
	}
	for _, h := range t.machines.nodes[m.Node] {
		in.Nodes = append(in.Nodes, evidenceOf(h))
	}
	for _, h := range t.machines.claimsOf(m) {
		claim := evidenceOf(h)
		claim.Mentions = t.files.mentionsOf(lifecycle.Machine{Claim: h.Claim})
		in.Claims = append(in.Claims, claim)
	}
	return in
}

func evidenceOf(h *history.History) *derive.Evidence {
	return &derive.Evidence{Summary: h.Summary, Facts: h.Timeline(), FirstSign: h.Span().From}
}

// sharedView reads what all machines share, as of one time. It is of no use once the tracker has changed.
type sharedView struct {
	t   *Tracker
	now time.Time
	// disrupted has a [period.Set] for each node that was asked about. The nodes of a wave all ask about the same few.
	disrupted sync.Map
	// only is the node of a view that derives no other machine. Its pods can use the tracker's buffer.
	only string
}

func (v *sharedView) PodsOn(node string) []lifecycle.Pod {
	if v.only == "" || node != v.only {
		return v.t.pods.On(node)
	}
	v.t.podBuffer, v.only = v.t.pods.OnInto(v.t.podBuffer, node), ""
	return v.t.podBuffer
}

func (v *sharedView) RefusalOf(p *lifecycle.Pod, during period.Period) budgets.Refusal {
	return v.t.budgets.RefusalOf(p, during)
}

func (v *sharedView) ImpactOf(q replicas.Question) (lifecycle.Impact, bool) {
	return v.t.replicas.ImpactOf(q)
}

func (v *sharedView) ObstacleOf(w lifecycle.Workload, during period.Period) lifecycle.Obstacle {
	return v.t.replicas.ObstacleOf(w, during)
}

func (v *sharedView) FailureOf(job lifecycle.Workload) lifecycle.FailedJob { return v.t.jobs[job] }

func (v *sharedView) WasDisrupted(node string, at time.Time) bool {
	known, found := v.disrupted.Load(node)
	if !found {
		known = derive.Disrupted(v.gather(lifecycle.Machine{Node: node}))
		v.disrupted.Store(node, known)
	}
	times, _ := known.(period.Set)
	return !times.Around(at).From.IsZero()
}

func (v *sharedView) LaunchedAt(second int64) (launches []derive.Launch) {
	for _, name := range v.t.machines.launches[second] {
		launch := derive.Launch{Subject: lifecycle.Subject{Claim: name}}
		if claim := v.t.machines.claims[name]; claim != nil {
			launch.Subject, launch.Replacing = claim.Subject, claim.Moments(lifecycle.Replacing)
			launch.Watched, launch.Initialized = claim.Watched, claim.First(lifecycle.Initialized).At
		}
		launches = append(launches, launch)
	}
	return launches
}
