package rules

import (
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// evictionRetry is how long a disruptor can take to try a refused eviction again.
const evictionRetry = 15 * time.Second

// budgetBlocks reports whether a budget explains that the pod was not evicted by that time.
func budgetBlocks(p *lifecycle.Pod, at time.Time) bool {
	return p.Blocked || at.Before(p.BudgetUntil.Add(evictionRetry))
}

// blockedByBudget makes the pod's budgets the blocker's reason.
func blockedByBudget(b Blocker, p *lifecycle.Pod, is string) Blocker {
	budgets, until := budgetsOf(p), ""
	if !p.Blocked {
		is = "was"
	}
	if !p.Blocked && !p.BudgetUntil.IsZero() {
		until = " until " + clockTime(p.BudgetUntil)
	}
	by := "a PodDisruptionBudget"
	switch {
	case len(budgets) > 0:
		b.By, b.Overlapping, by = budgets[0], append(b.Overlapping, budgets[1:]...), budgetNames(budgets)
	case p.Overlap.Blocks:
		by = "several PodDisruptionBudgets"
	}
	b.Reason, b.Why = BlockedByBudget, is+" held by "+by+until
	switch {
	case p.Overlap.Blocks:
		b.Why += ": the API server evicts no pod that has more than one, whatever they allow"
		b.Next = "Change the selectors so that only one budget selects the pod: " + kubectl("get pdb -n %s -o yaml", p.Namespace)
	case len(budgets) > 0:
		b.Next = "See why the budget allows no eviction: " + kubectl("describe pdb -n %s %s", p.Namespace, p.Budget)
	default:
		b.Next = "Find the budget that allows no eviction: " + kubectl("get pdb -n %s", p.Namespace)
	}
	return b
}

// budgetsOf returns the budgets that blocked the pod, as far as their names are known.
func budgetsOf(p *lifecycle.Pod) (budgets []Object) {
	for name := range strings.SplitSeq(p.Budget+","+p.Overlap.Budget, ",") {
		if name != "" {
			budgets = append(budgets, Object{string(lifecycle.ObjectBudget), p.Namespace, name})
		}
	}
	return budgets
}

func budgetNames(budgets []Object) string {
	names := make([]string, len(budgets))
	for i, b := range budgets {
		names[i] = b.Namespace + "/" + b.Name
	}
	if len(names) == 1 {
		return "the PodDisruptionBudget " + names[0]
	}
	return "the PodDisruptionBudgets " + phrase.SomeOf(names)
}
