package check

import (
	"slices"

	"github.com/nodeobit/nodeobit/rules"
)

var doNotDisrupt = Check{"do-not-disrupt", func(s *survey) {
	for _, g := range groupsOf(s.pods, func(p *pod) bool { return p.DoNotDisrupt && p.node.karpenter && p.drained() }) {
		outcome, predicts := outcomeOfBlocking(g.pods)
		f := Finding{
			Severity: rules.Info, Object: g.Object, Predicts: predicts,
			Message: describe(g.Object) +
				" has karpenter.sh/do-not-disrupt, which does not stop expiry, an interruption or a deletion. " + outcome,
			Fix: "Give the NodePool a terminationGracePeriod that is as long as the work needs, or use a PodDisruptionBudget instead.",
		}
		if slices.Contains(predicts, rules.ForcedEviction) {
			f.Fix = "Check that the NodePool's terminationGracePeriod is as long as the work needs."
		}
		// A pod that is meant to finish ends the wait by itself.
		if slices.ContainsFunc(g.pods, func(p *pod) bool { return p.IsReplica() && p.node.expires() && !p.node.hasDeadline() }) {
			f.Severity = rules.Warning
		}
		s.report(f, nodesOf(g.pods))
	}
}}
