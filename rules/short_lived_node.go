package rules

import (
	"fmt"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// ShortLivedNode finds a node that consolidation or drift took soon after its creation.
const ShortLivedNode Name = "short-lived-node"

var shortLivedNode = Rule{ShortLivedNode, Info, func(e *evaluation) {
	next := "If this repeats, raise the NodePool's consolidateAfter, or look for a workload that scales up and down."
	switch e.Cause {
	case lifecycle.CauseUnderutilized, lifecycle.CauseEmpty:
	case lifecycle.CauseDrifted:
		next = "If this repeats, look for something that keeps changing the NodePool or its node class."
	default:
		return
	}
	born := e.Born()
	age := e.Start.Sub(born)
	switch {
	case e.Outcome == lifecycle.OutcomeCancelled:
	case born.IsZero():
		e.cannotTell("how old the node was", collectBirth)
	case age <= e.settings.ShortLife:
		e.report(Finding{
			Message: fmt.Sprintf("The node was taken as %s %s after its creation.", e.Cause, phrase.Span(age)),
			At:      e.Start, Step: lifecycle.StepTaint, Next: next,
			Evidence: []Evidence{
				{At: born, Text: "the node was created", Source: e.Facts.First(lifecycle.Created, lifecycle.ClaimCreated, lifecycle.Registered).Source},
				{At: e.Start, Text: "it was chosen", Source: e.Facts.First(lifecycle.Tainted, lifecycle.Chosen).Source},
			},
		})
	}
}}
