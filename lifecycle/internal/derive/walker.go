package derive

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// usualFacts is how many facts most disruptions stay under.
const usualFacts = 32

// walker goes through a life's facts.
type walker struct {
	*life
	now, created time.Time
	podsAtStart  func() *podSweep
	done         []*draft
	// room is how many facts a new list has room for. They are large, and costly to move.
	room int
	machineState
}

// machineState is what the facts so far say.
type machineState struct {
	open *draft
	progress
	scene lifecycle.Facts // since the last disruption, and the levels that outlasted it

	joining, beenReady, down, tainted, cordoned bool
	lastEviction                                lifecycle.Fact
}

// progress is how far the open disruption has come.
type progress struct {
	chosen, wentDown, deleted, rebooting, draining bool
	choice                                         lifecycle.Fact
	// drainedBy is when it counts as drained if nothing more happens. It is zero if it cannot.
	drainedBy time.Time
	// booted is when the kubelet found that its machine had started anew.
	booted time.Time
}

func (w *walker) step(f lifecycle.Fact) {
	if w.open != nil && w.isAnotherMachine(f) {
		w.done, w.machineState = append(w.done, w.open), machineState{}
	}
	if w.open != nil && !w.node.Watched && w.dropsChoice(f) {
		w.end(lifecycle.OutcomeCancelled, lifecycle.Earliest(f.At, w.open.Start.Add(longestCommand)))
	}
	withdrawn := w.track(f)
	if w.open == nil {
		opener, opens := w.opener(f)
		if !opens {
			w.scene = append(w.scene, f)
			return
		}
		w.start(opener)
	}
	w.add(f)
	if w.open.Outcome != lifecycle.OutcomeTerminated {
		w.advance(f, withdrawn)
	}
}

func (w *walker) start(opener lifecycle.Fact) {
	w.open = &draft{life: w.life, opener: opener, Disruption: &lifecycle.Disruption{
		Subject: w.Subject, Traits: w.traits, Outcome: lifecycle.OutcomeInProgress, Start: opener.At, AsOf: w.now, Superseded: w.superseded,
		Facts: w.in.Scratch.Facts(w.room),
	}}
	_, w.open.RelativeTimes = lifecycle.AgeOf(opener.At)
	w.progress = progress{}
	setScene(w.scene, opener.At, w.add)
	if opener.Kind != lifecycle.PodEvicted || !w.in.Watch.HasPods {
		return
	}
	pods := w.podsAtStart().between(opener.At.Add(-lifecycle.Tolerance), opener.At.Add(lifecycle.Tolerance))
	emptied, isEmpty := lifecycle.LastToLeave(pods, func(p *lifecycle.Pod) bool { return mustLeave(p) && !p.Created.After(opener.At) })
	if isEmpty {
		w.drainedBy = lifecycle.Latest(emptied, opener.At).Add(w.in.Options.DrainedAfter)
	}
}

func (w *walker) add(f lifecycle.Fact) {
	w.open.Facts = append(w.open.Facts, f)
	switch f.Kind {
	case lifecycle.Chosen:
		w.choice = lifecycle.Facts{w.choice, f}.First(lifecycle.Chosen)
	case lifecycle.Draining:
		w.draining = true
	}
}

// advance moves the open disruption towards its outcome.
func (w *walker) advance(f lifecycle.Fact, withdrawn bool) {
	switch {
	case f.IsDown() && w.down:
		w.wentDown = true
	case f.Kind == lifecycle.Booted:
		w.wentDown, w.booted = true, f.At
	case f.Kind == lifecycle.RebootRequested, f.Kind == lifecycle.RebootCalled:
		w.rebooting = true
	case f.Kind == lifecycle.RebootSucceeded: // it may have been too quick for the Node to show
		w.rebooting, w.wentDown = false, true
		w.endIfOver(f)
	case f.Kind == lifecycle.Chosen:
		w.chosen = true
	case f.Kind == lifecycle.ClaimDeleted, f.Kind == lifecycle.NodeDeleted, f.Kind == lifecycle.TerminateCalled:
		w.deleted = true
	case f.Kind == lifecycle.NodeGone, f.Kind == lifecycle.ClaimGone && !w.node.Watched:
		w.open.Outcome, w.open.End = lifecycle.OutcomeTerminated, f.At
	case f.Kind == lifecycle.ClaimGone:
		w.deleted = true
	case withdrawn:
		w.wentDown = w.wentDown || w.isBackFromReboot(f)
		w.chosen, w.rebooting = false, w.rebooting && f.Kind != lifecycle.Abandoned
		w.endIfOver(f)
	case f.Kind == lifecycle.Ready && w.wentDown:
		w.endIfOver(f)
	}
}

