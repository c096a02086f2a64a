package check

import (
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

var daemonSetWillCycle = Check{"daemonset-will-cycle", func(s *survey) {
	// Only Karpenter's drain evicts DaemonSet pods, and only its taint keeps them from coming back.
	cycles := func(p *pod) bool { return p.Role == lifecycle.RoleDaemonSet && p.returns && !p.drained() }
	for _, g := range groupsOf(s.pods, cycles) {
		s.report(Finding{
			Severity: rules.Info, Object: g.Object, Predicts: []rules.Name{rules.DaemonSetCycling},
			Message: describe(g.Object) + " tolerates a dying node's taints: if the kubelet shuts down gracefully, " +
				"its pod will be recreated and rejected over and over.",
			Fix: "It harms nothing but raises alerts. Enforce release-node or hold-daemonsets, or narrow its tolerations.",
		}, nodesOf(g.pods))
	}
}}
