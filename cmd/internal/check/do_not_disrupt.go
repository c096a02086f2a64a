package check

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

var doNotDisrupt = Check{"do-not-disrupt", func(s *survey) {
	for _, g := range groupsOf(s.pods, func(p *pod) bool { return p.isProtectedAt(s.now()) && p.node.karpenter && p.drained() }) {
		// A duration that ends before a drain counts as stalled only delays it.
		stalled := s.now().Add(s.settings.ForNamespace(g.Namespace).DrainStall)
		if !slices.ContainsFunc(g.pods, func(p *pod) bool { return p.isProtectedAt(stalled) }) {
			s.report(briefProtection(g, s.now()), nodesOf(g.pods))
			continue
		}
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

func briefProtection(g group, now time.Time) Finding {
	last := slices.MaxFunc(g.pods, func(a, b *pod) int { return a.DoNotDisruptUntil.Compare(b.DoNotDisruptUntil) })
	return Finding{
		Severity: rules.Info, Object: g.Object, Fix: "Nothing: the protection ends by itself.",
		Message: describe(g.Object) + " has karpenter.sh/do-not-disrupt for another " + phrase.Span(last.DoNotDisruptUntil.Sub(now)) +
			". A drain will wait until then.",
	}
}

// isProtectedAt reports whether karpenter.sh/do-not-disrupt, which can be a duration, protects the pod at that time.
func (p *pod) isProtectedAt(at time.Time) bool {
	return (&lifecycle.Pod{Profile: p.Profile}).DoNotDisruptAt(at)
}
