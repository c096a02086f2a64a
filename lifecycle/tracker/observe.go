package tracker

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/clock"
	"github.com/nodeobit/nodeobit/lifecycle/internal/derive"
	"github.com/nodeobit/nodeobit/lifecycle/internal/history"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// Observe adds evidence. Neither order nor repetition changes what follows from it.
func (t *Tracker) Observe(o lifecycle.Observation) {
	t.now = lifecycle.Latest(t.now, o.Seen)
	if o.Source.File != "" {
		t.files.note(&o)
	}
	if o.Source.Watched {
		t.observeArrival(&o)
		t.clocks.Learn(&o)
	}
	if o.About.Name() != "" {
		t.observeMachine(&o)
	}
	if o.Pod != nil {
		t.observePod(&o)
	}
	t.observeWorkload(&o)
	t.observeBirth(&o)
	t.pools.Observe(&o)
	if o.Budget != nil {
		t.budgets.Observe(*o.Budget, o.Seen, o.Source)
	}
	if o.Volume != nil {
		t.volumes.observe(*o.Volume)
		t.machines.touch(o.Volume.Node)
	}
	if o.List != nil {
		t.endMissing(o.List.Of, period.Of(o.List.Began, o.Seen))
	}
}

// Unobserved says that the changes of one kind were missed for a time, from the zero time for a process
// that has just started. Every disruption that this touches gets a [lifecycle.Unobserved] fact.
func (t *Tracker) Unobserved(of lifecycle.Object, from, until time.Time) {
	missed := period.Of(from.UTC().Truncate(time.Millisecond), until.UTC().Truncate(time.Millisecond))
	t.watch.Gaps = append(t.watch.Gaps, derive.Gap{Of: of, Period: missed})
}

func (t *Tracker) observeWorkload(o *lifecycle.Observation) {
	switch {
	case o.Startup != nil:
		t.replicas.ObserveStartup(o.Startup, o.Seen)
	case o.Scale != nil:
		t.replicas.ObserveScale(o.Scale, o.Seen)
	case o.Complaint != nil:
		t.replicas.ObserveComplaint(o.Complaint)
	case o.FailedJob != nil:
		job := *o.FailedJob
		job.Source = o.Source
		t.observeFailedJob(job)
	}
}

// observeFailedJob keeps the first news of the last failure: a Job's name can be used again.
func (t *Tracker) observeFailedJob(job lifecycle.FailedJob) {
	known := t.jobs[job.Workload]
	if job.At.Sub(known.At).Abs() <= lifecycle.Tolerance {
		job.At = lifecycle.Earliest(job.At, known.At)
	} else if job.At.Before(known.At) {
		return
	}
	t.jobs[job.Workload] = job
}

// observeArrival learns how late the watch is.
func (t *Tracker) observeArrival(o *lifecycle.Observation) {
	t.watch.Began = lifecycle.Earliest(t.watch.Began, o.Seen)
	isListed := o.Seen.Sub(t.watch.Began) <= lifecycle.Tolerance
	if !o.Written.IsZero() && (!isListed || o.Written.After(o.Seen)) {
		t.clocks.LearnDelay(o.Written, o.Seen)
	}
}

