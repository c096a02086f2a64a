package rules

import (
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// evictMargin is the time, beside a hold and a grace period, that the evictions themselves are given.
const evictMargin = 30 * time.Second

const drainToleratingName = "drain-tolerating"

// DrainTolerating evicts the workload pods that Karpenter's drain skips, and has Karpenter wait for them.
var DrainTolerating = Action{
	Name: drainToleratingName, Step: lifecycle.StepDrain, What: "evict the pods that tolerate Karpenter's taint",
	Due: func(o *Obituary, _ Settings) Due {
		start := karpenterDrain(o)
		if start.IsZero() {
			return Due{}
		}
		due, down := Due{Now: canKeep(o)}, map[lifecycle.Workload]time.Duration{}
		for i := range o.Impact {
			down[o.Impact[i].Workload] = o.Impact[i].Down()
		}
		var skipped []string
		var wasAnyEvicted bool
		for i := range o.Pods {
			p := &o.Pods[i]
			if !isTolerating(p) || p.Created.After(start) || lifecycle.Precedes(p.Left(), start) {
				continue
			}
			due.Since, wasAnyEvicted = start, wasAnyEvicted || !p.Evicted.IsZero()
			if outage := down[p.Workload()]; outage > 0 && p.Evicted.IsZero() {
				skipped = append(skipped, p.Workload().Key()+" (down for "+phrase.Span(outage)+")")
			} else {
				skipped = append(skipped, p.Key())
			}
		}
		due.Done = !due.Since.IsZero() && slices.ContainsFunc(o.Pods, func(p lifecycle.Pod) bool {
			return p.Role == lifecycle.RoleKeeper && strings.Contains(p.Name, drainToleratingName)
		})
		slices.Sort(skipped)
		names := phrase.SomeOf(slices.Compact(skipped))
		due.What = "evict " + names + " before the node goes"
		if due.Done && !wasAnyEvicted {
			due.What = "keep the node until " + names + " can be evicted"
		}
		return due
	},
}

// isTolerating picks the pods that drain-tolerating is for.
func isTolerating(p *lifecycle.Pod) bool {
	return p.Tolerates && CanDrainTolerating(p.Profile) && !p.Rejected && !p.Seen.IsZero()
}

// CanDrainTolerating reports whether drain-tolerating may evict such a pod. One that nothing would start again, or that is meant
// to finish, gains nothing by going early.
func CanDrainTolerating(p lifecycle.Profile) bool {
	return p.Role == lifecycle.RoleWorkload && p.Owner != "" && !p.Completes && !p.OptedOut && !p.DoNotDisrupt
}

// skipsTolerating reports whether the pod went down with its node because the drain skipped it.
func (e *evaluation) skipsTolerating(p *lifecycle.Pod) bool {
	return isTolerating(p) && p.Evicted.IsZero() && !karpenterDrain(e.verdict).IsZero()
}

// ToleratingDrain is what drain-tolerating has left to do on a node.
type ToleratingDrain struct {
	// Pods must go. Once a pod is removed, Karpenter itself waits for its volumes.
	Pods []lifecycle.Pod
	// Until is when Karpenter is no longer made to wait for them.
	Until time.Time
}

// PlanToleratingDrain plans for the pods of the protected namespaces, while [DrainTolerating] is due.
func PlanToleratingDrain(o *Obituary, s Settings, isProtected func(namespace string) bool) (plan ToleratingDrain) {
	var longest time.Duration
	for i := range o.Pods {
		p := &o.Pods[i]
		isThere := p.Left().IsZero() || !p.Stopped().IsZero() && !p.Removed
		if isTolerating(p) && isThere && isProtected(p.Namespace) {
			plan.Pods = append(plan.Pods, *p)
			longest = max(longest, s.ForNamespace(p.Namespace).SurgeLimit+p.GracePeriod())
		}
	}
	plan.Until = keepUntil(o, karpenterDrain(o), longest+evictMargin, 0)
	return plan
}
