package derive

import (
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// Disruptions returns the machine's disruptions, oldest first. Their lists of facts are lent by the [Scratch].
func Disruptions(in *Input) []*lifecycle.Disruption {
	var found []*lifecycle.Disruption
	for _, l := range livesOf(in) {
		for _, d := range l.cut() {
			for _, stage := range stages {
				stage(d)
			}
			// A NodeClaim that never had a Node is a disruption only if it timed out.
			if d.Node != "" || d.Cause == lifecycle.CauseRegistrationTimeout || l.facts.Has(lifecycle.NodeUnnamed) {
				found = append(found, d.Disruption)
			}
		}
	}
	return found
}

// Disrupted returns when a disruption of the machine was open. It runs no stage, so a stage may ask it of another machine.
func Disrupted(in *Input) (times period.Set) {
	for _, l := range livesOf(in) {
		for _, d := range l.cut() {
			until := lifecycle.Latest(in.Now, d.End).Add(lifecycle.Tolerance)
			if d.OverBy(until) {
				until = d.End
			}
			times.Add(period.Of(d.Start.Add(-lifecycle.Tolerance), until), 0)
		}
	}
	return times
}

// stages complete a draft. Each reads what those before it wrote.
var stages = []func(*draft){
	// What was there.
	setCoverage,
	addPods,
	inferShutdownFromPods,
	completeUnwatchedPods,
	settleProfiles,
	doubtLeftDrained,

	// When the node was down, and when nothing watched it.
	addOutages,
	askLease,
	addEarlierOutages,
	markGaps,

	// Why it went. An empty node's cordon makes its end a planned one.
	inferDrainFromCordon,
	attribute,

	// What the disruptor waited for.
	addDrain,
	extendDumpedPods,
	nameBudgets,
	addDetach,
	inferBlockingCall,

	// What it belongs with.
	addActions,
	addReplacements,
	setTraceID,

	// Who was hurt, and whether anything is still awaited.
	addImpact,
	addShortfalls,
	addFailedJobs,
	setPresentUntil,
	setClosed,
	addSteps,
}

// draft is a disruption that the stages have not completed yet.
type draft struct {
	*lifecycle.Disruption
	life *life
	// opener is the fact that opened it.
	opener lifecycle.Fact
	// previous is when the machine's disruption before it ended, and next when the one after it opened. Either can be zero.
	previous, next time.Time
}

// infer adds a fact that the evidence does not state.
func (d *draft) infer(facts ...lifecycle.Fact) {
	d.Facts = append(d.Facts, facts...)
	d.Facts.Sort()
}
