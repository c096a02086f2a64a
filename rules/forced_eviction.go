package rules

import (
	"fmt"
	"slices"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// ForcedEviction finds a pod that a deadline deleted although a budget or do-not-disrupt protected it.
const ForcedEviction Name = "forced-eviction"

var forcedEviction = Rule{ForcedEviction, Warning, func(e *evaluation) {
	forced := e.workloadPods(func(p *lifecycle.Pod) bool { return !p.ForcedBy.IsZero() })
	protected := slices.DeleteFunc(slices.Clone(forced), func(p lifecycle.Pod) bool { return protectionOf(&p) == "" })
	if len(protected) == 0 && slices.ContainsFunc(forced, func(p lifecycle.Pod) bool { return p.Seen.IsZero() }) {
		e.cannotTell("whether the pods that the deadline deleted were protected", "`kubectl get pdb,pods -A -o yaml` from that time")
	}
	for _, pods := range podsByNamespace(protected) {
		var evidence []Evidence
		for i := range pods {
			p := &pods[i]
			evidence = append(evidence, citePod(p, p.Deleted.At, lifecycle.SaysDeleted, "was deleted despite "+protectionOf(p)))
		}
		e.report(Finding{
			Message: fmt.Sprintf("The node's deadline deleted %s: %s.", phrase.Count(len(pods), "protected pod"), podNames(pods)),
			At:      pods[0].Deleted.At, Step: lifecycle.StepDrain, Objects: objectsOf(pods),
			Evidence: append(evidence, Evidence{pods[0].ForcedBy, "the node's deadline", e.Facts.First(lifecycle.Deadline).Source}),
			Next: "A deadline overrides budgets and do-not-disrupt. " +
				"Check that the workload came through, and raise the NodePool's terminationGracePeriod if it needs longer.",
		})
	}
}}

func protectionOf(p *lifecycle.Pod) string {
	switch {
	case p.DoNotDisrupt:
		return "karpenter.sh/do-not-disrupt"
	case p.Blocked && p.Budget != "":
		return budgetNames(budgetsOf(p))
	case p.Blocked:
		return "a PodDisruptionBudget"
	}
	return ""
}
