package controller

import (
	"github.com/nodeobit/nodeobit/enforcer/internal/action"
	"github.com/nodeobit/nodeobit/enforcer/internal/webhook"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// health owns the times in which the node was NotReady or Unknown. [Births] is its other half.
var health = definition{
	name: lifecycle.HealthController,
	actions: []ownAction{{
		name:  rules.HoldDaemonSets.Name,
		build: action.HoldDaemonSets,
		route: func(env action.Env) webhook.Route { return webhook.HoldDaemonSets(env.Holds) },
	}},
	// Whether a symptom was expected, and how many DaemonSet pods it cost, can change until the node is gone.
	// Those of a node that failed first are never expected.
	settled: func(o *rules.Obituary, _ lifecycle.Step) bool { return isGone(o) || o.FailedFirst },
}
