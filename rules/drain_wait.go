package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// DrainWait says what a drain is waiting for now.
type DrainWait struct {
	// Blockers has the most urgent first, so its Next is the one to follow.
	Blockers []Blocker `json:"blockers"`
	// Deadline is when the pods go regardless, if that is known. Ending says whether anything will end the wait.
	Deadline time.Time `json:"deadline,omitzero"`
	Ending   string    `json:"ending"`
}

// Blocker is the first pod that the drain waits for and that will not leave by itself, or nil.
func (o *Obituary) Blocker() *Blocker {
	if w := o.DrainWait; w != nil && len(w.Blockers) > 0 && w.Blockers[0].Reason.Blocks() {
		return &w.Blockers[0]
	}
	return nil
}

func drainWaitOf(e *evaluation) *DrainWait {
	if e.Drain.Start.IsZero() || !e.ongoing(e.Drain.End) {
		return nil
	}
	pods := slices.DeleteFunc(e.Awaited(), func(p *lifecycle.Pod) bool {
		// An Event tells of an eviction, and none of the pod's end.
		return !isPresent(p) || p.Seen.IsZero() && !p.Stopped().IsZero()
	})
	if len(pods) == 0 {
		return nil
	}
	w := &DrainWait{Blockers: e.blockersOf(pods, e.AsOf)}
	w.Deadline, w.Ending = e.endOfWait()
	return w
}

// endOfWait says whether a deadline will end a drain that goes on.
func (e *evaluation) endOfWait() (deadline time.Time, sentence string) {
	if all := e.Facts.All(lifecycle.Deadline); len(all) > 0 {
		deadline = all[len(all)-1].Until
	}
	switch {
	case e.Cause == lifecycle.CauseSpotInterruption:
		return deadline, "The cloud will take the instance when its notice ends, whatever still runs on it."
	case deadline.After(e.AsOf):
		return deadline, fmt.Sprintf("The node's deadline will end it: Karpenter deletes the pods by %s, in %s.",
			clockTime(deadline), phrase.Span(deadline.Sub(e.AsOf)))
	case !deadline.IsZero():
		return deadline, fmt.Sprintf("The node's deadline passed %s ago, and should have ended it.", phrase.Span(e.AsOf.Sub(deadline)))
	case e.byKarpenter && e.Coverage.Claim:
		return deadline, "No deadline will end it: the NodeClaim has no terminationGracePeriod."
	}
	return deadline, "The evidence shows no deadline, so it may wait for ever."
}
