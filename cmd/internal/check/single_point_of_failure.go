package check

import (
	"fmt"
	"slices"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

var singlePointOfFailure = Check{"single-point-of-failure", func(s *survey) {
	checked := map[*node]bool{}
	for _, n := range s.nodes {
		checked[n] = true
	}
	for _, g := range groupsOf(s.allPods, func(p *pod) bool { return p.ready && p.IsReplica() && !p.Placeholder }) {
		first := g.pods[0]
		if !checked[first.node] || slices.ContainsFunc(g.pods, func(p *pod) bool { return p.node != first.node }) {
			continue
		}
		f, isAtRisk := s.singlePoint(g)
		reason := s.whyNoSurge(first)
		switch {
		case !isAtRisk || reason == "" && !first.skipped() && s.cluster.protects(rules.Surge, g.Namespace):
			continue
		case reason == "":
			f.Fix += " Or " + s.howToProtect(g.Namespace, rules.Surge) + "."
		default:
			f.Fix += " The action surge cannot protect it: " + reason + "."
		}
		s.reportServing(f, g.pods)
	}
}}

// singlePoint gives the severity that workload-outage will: a warning for a workload that wants more than one replica.
func (s *survey) singlePoint(g group) (f Finding, isAtRisk bool) {
	f = Finding{Severity: rules.Warning, Object: g.Object, Predicts: []rules.Name{rules.WorkloadOutage}, follows: rules.WorkloadOutage}
	wanted := s.wantedOf(g.pods[0])
	switch {
	case pacedByBudget(g.pods) && wanted > 1:
		return f, false
	case wanted <= 1:
		f.Severity = rules.Info
		f.Message = describe(g.Object) + " has one ready replica, so it will have none until the next has started."
		f.Fix = "If it must stay up, run two replicas on different nodes, with a PodDisruptionBudget of maxUnavailable: 1."
	case len(g.pods) == 1:
		f.Message = fmt.Sprintf("%s wants %d replicas and has one that is ready, so it will have none until the next has started.",
			describe(g.Object), wanted)
		f.Fix = "Find out why the others are not ready, and add a PodDisruptionBudget of maxUnavailable: 1."
	default:
		f.Message = fmt.Sprintf("%s has all %d of its ready replicas on one node, and nothing keeps them from going at once.",
			describe(g.Object), len(g.pods))
		f.Fix = "Add a PodDisruptionBudget of maxUnavailable: 1, and spread the replicas with topologySpreadConstraints."
	}
	if s.settings.ForNamespace(g.Namespace).OutageSlack >= lifecycle.UsualRestart { // such an outage is no finding there
		f.Severity, f.follows, f.Predicts = rules.Info, "", nil
	}
	return f, true
}

// wantedOf is how many replicas the pod's workload wants or, if that is not known, has.
func (s *survey) wantedOf(p *pod) int {
	if d := s.deploymentOf(p); d != nil && d.Spec.Replicas != nil {
		return int(*d.Spec.Replicas)
	}
	return s.replicas[p.Workload()]
}

func pacedByBudget(pods []*pod) bool {
	first := pods[0]
	return !first.skipped() && len(first.budgets) > 0 && int(first.budgets[0].Status.DisruptionsAllowed) < len(pods)
}
