package check

import (
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

var toleratesDisruption = Check{"tolerates-disruption", func(s *survey) {
	for _, g := range groupsOf(s.pods, func(p *pod) bool { return p.Role == lifecycle.RoleWorkload && p.skipped() }) {
		f := Finding{
			Severity: rules.Warning, Object: g.Object, Predicts: []rules.Name{rules.ShutdownBeforeDrain},
			Message: describe(g.Object) +
				" tolerates Karpenter's disruption taint, so no drain will evict it: it will run until the machine is shut down under it.",
			Fix:     "Replace its toleration with ones for the keys that it needs, leaving out karpenter.sh/disrupted.",
			follows: rules.ShutdownBeforeDrain,
		}
		if rules.CanDrainTolerating(g.pods[0].Profile) {
			f.Fix += " Or " + s.howToProtect(g.Namespace, rules.DrainTolerating) + "."
		}
		if p := g.pods[0]; p.returns && p.Owner != "" {
			f.Message += " Its new pods can then be scheduled back onto the dying node."
			f.Predicts = append(f.Predicts, rules.PodStorm)
		}
		s.reportServing(f, g.pods)
	}
}}
