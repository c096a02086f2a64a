package check

import (
	"fmt"
	"slices"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/rules"
)

var budgetBlocks = Check{"budget-blocks", func(s *survey) {
	blocked := map[*policyv1.PodDisruptionBudget][]*pod{}
	for _, p := range s.pods {
		if b := p.blockingBudget(); b != nil && p.drained() {
			blocked[b] = append(blocked[b], p)
		}
	}
	for _, b := range s.cluster.budgets.present() {
		if pods := blocked[b]; len(pods) > 0 {
			f := whyBudgetBlocks(b, pods)
			outcome, predicts := outcomeOfBlocking(pods)
			f.Message, f.Predicts = describe(f.Object)+" "+f.Message+" "+outcome, predicts
			if kube.NeverAllows(b) && len(pods[0].budgets) == 1 {
				s.addSurgeAdvice(&f, b, pods)
			}
			s.reportServing(f, pods)
		}
	}
}}

// addSurgeAdvice is for a budget that allows an eviction only while the workload has more pods than it wants.
func (s *survey) addSurgeAdvice(f *Finding, b *policyv1.PodDisruptionBudget, pods []*pod) {
	reason := s.whyNoSurge(pods[0])
	switch {
	case b.Status.DesiredHealthy > b.Status.ExpectedPods:
		f.Fix += " One extra pod from the action surge is not enough for it."
	case reason != "":
		f.Fix += " The action surge cannot help: " + reason + "."
	case s.cluster.protects(rules.Surge, f.Object.Namespace):
		f.Severity, f.Predicts = rules.Info, nil
		f.Message = describe(f.Object) + " allows no eviction by itself. Once a drain has begun, surge starts an extra pod, which frees it."
	default:
		f.Fix += " Or, to have a drain that has begun start an extra pod first, " + s.howToProtect(f.Object.Namespace, rules.Surge) + "."
	}
	if slices.ContainsFunc(pods, func(p *pod) bool { return p.node.karpenter }) {
		f.Message += " Karpenter will not choose such a node to consolidate it, nor for drift unless it has a deadline, " +
			"and surge cannot change that."
	}
}

func whyBudgetBlocks(b *policyv1.PodDisruptionBudget, pods []*pod) Finding {
	f := Finding{Severity: rules.Warning, Object: rules.Object{Kind: string(lifecycle.ObjectBudget), Namespace: b.Namespace, Name: b.Name}}
	status := b.Status
	shared := slices.IndexFunc(pods, func(p *pod) bool { return len(p.budgets) > 1 })
	switch {
	case shared >= 0:
		p := pods[shared]
		f.Message = fmt.Sprintf("and %s both select %s, and a pod with two budgets can never be evicted.", p.budgets[1].Name, p.key())
		f.Fix = "Change the selectors so that each pod has one budget."
	case status.ExpectedPods == 0:
		f.Message = "allows no eviction, since its controller has counted none of its pods."
		f.Fix = "Read its status and Events. For pods whose owner has no scale, use a whole number as minAvailable."
	case kube.NeverAllows(b):
		f.Message = fmt.Sprintf("allows no eviction even when all its pods are healthy: it wants %d of %d.",
			status.DesiredHealthy, status.ExpectedPods)
		f.Fix = "Set maxUnavailable: 1, or run more replicas than its minAvailable."
	default:
		// Any rollout looks like this for a while.
		f.Severity = rules.Info
		f.Message = fmt.Sprintf("allows no eviction now: %d of its %d pods are healthy, and it wants %d.",
			status.CurrentHealthy, status.ExpectedPods, status.DesiredHealthy)
		f.Fix = "Wait for its pods, or see why they are not ready. unhealthyPodEvictionPolicy: AlwaysAllow lets the broken ones go."
	}
	return f
}

// outcomeOfBlocking says how a drain ends that may not evict these pods.
func outcomeOfBlocking(pods []*pod) (sentence string, predicts []rules.Name) {
	i := slices.IndexFunc(pods, func(p *pod) bool { return !p.node.hasDeadline() })
	switch {
	case i < 0:
		deadline, _ := pods[0].node.deadline()
		return fmt.Sprintf("A drain will wait for it, until the node's deadline of %s deletes the pods regardless.", phrase.Span(deadline)),
			[]rules.Name{rules.ForcedEviction}
	case pods[i].node.claim.Name != "":
		return "A drain will wait for it, and the node has no deadline to end that.", []rules.Name{rules.DrainStalled}
	}
	return "A drain will wait for it.", []rules.Name{rules.DrainStalled}
}
