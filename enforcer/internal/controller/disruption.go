package controller

import (
	"github.com/nodeobit/nodeobit/enforcer/internal/action"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// disruption owns the mark and the taint, and at the close the root and each workload's recovery.
var disruption = definition{
	name:    lifecycle.DisruptionController,
	actions: []ownAction{{name: rules.Announce.Name, build: action.Announce}},
	alerts:  true,
	settled: func(o *rules.Obituary, step lifecycle.Step) bool {
		if step.IsMark() { // which mark it is follows from the cause
			return !o.CauseInferred || isPastDraining(o)
		}
		// A taint that was withdrawn can come back. One that led to a drain is over.
		return !o.Drain.Start.IsZero() || isPastDraining(o)
	},
}
