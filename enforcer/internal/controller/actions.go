package controller

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"

	"github.com/nodeobit/nodeobit/enforcer/internal/action"
	"github.com/nodeobit/nodeobit/enforcer/internal/webhook"
	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/rules"
)

// runningAction has a queue of node names to itself, so that a slow one delays no other action and no span.
type runningAction struct {
	action.Action
	queue workqueue.TypedInterface[string]
	log   *slog.Logger
}

// TurnOn has the controller take that action, if it is one of its own, and returns the webhook routes that it
// registers for it. Call it before Start.
func (c *Controller) TurnOn(ctx context.Context, name rules.ActionName, env action.Env) (routes []webhook.Route, err error) {
	for _, own := range c.actions {
		if own.name != name {
			continue
		}
		built := own.build(env)
		if checked, needsCheck := built.(action.Checked); needsCheck {
			if err := checked.Check(ctx); err != nil {
				return nil, fmt.Errorf("cannot enforce %s: %w", name, err)
			}
		}
		c.take(string(name), built)
		if own.route != nil {
			routes = append(routes, own.route(env))
		}
	}
	return routes, nil
}

// RoutesOf returns an action's webhook routes, to describe them. They cannot be served.
func RoutesOf(name rules.ActionName) (routes []webhook.Route) {
	for _, d := range definitions() {
		for _, own := range d.actions {
			if own.name == name && own.route != nil {
				routes = append(routes, own.route(action.Env{}))
			}
		}
	}
	return routes
}

func (c *Controller) take(name string, a action.Action) {
	queue := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[string]{Name: name})
	c.running = append(c.running, &runningAction{a, queue, c.steps.log.With("action", name)})
}

func (a *runningAction) run(ctx context.Context, asLeader func(context.Context, func(context.Context))) {
	var workers sync.WaitGroup
	if shared, isShared := a.Action.(action.Shared); isShared {
		workers.Go(func() { shared.Run(ctx) })
	}
	for range a.Workers() {
		workers.Go(func() {
			for {
				node, stopped := a.queue.Get()
				if stopped || ctx.Err() != nil {
					return
				}
				asLeader(ctx, func(ctx context.Context) { a.reconcile(ctx, node) })
				a.queue.Done(node)
			}
		})
	}
	wait.NonSlidingUntilWithContext(ctx, a.addPending, time.Second)
	a.queue.ShutDown()
	workers.Wait()
}

// addPending spreads many nodes over the second. All at once, they would keep the webhook's requests waiting for a core.
func (a *runningAction) addPending(ctx context.Context) {
	const parts, fewest = 20, 2
	pending := a.Pending()
	slices.Sort(pending) // so that each keeps its place in the second
	for nodes := range slices.Chunk(pending, max(len(pending)/parts+1, fewest)) {
		for _, node := range nodes {
			a.queue.Add(node)
		}
		delay.For(ctx, time.Second/parts)
	}
}

// reconcile survives a panic, as controller-runtime's workers do: one action's bug must not end suppression and the records.
func (a *runningAction) reconcile(ctx context.Context, node string) {
	defer func() {
		if cause := recover(); cause != nil {
			a.log.Error("an action panicked", "node", node, "panic", cause, "stack", string(debug.Stack()))
		}
	}()
	a.Reconcile(ctx, node)
}
