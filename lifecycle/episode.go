package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

const (
	// noticeTime is how long before an episode opens a notice can still explain it.
	noticeTime = 5 * time.Minute
	// afterlife is how long evidence can trail a Node's removal. Later evidence under a name alone is
	// about another machine.
	afterlife = 15 * time.Minute
)

// episode is the stretch of a life that becomes one [Disruption].
//
//	          taint, deletion, eviction under a cordon, or down after Ready
//	(none) ────────────────────────────────────────────────────────────────> in-progress
//	  ^                                                                          │
//	  ├── cancelled: every marker withdrawn, never down <────────────────────────┤
//	  ├── recovered: Ready again and no disruptor left  <────────────────────────┤
//	  └── drained:   only cordoned, emptied, left alone <────────────────────────┤
//	      terminated: the Node is gone                  <────────────────────────┘
type episode struct {
	opener Fact
	// facts are those of the episode, after the ones that set the scene for it.
	facts   Facts
	end     time.Time
	outcome Outcome
	traceID string // if pinned

	chosen, wentDown, deleted, rebooting bool
}

// walker cuts a life's facts into episodes.
type walker struct {
	*life
	done  []*episode
	open  *episode
	scene Facts // since the last episode, and the levels that outlasted it

	joining, beenReady, down, tainted, cordoned bool
	lastEviction                                Fact
}

func (l *life) episodes(now time.Time) []*episode {
	facts := l.withEvictions()
	w := walker{life: l, scene: make(Facts, 0, len(facts))}
	for _, f := range facts {
		w.leaveDrained(f.At)
		w.step(f)
	}
	w.leaveDrained(now)
	if w.open != nil {
		w.done = append(w.done, w.open)
	}
	l.applyPins(w.done)
	retired := Latest(l.node.retired, l.claim.retired)
	return slices.DeleteFunc(w.done, func(e *episode) bool { return e.opener.At.Before(retired) || l.endsWithItsPod(e) })
}

func (l *life) withEvictions() Facts {
	if !l.facts.Has(Cordoned) {
		return l.facts
	}
	markDrainByDeletion(l.pods(), l.facts)
	facts := slices.Clone(l.facts)
	for _, p := range l.pods() {
		if evicted := cmp.Or(p.drainedAt(), stoppedByDrain(&p, l.facts)); !evicted.IsZero() {
			facts = append(facts, Fact{Kind: PodEvicted, At: evicted, Detail: p.Key(), Source: Source{Kind: FromState}})
		}
	}
	sortFacts(facts)
	return facts
}

func (l *life) applyPins(episodes []*episode) {
	for _, p := range slices.Concat(l.node.pins, l.claim.pins) {
		var nearest *episode
		for _, e := range episodes {
			covers := !p.at.Before(e.opener.At.Add(-Tolerance)) && (e.outcome == OutcomeTerminated || e.end.IsZero() || !p.at.After(e.end))
			if covers && (nearest == nil || !p.at.Before(e.opener.At)) {
				nearest = e
			}
		}
		if nearest != nil && nearest.traceID == "" {
			nearest.traceID = p.traceID
		}
	}
}

func (w *walker) step(f Fact) {
	if w.open != nil && w.isAnotherMachine(f) {
		*w = walker{life: w.life, done: append(w.done, w.open)}
	}
	if w.open != nil && !w.node.watched && w.open.dropsChoice(f) {
		w.end(OutcomeCancelled, Earliest(f.At, w.open.opener.At.Add(longestCommand)))
	}
	withdrawn := w.track(f)
	if w.open == nil {
		opener, opens := w.opener(f)
		if !opens {
			w.scene = append(w.scene, f)
			return
		}
		w.open = &episode{opener: opener, facts: sceneFor(w.scene, opener.At), outcome: OutcomeInProgress}
	}
	e := w.open
	e.facts = append(e.facts, f)
	if e.outcome == OutcomeTerminated {
		return
	}
	w.advance(f, withdrawn)
}

// advance moves the open episode towards its outcome.
func (w *walker) advance(f Fact, withdrawn bool) {
	e := w.open
	switch {
	case f.isDown() && w.down, f.Kind == Booted:
		e.wentDown = true
	case f.Kind == RebootRequested, f.Kind == RebootCalled:
		e.rebooting = true
	case f.Kind == RebootSucceeded: // it may have been too quick for the Node to show
		e.rebooting, e.wentDown = false, true
		w.endIfOver(f)
	case f.Kind == Chosen:
		e.chosen = true
	case f.Kind == ClaimDeleted, f.Kind == NodeDeleted, f.Kind == TerminateCalled:
		e.deleted = true
	case f.Kind == NodeGone, f.Kind == ClaimGone && !w.node.watched:
		e.outcome, e.end = OutcomeTerminated, f.At
	case f.Kind == ClaimGone:
		e.deleted = true
	case withdrawn:
		e.chosen, e.rebooting = false, e.rebooting && f.Kind != Abandoned
		w.endIfOver(f)
	case f.Kind == Ready && e.wentDown:
		w.endIfOver(f)
	}
}

