package rules

import (
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// The times of drain-first, as divisors of the registration timeout. Of 15 minutes they leave 1 for
// a node that is merely slow, warn after 5, and spare 3 for budgets that let pods go one by one.
const (
	patienceShare = 15
	warningShare  = 3
	marginShare   = 5
)

// DrainFirst drains a node that Karpenter is about to terminate, undrained, for never registering. Its
// disruption opens only at that timeout, so Due can only look back; [PlanDrain] looks ahead.
var DrainFirst = Action{
	Name: "drain-first", Step: lifecycle.StepDrain, What: "cordon the unregistered node, to drain it before its registration timeout",
	Due: func(o *Obituary, s Settings) Due {
		created := o.Facts.First(lifecycle.ClaimCreated).At
		if o.Cause != lifecycle.CauseRegistrationTimeout || created.IsZero() {
			return Due{}
		}
		return Due{Since: PlanDrain(created, o.Pods, o.Start, s).Drain}
	},
}

// DrainPlan is what to do about a node whose NodeClaim is not registered. It is zero if the node runs no workload.
type DrainPlan struct {
	Pods []lifecycle.Pod
	// Warn and Drain are when to do that, and Deadline is when Karpenter terminates the node.
	Warn, Drain, Deadline time.Time
}

// PlanDrain plans for the pods that are on the node at that time, so that every grace period fits.
func PlanDrain(claimCreated time.Time, pods []lifecycle.Pod, at time.Time, s Settings) DrainPlan {
	var plan DrainPlan
	var longest time.Duration
	for _, p := range pods {
		isThere := !p.Created.After(at) && (p.Left().IsZero() || !p.Left().Before(at))
		if p.Role == lifecycle.RoleWorkload && !p.Rejected && isThere {
			plan.Pods = append(plan.Pods, p)
			longest = max(longest, time.Duration(min(p.Grace, int64(s.RegistrationTimeout.Seconds())))*time.Second)
		}
	}
	if len(plan.Pods) == 0 {
		return plan
	}
	timeout := s.RegistrationTimeout
	plan.Deadline = claimCreated.Add(timeout)
	plan.Drain = lifecycle.Latest(plan.Deadline.Add(-longest-timeout/marginShare), claimCreated.Add(timeout/patienceShare))
	plan.Warn = lifecycle.Earliest(plan.Drain, claimCreated.Add(timeout/warningShare))
	return plan
}
