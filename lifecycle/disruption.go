package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

// actionMemory is how long before its disruption opens an action can belong to it: an unregistered
// node is drained ahead of its timeout.
const actionMemory = 20 * time.Minute

// Disruption is one episode in one node's life.
type Disruption struct {
	Subject
	Traits
	Attribution
	Outcome Outcome `json:"outcome"`
	TraceID string  `json:"traceID"`

	Start time.Time `json:"start"`
	// End is when the outcome was reached.
	End time.Time `json:"end,omitzero"`
	// AsOf is the "now" that it was derived for.
	AsOf time.Time `json:"asOf"`
	// Closed means that nothing more is awaited.
	Closed bool `json:"closed"`

	Steps   []Step   `json:"steps"`
	Drain   Wait     `json:"drain,omitzero"`
	Detach  Wait     `json:"detach,omitzero"`
	Outages []Outage `json:"outages,omitempty"`
	// Pods are those that were on the node at any time during the episode.
	Pods []Pod `json:"pods,omitempty"`
	// Impact lists the workloads that lost a ready pod.
	Impact []Impact `json:"impact,omitempty"`
	// Volumes are those that were still attached after the drain.
	Volumes []Volume `json:"volumes,omitempty"`
	Actions []Action `json:"actions,omitempty"`
	// Replacements names the NodeClaims that were launched to replace the node.
	Replacements []string `json:"replacements,omitempty"`
	Links        []Link   `json:"links,omitempty"`

	// LastHeard is the kubelet's last Lease renewal.
	LastHeard time.Time `json:"lastHeard,omitzero"`
	// SilentBy is when the kubelet had surely stopped, if its renewals have ended while the node still reads as Ready.
	SilentBy time.Time `json:"silentBy,omitzero"`
	// ClockOffsetSeconds is how far the kubelet's clock was ahead, or behind if it is negative. Its stamps
	// are corrected by that. It is zero for an offset of 5 seconds or less.
	ClockOffsetSeconds float64 `json:"clockOffsetSeconds,omitempty"`
	// PresentUntil is the latest time at which the Node or the NodeClaim is shown to exist.
	PresentUntil time.Time `json:"presentUntil,omitzero"`
	// Superseded is when a new node took the name.
	Superseded time.Time `json:"superseded,omitzero"`
	Coverage   Coverage  `json:"coverage"`
	Facts      Facts     `json:"facts"`
}

// Coverage says which evidence there was, and so what silence means.
type Coverage struct {
	// Node and Claim are true if that object's own state was seen, and Watched if all of it was.
	Node    bool `json:"node"`
	Claim   bool `json:"nodeClaim"`
	Watched bool `json:"watched"`
	// Pods is true if every pod of the node is known.
	Pods  bool `json:"pods"`
	Lease bool `json:"lease"`
}

// disruption derives the episode. Next is when the one after it opened, if there is one.
func (l *life) disruption(e *episode, next, now time.Time) Disruption {
	d := Disruption{
		Subject: l.Subject, Traits: l.traits, Outcome: e.outcome, Start: e.opener.At, End: e.end, AsOf: now,
		Superseded: l.superseded, Facts: withoutRedundant(e.facts), Coverage: l.coverage(stretch{e.opener.At, cmp.Or(e.end, now)}),
	}
	d.Pods = l.podsDuring(&d, next)
	d.addShutdownOfPods()
	d.completeHearsay()
	d.settleProfiles()
	d.doubtLeftDrained()
	d.Outages = outagesOf(&d)
	l.askLease(&d)
	if len(d.Outages) > 0 {
		d.Start = Earliest(d.Start, d.Outages[0].Start)
	}
	l.markGaps(&d, e.traceID)
	d.addEmptyCordon(e.opener)
	d.Attribution = attribute(&d, e.opener)
	d.Drain = drainOf(&d)
	d.holdDumpedPods(l.node.seen)
	if !d.Drain.Start.IsZero() {
		for i := range d.Pods {
			l.tracker.nameBudget(&d.Pods[i], d.Drain.Start, now)
		}
	}
	d.Detach, d.Volumes = detachOf(&d, l.tracker.volumes[l.Node])
	d.addBlockingCall()
	d.Actions = l.actionsDuring(&d)
	d.Replacements = l.tracker.replacementsOf(&d)
	d.Links = linksFromFacts(d.Facts)
	d.TraceID = cmp.Or(e.traceID, traceID(&d, e.opener))
	d.Impact = l.tracker.impactOf(&d, l.watchedUntil(now))
	d.PresentUntil, d.Closed = l.presentUntil(&d), l.settled(&d) && !d.followsWorkloads()
	d.Steps = stepsOf(&d)
	return d
}

// coverage leaves out a recording that did not run at the time.
func (l *life) coverage(during stretch) Coverage {
	isWatched := l.isWatched(during)
	shows := func(h *history) bool { return !h.seen.IsZero() && (isWatched || !h.watched) }
	heard := l.tracker.leases[l.Node]
	return Coverage{
		Node: shows(l.node), Claim: shows(l.claim), Watched: isWatched && (l.node.watched || l.claim.watched),
		Pods: isWatched && l.tracker.podsWatched, Lease: heard != nil && (isWatched || !heard.watched),
	}
}

