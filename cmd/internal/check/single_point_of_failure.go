package check

import (
	"fmt"
	"slices"

	"github.com/nodeobit/nodeobit/rules"
)

var singlePointOfFailure = Check{"single-point-of-failure", func(s *survey) {
	checked := map[*node]bool{}
	for _, n := range s.nodes {
		checked[n] = true
	}
	for _, g := range groupsOf(s.allPods, func(p *pod) bool { return p.ready && p.IsReplica() }) {
		first := g.pods[0]
		if !checked[first.node] || slices.ContainsFunc(g.pods, func(p *pod) bool { return p.node != first.node }) {
			continue
		}
		f := Finding{Severity: rules.Info, Object: g.Object, Predicts: []rules.Name{rules.WorkloadOutage}}
		switch {
		case len(g.pods) == 1:
			f.Message = describe(g.Object) + " has one ready replica, so it will have none until the next has started."
			f.Fix = "If it must stay up, run two replicas on different nodes, with a PodDisruptionBudget of maxUnavailable: 1."
		case pacedByBudget(g.pods):
			continue
		default:
			f.Message = fmt.Sprintf("%s has all %d of its ready replicas on one node, and nothing keeps them from going at once.",
				describe(g.Object), len(g.pods))
			f.Fix = "Add a PodDisruptionBudget of maxUnavailable: 1, and spread the replicas with topologySpreadConstraints."
		}
		s.report(f, []*node{first.node})
	}
}}

func pacedByBudget(pods []*pod) bool {
	first := pods[0]
	return !first.skipped() && len(first.budgets) > 0 && int(first.budgets[0].Status.DisruptionsAllowed) < len(pods)
}
