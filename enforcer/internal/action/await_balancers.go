package action

import (
	"context"

	"github.com/nodeobit/nodeobit/rules"
)

type awaitBalancers struct{ keeping }

// AwaitBalancers returns the action that [rules.AwaitBalancers] calls for.
func AwaitBalancers(env Env) Action { return awaitBalancers{newKeeping(env, rules.AwaitBalancers)} }

// Reconcile keeps any node while some namespace is protected: a load balancer sends a Service's traffic through every node.
func (c awaitBalancers) Reconcile(ctx context.Context, node string) {
	if o := c.due(node); o != nil && c.Lookups.IsAnyProtected() {
		c.keep(ctx, o, rules.BalancersDone(o, c.Settings))
	} else {
		c.release(ctx, node)
	}
}
