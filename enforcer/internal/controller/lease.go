package controller

import (
	"github.com/nodeobit/nodeobit/enforcer/internal/action"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// lease owns the time from the Node's end until its Lease is gone.
var lease = definition{
	name:    lifecycle.LeaseController,
	actions: []ownAction{{name: rules.CollectLeases.Name, build: action.CollectLeases}},
	// An old kubelet makes its Lease again after it was collected, so only the close settles this step.
	settled: func(*rules.Obituary, lifecycle.Step) bool { return false },
}
