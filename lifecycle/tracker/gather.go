package tracker

import (
	"slices"
	"sync"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/budgets"
	"github.com/nodeobit/nodeobit/lifecycle/internal/derive"
	"github.com/nodeobit/nodeobit/lifecycle/internal/history"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
	"github.com/nodeobit/nodeobit/lifecycle/internal/replicas"
)

// disruptionsOf can run several at once, unless the view is of one machine only.
func (v *sharedView) disruptionsOf(m lifecycle.Machine) (found []*lifecycle.Disruption) {
	canOpen := func(h *history.History) bool { return h.Has(derive.CanOpen) }
	if !slices.ContainsFunc(v.t.machines.nodes[m.Node], canOpen) && !slices.ContainsFunc(v.t.machines.claimsOf(m), canOpen) {
		return nil
	}
	withScratch(func(s *derive.Scratch) {
		found = derive.Disruptions(v.gather(m, s))
		for i := range found {
			if v.derived != nil {
				found[i] = v.derived(found[i])
			}
			found[i].Facts = slices.Clone(found[i].Facts)
		}
	})
	return found
}

func withScratch(use func(*derive.Scratch)) {
	scratch := scratches.Get().(*derive.Scratch)
	use(scratch)
	scratch.Reset()
	scratches.Put(scratch)
}

var scratches = sync.Pool{New: func() any { return new(derive.Scratch) }}

// gather reads what the machine's disruptions follow from.
func (v *sharedView) gather(m lifecycle.Machine, scratch *derive.Scratch) *derive.Input {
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
		Scratch:  scratch,
	}
	if l := t.leases[m.Node]; l != nil {
		in.Lease = l.Lease
	}
	for _, h := range t.machines.nodes[m.Node] {
		in.Nodes = append(in.Nodes, evidenceOf(h, scratch))
	}
	for _, h := range t.machines.claimsOf(m) {
		claim := evidenceOf(h, scratch)
		claim.Mentions = t.files.mentionsOf(lifecycle.Machine{Claim: h.Claim})
		in.Claims = append(in.Claims, claim)
	}
	return in
}

func evidenceOf(h *history.History, scratch *derive.Scratch) *derive.Evidence {
	return &derive.Evidence{Summary: h.Summary, Facts: h.Timeline(scratch.Facts), FirstSign: h.Span().From}
}

// sharedView reads what all machines share, as of one time. It is of no use once the tracker has changed.
type sharedView struct {
	t   *Tracker
	now time.Time
	// disrupted has a [period.Set] for each node that was asked about. The nodes of a wave all ask about the same few.
	disrupted sync.Map
	// only is the node of a view that derives no other machine. Its pods can use the tracker's buffer.
	only string
	// derived is [Audit.Derived], or nil.
	derived func(*lifecycle.Disruption) *lifecycle.Disruption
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
		withScratch(func(s *derive.Scratch) { known = derive.Disrupted(v.gather(lifecycle.Machine{Node: node}, s)) })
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
			launch.Created = claim.First(lifecycle.ClaimCreated).At
			launch.Watched, launch.Initialized = claim.Watched, claim.First(lifecycle.Initialized).At
		}
		launches = append(launches, launch)
	}
	return launches
}
