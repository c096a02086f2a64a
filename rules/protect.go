package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules/surge"
)

// This file has what the actions that protect workloads share.

// HowToProtect tells someone, as a command, to turn those actions on for a namespace.
func HowToProtect(namespace string, actions ...ActionName) string {
	label := kubectl("label namespace %s nodeobit.dev/protect=true", namespace)
	if len(actions) == 0 {
		return "protect its namespace: " + label
	}
	names := make([]string, len(actions))
	for i, name := range actions {
		names[i] = string(name)
	}
	return "enforce " + strings.Join(names, " and ") + ", and protect its namespace: " + label
}

// howToProtect leaves out the actions that are on.
func (s Settings) howToProtect(namespace string, actions ...ActionName) string {
	return HowToProtect(namespace, slices.DeleteFunc(actions, s.enforces)...)
}

// karpenterDrain is when Karpenter began to drain the node in order to terminate it as planned; zero if it has not.
// That cannot be cancelled, and it takes the node out of its load balancers.
func karpenterDrain(o *Obituary) time.Time {
	if !o.Planned || !o.Facts.Has(lifecycle.NodeDeleted) || !o.DrainedByKarpenter() {
		return time.Time{}
	}
	return o.Facts.First(lifecycle.Draining).At
}

// canKeep reports whether a keeper pod would still make Karpenter wait, on a node that still serves.
func canKeep(o *Obituary) bool {
	return o.Outcome == lifecycle.OutcomeInProgress && !isDownNow(o) && !o.Facts.Has(lifecycle.DrainFinished, lifecycle.TerminateCalled)
}

func isDownNow(o *Obituary) bool {
	return !o.SilentBy.IsZero() || slices.ContainsFunc(o.Outages, func(outage lifecycle.Outage) bool { return outage.End.IsZero() })
}

// keepUntil ends a keeper pod's wait in time for the pods that Karpenter evicts after it.
func keepUntil(o *Obituary, start time.Time, length, reserve time.Duration) time.Time {
	return surge.DepartureOf(&o.Disruption).Limit(surge.Bound{At: start.Add(length)}, start, reserve).At
}
