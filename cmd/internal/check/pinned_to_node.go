package check

import (
	"slices"

	"github.com/nodeobit/nodeobit/rules"
)

var pinnedToNode = Check{"pinned-to-node", func(s *survey) {
	// Any other node may come back under its name.
	isStranded := func(p *pod) bool { return p.pinnedTo != "" && p.IsReplica() && p.node.karpenter }
	for _, g := range groupsOf(slices.Concat(s.pods, s.pinnedAndPending), isStranded) {
		s.reportServing(Finding{
			Severity: rules.Warning, Object: g.Object, Predicts: []rules.Name{rules.WorkloadOutage}, follows: rules.WorkloadOutage,
			Message: describe(g.Object) + " can run on only one node. Karpenter gives each new node a new name, " +
				"so no new pod can start once that node is drained.",
			Fix: "Take the node's name out of its nodeSelector or node affinity. Select a label of the NodePool instead.",
		}, g.pods)
	}
}}