// withoutRedundant leaves out the facts that only served to cut the episode: evictions, which the pods hold,
// and samples of a level that did not hold before either.
func withoutRedundant(facts Facts) Facts {
	kept := make(Facts, 0, len(facts))
	holds := map[FactKind]bool{}
	for i, f := range facts {
		endsNothing := f.Off && !holds[f.Kind] && (f.Kind != Tainted || i < len(facts)-1)
		if levelOf(f.Kind) != "" {
			holds[f.Kind] = !f.Off
		}
		if f.Kind != PodEvicted && !endsNothing {
			kept = append(kept, f)
		}
	}
	return kept
}

func (l *life) podsDuring(d *Disruption, next time.Time) []Pod {
	until := next // what follows a node's end under its name is another machine's
	if d.Outcome != OutcomeTerminated && !d.End.IsZero() {
		until = d.End.Add(noticeTime)
	}
	candidates := l.sweep().between(d.Start.Add(-Tolerance), until)
	pods, deadline, watchedUntil := candidates[:0], d.Facts.lastUntil(Deadline), l.watchedUntil(d.AsOf)
	for _, p := range candidates {
		lastSeenBefore := p.Watched && !d.Coverage.Pods && Latest(p.AliveUntil, p.began()).Before(d.Start.Add(-Tolerance))
		if lastSeenBefore || d.overBy(p.Created) {
			continue
		}
		switch {
		case !p.Finished.IsZero():
			p.AliveUntil = p.Finished
		case p.Watched && p.Gone.IsZero():
			p.AliveUntil = watchedUntil
		}
		if p.deletedFor(deadline) {
			p.ForcedBy = deadline
		}
		pods = append(pods, p)
	}
	return pods
}

// deletedFor recognizes a deadline's deletion without its Event: nothing evicted the pod first, and
// its grace period ends with the deadline.
func (p *Pod) deletedFor(deadline time.Time) bool {
	evictedFirst := !p.Evicted.IsZero() && !p.Evicted.After(p.Deleted.At)
	due := p.Deleted.At.Add(time.Duration(p.Deleted.Granted) * time.Second)
	return p.Deleted.Known && !evictedFirst && due.Sub(deadline).Abs() <= Tolerance
}

// addShutdownOfPods infers the announcement from its victims: a deleted Node cannot carry it, and
// Unknown overwrites it.
func (d *Disruption) addShutdownOfPods() {
	if d.Facts.Has(Shutdown) {
		return
	}
	shutdown := Fact{Kind: Shutdown, Inferred: true}
	for _, p := range d.Pods {
		inEpisode := d.Outcome == OutcomeTerminated || d.End.IsZero() || p.Killed.At.Before(d.End)
		if inEpisode && precedes(p.Killed.At, shutdown.At) {
			shutdown.At, shutdown.Source = p.Killed.At, p.Source
		}
	}
	if !shutdown.At.IsZero() {
		d.Facts = append(d.Facts, shutdown)
		sortFacts(d.Facts)
	}
}

func (l *life) actionsDuring(d *Disruption) []Action {
	from := d.Start.Add(-Tolerance)
	if !d.Facts.Has(Registered) {
		from = d.Start.Add(-actionMemory)
	}
	from = Latest(from, l.node.retired)
	actions := slices.DeleteFunc(slices.Clone(l.actions), func(a Action) bool {
		return a.At.Before(from) || d.overBy(a.At.Add(-l.tracker.options.Settle))
	})
	slices.SortFunc(actions, func(a, b Action) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Detail, b.Detail))
	})
	return slices.Compact(actions)
}

func (l *life) presentUntil(d *Disruption) time.Time {
	var until time.Time
	nodeGone := d.Facts.First(NodeGone)
	dumpPrecedesEnd := !l.node.seen.IsZero() && nodeGone.At.After(l.node.seen)
	for h, gone := range map[*history]Fact{l.node: nodeGone, l.claim: d.Facts.First(ClaimGone)} {
		switch {
		case gone.Kind != "" && !gone.Inferred:
			until = Latest(until, gone.At)
		case gone.Kind == "" && h.watched:
			until = Latest(until, l.watchedUntil(d.AsOf))
		case gone.Kind == "" && (!h.seen.IsZero() && !h.seen.Before(d.End) || h.isPastDraining() && !dumpPrecedesEnd):
			until = Latest(until, d.AsOf)
		default:
			until = Latest(until, h.seen)
		}
	}
	return until
}

func (l *life) settled(d *Disruption) bool {
	last := d.End
	if d.Outcome == OutcomeTerminated {
		claimGone := d.Facts.First(ClaimGone).At
		if l.claim.watched && claimGone.IsZero() {
			return false
		}
		last = Latest(last, claimGone)
	}
	return !last.IsZero() && !d.AsOf.Before(last.Add(l.tracker.options.Settle))
}

// Terminated is the terminate call, or the zero Fact.
func (d *Disruption) Terminated() Fact { return d.Facts.First(TerminateCalled) }

// Deleted is the first request to delete the NodeClaim or the Node, or the zero Fact.
func (d *Disruption) Deleted() Fact { return d.Facts.First(ClaimDeleted, NodeDeleted) }

// Born is when the Node, or failing that its NodeClaim, was created; zero if that is not known.
func (d *Disruption) Born() time.Time {
	return cmp.Or(d.Facts.First(Created).At, d.Facts.First(ClaimCreated).At, d.Facts.First(Registered).At)
}

// DrainedByKarpenter reports whether the drain follows Karpenter's rules.
func (d *Disruption) DrainedByKarpenter() bool {
	return slices.ContainsFunc(d.Facts, func(f Fact) bool {
		return f.Actor == Karpenter && (f.Kind == Draining || f.Kind == DrainFinished || f.Kind == Tainted || f.Kind == Chosen)
	})
}
