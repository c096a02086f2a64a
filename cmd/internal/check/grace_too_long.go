package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

var graceTooLong = Check{"grace-too-long", func(s *survey) {
	for _, g := range s.needingMoreThan((*node).deadline) {
		deadline, _ := g.pods[0].node.deadline()
		s.report(Finding{
			Severity: rules.Warning, Object: g.Object, Predicts: []rules.Name{rules.GracePeriodCut}, follows: rules.GracePeriodCut,
			Message: fmt.Sprintf("%s asks for %s to stop, and the deadline of the pool %s is %s: "+
				"Karpenter will delete it as soon as the drain starts, with less than that.",
				describe(g.Object), phrase.Span(g.pods[0].GracePeriod()), g.pods[0].node.pool, phrase.Span(deadline)),
			Fix: "Raise the NodePool's terminationGracePeriod, which applies to new nodes only, " +
				"or shorten the pod's terminationGracePeriodSeconds.",
		}, nodesOf(g.pods))
	}
	for _, g := range s.needingMoreThan(func(n *node) (time.Duration, bool) { return n.spotNotice(), n.spot }) {
		s.report(Finding{
			Severity: rules.Warning, Object: g.Object, Predicts: []rules.Name{rules.ShutdownBeforeDrain}, follows: rules.ShutdownBeforeDrain,
			Message: fmt.Sprintf("%s asks for %s to stop, and runs on spot capacity, where a pod gets %s of notice: a reclaim will not wait for it.",
				describe(g.Object), phrase.Span(g.pods[0].GracePeriod()), phrase.Span(g.pods[0].node.spotNotice())),
			Fix: "Keep it on on-demand capacity with a node selector, or shorten its terminationGracePeriodSeconds.",
		}, nodesOf(g.pods))
	}
}}

// needingMoreThan returns the workloads whose grace period is over their node's limit, the worst pod first.
func (s *survey) needingMoreThan(limit func(*node) (time.Duration, bool)) []group {
	excess := func(p *pod) time.Duration {
		allowed, _ := limit(p.node)
		return p.GracePeriod() - allowed
	}
	groups := groupsOf(s.pods, func(p *pod) bool {
		_, limited := limit(p.node)
		return limited && p.Role == lifecycle.RoleWorkload && !p.skipped() && excess(p) > 0 &&
			excess(p) > s.settings.ForPool(p.node.pool).ForNamespace(p.Namespace).GraceSlack
	})
	for _, g := range groups {
		slices.SortStableFunc(g.pods, func(a, b *pod) int { return cmp.Compare(excess(b), excess(a)) })
	}
	return groups
}
