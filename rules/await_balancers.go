package rules

import (
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// usualGrace is left for the DaemonSets' and the critical pods, which Karpenter evicts only after the keeper pod has ended.
const usualGrace = 30 * time.Second

// AwaitBalancers keeps a node for a while after Karpenter has taken it out of its load balancers, which can take a minute to notice.
var AwaitBalancers = Action{
	Name: "await-balancers", Step: lifecycle.StepTerminate, What: "keep the node until its load balancers have let it go",
	Due: func(o *Obituary, s Settings) Due {
		start, terminated := karpenterDrain(o), acceptedCall(o)
		if start.IsZero() {
			return Due{}
		}
		until := BalancersDone(o, s)
		due := Due{Now: canKeep(o) && o.AsOf.Before(until)}
		if !terminated.IsZero() && until.Sub(terminated) > lifecycle.Tolerance {
			due.Since = terminated
			due.What = "wait " + phrase.Span(until.Sub(terminated)) + " more for load balancers to stop sending to the node"
		}
		return due
	},
}

// BalancersDone is until when [AwaitBalancers] keeps the node.
func BalancersDone(o *Obituary, s Settings) time.Time {
	return keepUntil(o, karpenterDrain(o), s.ForPool(o.Pool).BalancerWait, usualGrace)
}