// track follows the levels, and reports whether the fact withdraws a marker.
func (w *walker) track(f lifecycle.Fact) (withdrawn bool) {
	switch f.Kind {
	case lifecycle.Ready:
		w.joining, w.beenReady, w.down = false, true, false
	case lifecycle.Initialized:
		w.joining, w.beenReady = false, true
	case lifecycle.NotReady, lifecycle.Unknown, lifecycle.Shutdown:
		if f.Kind == lifecycle.NotReady && !w.beenReady && f.At.Before(w.created.Add(joinTime)) {
			w.joining = true
		}
		w.down = !w.joining
	case lifecycle.Tainted:
		// A taint that a relist hid is shown withdrawn by any state well after the choice.
		withdrawn = f.Off && (w.tainted || w.open != nil && w.chosen && f.At.Sub(w.choice.At) > lifecycle.Tolerance)
		w.tainted = !f.Off
	case lifecycle.Abandoned:
		withdrawn, w.tainted = true, w.tainted && w.node.Watched
	case lifecycle.RebootSucceeded:
		w.tainted, w.down = w.tainted && w.node.Watched, w.down && w.node.Watched
	case lifecycle.Cordoned:
		withdrawn, w.cordoned = f.Off && w.cordoned, !f.Off
	case lifecycle.PodEvicted:
		w.lastEviction = f
	}
	return withdrawn
}

// CanOpen reports whether a fact of that kind can open a disruption. Most machines never have one, and need no derivation.
func CanOpen(kind lifecycle.FactKind) bool {
	switch kind {
	case lifecycle.Tainted, lifecycle.ClaimDeleted, lifecycle.NodeDeleted, lifecycle.NodeGone, lifecycle.ClaimGone,
		lifecycle.Draining, lifecycle.TerminateCalled, lifecycle.RebootRequested, lifecycle.RebootCalled, lifecycle.Chosen,
		lifecycle.NotReady, lifecycle.Unknown, lifecycle.Shutdown, lifecycle.Booted, lifecycle.PodEvicted, lifecycle.Cordoned:
		return true
	}
	return false
}

func (w *walker) opener(f lifecycle.Fact) (lifecycle.Fact, bool) {
	if f.Off || !CanOpen(f.Kind) || f.Source.Kind == lifecycle.FromEvent && f.Source.Watched {
		return f, false
	}
	switch f.Kind {
	case lifecycle.Chosen:
		// The choice is written after the taint, and stamped to the second.
		return f, len(w.done) == 0 || f.Source.Kind != lifecycle.FromState || f.At.After(w.done[len(w.done)-1].End)
	case lifecycle.NotReady, lifecycle.Unknown, lifecycle.Shutdown:
		return f, w.down
	case lifecycle.Booted:
		return f, w.isUnexplainedBoot(f)
	case lifecycle.PodEvicted:
		return f, w.cordoned
	case lifecycle.Cordoned:
		return w.lastEviction, f.At.Sub(w.lastEviction.At) <= lifecycle.Tolerance
	}
	return f, true
}

func (w *walker) endIfOver(f lifecycle.Fact) {
	switch {
	case w.deleted, w.tainted, w.down:
	case w.rebooting && w.claim.Watched: // Karpenter also lifts its taint when it gives up and replaces the node
	case w.wentDown:
		// A rebooted node is uncordoned later, or never.
		w.end(lifecycle.OutcomeRecovered, f.At)
	case !w.cordoned || f.Kind != lifecycle.Cordoned && w.open.opener.Kind != lifecycle.PodEvicted:
		w.end(lifecycle.OutcomeCancelled, f.At)
	}
}

func (w *walker) leaveDrained(now time.Time) {
	if w.open == nil || w.open.Outcome != lifecycle.OutcomeInProgress || w.deleted || w.chosen || w.tainted || w.down {
		return
	}
	if end := w.drainedBy; !end.IsZero() && !now.Before(end) {
		w.end(lifecycle.OutcomeDrained, end)
		w.scene = append(w.scene, lifecycle.Fact{Kind: lifecycle.LeftDrained, At: end})
	}
}

func (w *walker) end(outcome lifecycle.Outcome, at time.Time) {
	w.open.Outcome, w.open.End = outcome, at
	w.scene = slices.DeleteFunc(slices.Clone(w.open.Facts), func(f lifecycle.Fact) bool { return !endures(&f) })
	w.done, w.open, w.lastEviction = append(w.done, w.open), nil, lifecycle.Fact{}
}

func (w *walker) isAnotherMachine(f lifecycle.Fact) bool {
	if w.open.Outcome != lifecycle.OutcomeTerminated || w.NodeUID != "" || w.Claim != "" {
		return false
	}
	_, opens := w.opener(f)
	return f.Kind == lifecycle.Created || opens && f.At.Sub(w.open.End) > afterlife
}

// dropsChoice picks the sign that Karpenter forgot the command that its log tells of. It does so at a
// restart, and then logs nothing.
func (w *walker) dropsChoice(f lifecycle.Fact) bool {
	isLogged := w.choice.Source.Kind == lifecycle.FromLog && w.choice.Actor == lifecycle.Karpenter
	if !isLogged || w.deleted || w.wentDown || w.open.Outcome != lifecycle.OutcomeInProgress || w.draining {
		return false
	}
	later := f.At.Sub(w.choice.At)
	switch f.Kind {
	case lifecycle.Chosen:
		return f.Source.Kind == lifecycle.FromLog && later > lifecycle.Tolerance
	case lifecycle.Interrupted, lifecycle.ClaimDeleted, lifecycle.NodeDeleted, lifecycle.Tainted:
		return !f.Off && later > longestCommand
	}
	return false
}