// track follows the levels, and reports whether the fact withdraws a marker.
func (w *walker) track(f Fact) (withdrawn bool) {
	switch f.Kind {
	case Ready:
		w.joining, w.beenReady, w.down = false, true, false
	case Initialized:
		w.joining, w.beenReady = false, true
	case NotReady, Unknown, Shutdown:
		if created := w.facts.First(Created, Registered).At; f.Kind == NotReady && !w.beenReady && f.At.Before(created.Add(joinTime)) {
			w.joining = true
		}
		w.down = !w.joining
	case Tainted:
		// A taint that a relist hid is shown withdrawn by any state well after the choice.
		withdrawn = f.Off && (w.tainted || w.open != nil && w.open.chosen && f.At.Sub(w.open.facts.First(Chosen).At) > Tolerance)
		w.tainted = !f.Off
	case Abandoned:
		withdrawn, w.tainted = true, w.tainted && w.node.watched
	case RebootSucceeded:
		w.tainted, w.down = w.tainted && w.node.watched, w.down && w.node.watched
	case Cordoned:
		withdrawn, w.cordoned = f.Off && w.cordoned, !f.Off
	case PodEvicted:
		w.lastEviction = f
	}
	return withdrawn
}

func (w *walker) opener(f Fact) (Fact, bool) {
	if f.Off || f.Source.Kind == FromEvent && f.Source.Watched {
		return f, false
	}
	switch f.Kind {
	case Tainted, ClaimDeleted, NodeDeleted, NodeGone, ClaimGone, Draining, TerminateCalled, RebootRequested, RebootCalled:
		return f, true
	case Chosen:
		// The choice is written after the taint, and stamped to the second.
		return f, len(w.done) == 0 || f.Source.Kind != FromState || f.At.After(w.done[len(w.done)-1].end)
	case NotReady, Unknown, Shutdown:
		return f, w.down
	case PodEvicted:
		return f, w.cordoned
	case Cordoned:
		return w.lastEviction, f.At.Sub(w.lastEviction.At) <= Tolerance
	}
	return f, false
}

func (w *walker) endIfOver(f Fact) {
	e := w.open
	switch {
	case e.deleted, w.tainted, w.down:
	case e.rebooting && w.claim.watched: // Karpenter also lifts its taint when it gives up and replaces the node
	case e.wentDown:
		// A rebooted node is uncordoned later, or never.
		w.end(OutcomeRecovered, f.At)
	case !w.cordoned || f.Kind != Cordoned && e.opener.Kind != PodEvicted:
		w.end(OutcomeCancelled, f.At)
	}
}

func (w *walker) leaveDrained(now time.Time) {
	e := w.open
	if e == nil || e.outcome != OutcomeInProgress || e.opener.Kind != PodEvicted || e.deleted || e.chosen || w.tainted || w.down {
		return
	}
	emptied, ok := lastToLeave(w.pods(), func(p *Pod) bool { return p.mustLeave() && !p.Created.After(e.opener.At) })
	if end := Latest(emptied, e.opener.At).Add(w.tracker.options.DrainedAfter); ok && w.tracker.podsWatched && !now.Before(end) {
		w.end(OutcomeDrained, end)
		w.scene = append(w.scene, Fact{Kind: LeftDrained, At: end})
	}
}

func (w *walker) end(outcome Outcome, at time.Time) {
	w.open.outcome, w.open.end = outcome, at
	w.scene = slices.DeleteFunc(slices.Clone(w.open.facts), func(f Fact) bool { return !f.endures() })
	w.done, w.open, w.lastEviction = append(w.done, w.open), nil, Fact{}
}

func (w *walker) isAnotherMachine(f Fact) bool {
	if w.open.outcome != OutcomeTerminated || w.NodeUID != "" || w.Claim != "" {
		return false
	}
	_, opens := w.opener(f)
	return f.Kind == Created || opens && f.At.Sub(w.open.end) > afterlife
}

// endures reports whether a fact still describes the machine after the episode that it was part of.
func (f *Fact) endures() bool {
	switch f.Kind {
	case Created, ClaimCreated, Registered, Initialized, Replaces, LeftDrained,
		Ready, NotReady, Unknown, Consolidatable, Drifted, Flagged, Cordoned, LeaseOwnerless:
		return true
	}
	return false
}

// sceneFor picks what an episode needs from before it opened: the machine's birth, the levels that
// hold, and recent notices.
func sceneFor(earlier Facts, start time.Time) Facts {
	ready := earlier.holding(start, Ready, NotReady, Unknown)
	cordon := earlier.holding(start, Cordoned)
	scene := make(Facts, 0, cap(earlier))
	for _, f := range earlier {
		var keep bool
		switch f.Kind {
		case Created, ClaimCreated, Registered, Initialized, Replaces:
			keep = true
		case Ready, NotReady, Unknown:
			keep = f == ready
		case Consolidatable, Drifted, Flagged, Cordoned, LeaseOwnerless:
			// Karpenter can drop its mark in the instant that it taints the node.
			keep = f == earlier.holding(start, f.Kind) || f == earlier.holding(start.Add(-Tolerance), f.Kind)
		case LeftDrained:
			keep = cordon.Kind != "" && cordon.At.Before(f.At)
		case Shutdown:
			keep = start.Sub(f.At) <= noticeTime && (ready.Kind != Ready || f.At.After(ready.At))
		case Warned: // a cordon in answer to it carries it on
			keep = start.Sub(f.At) <= noticeTime || cordon.Kind != "" && cordon.At.Sub(f.At).Abs() <= cordonTime
		case Deadline:
			keep = start.Sub(f.At) <= noticeTime
		case Unobserved:
			keep = !f.Until.Before(start.Add(-Tolerance))
		default:
			keep = !f.Off && start.Sub(f.At) <= Tolerance
		}
		if keep {
			scene = append(scene, f)
		}
	}
	return scene
}
