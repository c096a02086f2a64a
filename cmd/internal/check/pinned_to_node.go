package check

import "github.com/nodeobit/nodeobit/rules"

var pinnedToNode = Check{"pinned-to-node", func(s *survey) {
	// Any other node may come back under its name.
	for _, g := range groupsOf(s.pods, func(p *pod) bool { return p.isPinned && p.IsReplica() && p.node.karpenter }) {
		s.reportServing(Finding{
			Severity: rules.Warning, Object: g.Object, Predicts: []rules.Name{rules.WorkloadOutage}, follows: rules.WorkloadOutage,
			Message: describe(g.Object) + " can run on only one node. Karpenter gives each new node a new name, " +
				"so once that node is drained, no new pod can start. The action surge cannot help.",
			Fix: "Take the node's name out of its nodeSelector or node affinity. Select a label of the NodePool instead.",
		}, g.pods)
	}
}}
