package controller

import (
	"github.com/nodeobit/nodeobit/enforcer/internal/action"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// termination owns the time from the terminate call until the NodeClaim is gone.
var termination = definition{
	name: lifecycle.TerminationController,
	actions: []ownAction{
		{name: rules.ReleaseNode.Name, build: action.ReleaseNode},
		{name: rules.AwaitBalancers.Name, build: action.AwaitBalancers},
	},
	prompt:  lifecycle.StepTerminate,
	settled: func(o *rules.Obituary, _ lifecycle.Step) bool { return isGone(o) },
}

// isGone reports whether neither the Node nor its NodeClaim can tell anything more.
func isGone(o *rules.Obituary) bool {
	return o.Outcome == lifecycle.OutcomeTerminated && (!o.Coverage.Claim || o.Facts.Has(lifecycle.ClaimGone))
}
