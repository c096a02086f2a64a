package rules

import (
	"math"
	"slices"
	"time"

	"github.com/robfig/cron/v3"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// allowance is how many of a pool's nodes its strictest budget lets be away at once.
type allowance struct {
	nodes int
	// until is when that budget stops applying; zero if it has no schedule.
	until time.Time
}

// allowanceOf follows Karpenter: it rounds a percentage up, and takes a budget that it cannot read as 0.
func allowanceOf(pool *lifecycle.PoolState) allowance {
	least := allowance{nodes: math.MaxInt}
	for _, b := range pool.Budgets {
		until, applies := appliesWithin(b, pool.AsOf, 0)
		if !applies || !b.CoversDrift() {
			continue
		}
		nodes, _ := intstr.GetScaledValueFromIntOrPercent(new(intstr.Parse(b.Nodes)), pool.Nodes, true)
		lastsLonger := until.IsZero() || !least.until.IsZero() && until.After(least.until)
		if nodes < least.nodes || nodes == least.nodes && lastsLonger {
			least = allowance{nodes, until}
		}
	}
	return least
}

// appliesWithin reports whether the budget applies now or did within that past, and until when if it has a schedule.
func appliesWithin(b lifecycle.PoolBudget, now time.Time, past time.Duration) (until time.Time, applies bool) {
	schedule, err := cron.ParseStandard("TZ=UTC " + b.Schedule)
	if b.Schedule == "" || err != nil {
		return time.Time{}, true
	}
	lasts, _ := time.ParseDuration(b.Duration)
	began := schedule.Next(now.Add(-lasts - past))
	return began.Add(lasts), !began.IsZero() && !began.After(now)
}

// wasScheduledOff reports whether a schedule has kept Karpenter from the pool's drifted nodes within that past, as its owner planned.
func wasScheduledOff(budgets []lifecycle.PoolBudget, now time.Time, past time.Duration) bool {
	return slices.ContainsFunc(budgets, func(b lifecycle.PoolBudget) bool {
		until, applied := appliesWithin(b, now, past)
		return applied && !until.IsZero() && b.AllowsNone() && b.CoversDrift()
	})
}
