package check

import "github.com/nodeobit/nodeobit/rules"

var noPreStop = Check{"no-pre-stop", func(s *survey) {
	for _, g := range groupsOf(s.pods, func(p *pod) bool { return p.IsReplica() && p.ready && p.NoPreStop && !p.isOwn }) {
		f := Finding{
			Severity: rules.Info, Object: g.Object,
			Message: describe(g.Object) + " has no preStop hook. A pod gets SIGTERM while requests are still sent to it, " +
				"and drops them unless it goes on serving for some seconds.",
			Fix: "Give its containers a preStop sleep of 5 seconds.",
		}
		switch p := g.pods[0]; {
		case len(s.servicesOf(p)) > 0:
		case len(s.cluster.selectors) > 0 || p.NoReadinessProbe: // with no Service to go by, a probe is the sign that it serves
			continue
		}
		switch {
		case g.pods[0].OptedOut:
		case s.cluster.protects(rules.PreStop, g.Namespace):
			f.Fix = "Restart it: the action pre-stop gives the sleep only to new pods."
		default:
			f.Fix += " Or " + s.howToProtect(g.Namespace, rules.PreStop) + "."
		}
		s.reportServing(f, g.pods)
	}
}}
