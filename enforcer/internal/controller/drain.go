package controller

import (
	"slices"

	"github.com/nodeobit/nodeobit/enforcer/internal/action"
	"github.com/nodeobit/nodeobit/enforcer/internal/webhook"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// drain owns the drain, its evictions and the wait for volumes.
var drain = definition{
	name: lifecycle.DrainController,
	actions: []ownAction{
		{name: rules.DrainFirst.Name, build: action.DrainFirst},
		{name: rules.Surge.Name, build: action.Surge, route: func(env action.Env) webhook.Route { return webhook.Surge(env.WhyHold) }},
		{name: rules.PreStop.Name, build: action.PreStop, route: func(env action.Env) webhook.Route { return webhook.PreStop(env.SleepFor) }},
		{
			name: rules.DrainTolerating.Name, build: action.DrainTolerating,
			route: func(env action.Env) webhook.Route { return webhook.DrainTolerating(env.KeepsOffLeaving) },
		},
	},
	prompt: lifecycle.StepDrain,
	settled: func(o *rules.Obituary, step lifecycle.Step) bool {
		if step.Name == lifecycle.StepEvict {
			return true
		}
		// Until the disruptor stops waiting, a pod that arrives opens a finished drain again. After that, a pod that
		// is still there can yet be killed, which is a finding on the drain.
		return isPastDraining(o) && !slices.ContainsFunc(o.Awaited(), func(p *lifecycle.Pod) bool { return p.Left().IsZero() })
	},
}

func isPastDraining(o *rules.Obituary) bool {
	return o.Terminated().Kind != "" || o.Outcome == lifecycle.OutcomeTerminated
}