func (t *Tracker) observeMachine(o *lifecycle.Observation) {
	corrector := t.clocks.CorrectorFor(o.About.Node, o.Seen)
	if o.StateOf == lifecycle.ObjectLease {
		t.leases.observe(o, corrector)
		if o.Renewal != nil && o.Renewal.Fresh && o.Source.Watched {
			t.watch.hear(o.About.Node, o.Renewal, o.Seen)
		}
		if t.onlyRenews(o) {
			return
		}
	}
	h, news := t.machines.identify(o.About, o.StateOf)
	h.LearnTraits(o.Traits)
	if o.StateOf == lifecycle.ObjectNode || o.StateOf == lifecycle.ObjectClaim {
		h.Seen, h.Watched = lifecycle.Latest(h.Seen, o.Seen), h.Watched || o.Source.Watched
		t.machines.touchOwnerOf(h.Subject, MinorChange)
		if offset := t.clocks.OffsetOf(o.About.Node); offset.Measured || offset.Guessed {
			h.ClockOffset = offset.Ahead
		}
	}
	for _, f := range o.Facts {
		if f.Kind == lifecycle.Replacing {
			t.machines.noteLaunch(h.Claim, f.At)
		}
		news = addFact(h, f, o, corrector) || news
	}
	if !o.Announced.IsZero() && o.Source.File != "" { // a live process has its own report of that
		o.Action = new(lifecycle.Announcing(o.Announced))
	}
	if o.Action != nil && !slices.Contains(h.Actions, *o.Action) {
		h.Actions = append(h.Actions, *o.Action)
		t.machines.touchOwnerOf(h.Subject, MinorChange)
	}
	if news {
		t.machines.touchOwnerOf(h.Subject, AnyChange)
	}
}

// onlyRenews spares each node of a live cluster a history for its Lease alone. That a Lease has an owner matters only once it
// is known to have had none, so until then the last such fact is put aside.
func (t *Tracker) onlyRenews(o *lifecycle.Observation) bool {
	l := t.leases[o.About.Node]
	isLive, isOwned := o.Source == lifecycle.WatchedState, len(o.Facts) == 1 && o.Facts[0].Off
	if isLive && isOwned && t.machines.byUID[nodeID{name: o.About.Node}] == nil {
		l.owned = max(l.owned, period.ToMillis(o.Facts[0].At))
		return true
	}
	if l.owned != 0 {
		o.Facts, l.owned = append(slices.Clip(o.Facts), ownedAt(l.owned.Time())), 0
	}
	return false
}

// addFact reports whether the fact was news. What a watch shows of a Node is put on the API server's clock.
func addFact(h *history.History, f lifecycle.Fact, o *lifecycle.Observation, corrector clock.Corrector) bool {
	if f.Source.Kind == "" {
		f.Source = o.Source
	}
	if !o.Source.Watched || o.StateOf != lifecycle.ObjectNode && !o.ByKubelet {
		return h.Add(f)
	}
	offset := corrector.Fact(&f)
	return h.AddWatched(f, offset, o)
}

func (t *Tracker) observePod(o *lifecycle.Observation) {
	p := *o.Pod
	t.pods.Amend(&p, func(known *lifecycle.Pod) {
		t.redate(&p, known, o)
		if o.Source.File != "" {
			p.NoteLine(o.Seen, o.Source)
		}
		if !o.ServedSince.IsZero() && p.Watched && known.ReadySince.IsZero() { // nothing watched while it was Ready
			t.replicas.WasReady(&p, o.ServedSince)
		}
		if p.Fate != (lifecycle.Fate{}) && p.Source.Kind == "" {
			p.Source = o.Source
		}
	})
	t.countPod(&p)
}

// redate corrects the stamps of the pod's kubelet.
func (t *Tracker) redate(p, known *lifecycle.Pod, o *lifecycle.Observation) {
	switch {
	case p.Watched, o.Source.Watched && o.ByKubelet:
		t.clocks.CorrectorFor(p.Node, o.Seen).Pod(p, known)
	case p.Unready.Sub(p.Created) <= lifecycle.Tolerance: // a new pod starts unready
		p.Unready = time.Time{}
	}
}

// countPod follows the storing of a pod.
func (t *Tracker) countPod(p *lifecycle.Pod) {
	t.watch.HasPods = t.watch.HasPods || p.Watched
	t.replicas.Observe(p)
	change := MinorChange
	if p.Watched && p.Fate == (lifecycle.Fate{}) {
		change = PodRuns
	}
	if p.Node != "" {
		t.machines.markChanged(lifecycle.Machine{Node: p.Node}, change)
	}
}
