// Package controller has one controller for each group of a disruption's steps, in a file of its own. A controller
// logs its steps, takes its actions, and emits its spans under its own name as their scope.
package controller

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"sync"

	"github.com/go-logr/logr"
	ctrl "sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/nodeobit/nodeobit/enforcer/internal/action"
	"github.com/nodeobit/nodeobit/enforcer/internal/archive"
	"github.com/nodeobit/nodeobit/enforcer/internal/ledger"
	"github.com/nodeobit/nodeobit/enforcer/internal/webhook"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/tracing"
)

// definition is what sets one controller apart.
type definition struct {
	name    lifecycle.Controller
	actions []ownAction
	// settled reports whether a step that has ended can no longer change, so that its span can go. The rest go at the close.
	settled func(*rules.Obituary, lifecycle.Step) bool
	// prompt names the step, if any, whose span someone may be waiting for.
	prompt lifecycle.StepName
	// alerts is true for the controller that gives a stalled trace a span if it has none.
	alerts bool
}

// ownAction is an action that the controller takes once --enforce names it.
type ownAction struct {
	name  rules.ActionName
	build func(action.Env) action.Action
	// route is nil for an action that needs no webhook.
	route func(action.Env) webhook.Route
}

func definitions() []definition { return []definition{disruption, drain, termination, health, lease} }

// Env is what every controller works with.
type Env struct {
	Ledger  *ledger.Ledger
	Archive *archive.Archive
	Log     *slog.Logger
	// AsLeader runs the function only if this replica leads, under a context that ends with the lead.
	AsLeader func(context.Context, func(context.Context))
}

// Controller is woken for a machine whenever its disruptions were judged.
type Controller struct {
	definition
	env   Env
	steps stepLog
	// running are its actions that are on.
	running []*runningAction
}

// All returns the controllers, with every action off.
func All(env Env) (all []*Controller) {
	for _, d := range definitions() {
		c := &Controller{definition: d, env: env}
		c.steps = stepLog{log: env.Log.With("controller", c.Name()), owner: d.name, logged: map[lifecycle.Machine][]uint64{}}
		all = append(all, c)
	}
	return all
}

// Name is the last part of its spans' scope.
func (c *Controller) Name() string { return path.Base(string(c.name)) }

// Start runs the controller until the context ends.
func (c *Controller) Start(ctx context.Context) error {
	loop, err := Loop(c.Name(), 1, c.env.Ledger, c.env.Log, func(ctx context.Context, m lifecycle.Machine) {
		c.env.AsLeader(ctx, func(ctx context.Context) { c.reconcile(ctx, m) })
	})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var actions sync.WaitGroup
	defer actions.Wait()
	defer cancel()
	for _, a := range c.running {
		actions.Go(func() { a.run(ctx, c.env.AsLeader) })
	}
	return loop.Start(ctx)
}

// reconcile waits for nothing. Only the actions ask the API server, and each has workers of its own.
func (c *Controller) reconcile(ctx context.Context, m lifecycle.Machine) {
	for _, a := range c.running {
		a.queue.Add(m.Node)
	}
	disruptions := c.env.Ledger.Of(m)
	c.steps.update(ctx, m, disruptions)
	for _, d := range disruptions {
		c.emit(d.Obituary)
	}
}

func (c *Controller) emit(o *rules.Obituary) {
	if final := c.env.Archive.Final(o.TraceID); final != nil {
		c.env.Archive.Emit(final, c.name, archive.Emission{Spans: tracing.OfController(final, c.name), Last: true})
		return
	}
	if o.Closed { // the archive has all of its spans, or is about to ask for them
		return
	}
	var settled []lifecycle.Step
	var e archive.Emission
	for _, step := range o.Steps {
		if step.Name.Owner() == c.name && !step.Open && c.settled(o, step) {
			settled = append(settled, step)
			e.Prompt = e.Prompt || step.Name == c.prompt
		}
	}
	e.Spans, e.Steps = tracing.OfSteps(o, settled), len(settled)
	if c.alerts && archive.IsStalled(o) {
		e.Spans, e.Prompt = e.Spans.OrAlert(), true
	}
	c.env.Archive.Emit(o, c.name, e)
}

// Loop returns a controller-runtime controller that calls the function whenever the ledger wakes a machine.
func Loop(
	name string, workers int, l *ledger.Ledger, log *slog.Logger, do func(context.Context, lifecycle.Machine),
) (manager.Runnable, error) {
	loop, err := ctrl.NewTypedUnmanaged(name, ctrl.TypedOptions[lifecycle.Machine]{
		MaxConcurrentReconciles: workers, SkipNameValidation: new(true), Logger: logr.FromSlogHandler(log.Handler()).V(1),
		UsePriorityQueue: new(false), // no machine comes before another
		Reconciler: reconcile.TypedFunc[lifecycle.Machine](func(ctx context.Context, m lifecycle.Machine) (reconcile.Result, error) {
			do(ctx, m)
			return reconcile.Result{}, nil // the ledger wakes it again
		}),
	})
	if err != nil {
		return nil, fmt.Errorf("setting up the %s controller: %w", name, err)
	}
	return loop, loop.Watch(l.Source())
}
