package check

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/labelindex"
	"github.com/nodeobit/nodeobit/rules/surge"
)

// deploymentOf is nil if the pod has none, or that was not given.
func (s *survey) deploymentOf(p *pod) *appsv1.Deployment {
	if p.OwnerKind != string(lifecycle.ObjectDeployment) {
		return nil
	}
	return s.cluster.deployments.get(p.Namespace, p.Owner)
}

// whyNoSurge says why surge cannot protect the pod's workload; empty if it can.
func (s *survey) whyNoSurge(p *pod) string {
	c := s.cluster
	traits := surge.Traits{Kind: p.OwnerKind, OptedOut: p.OptedOut, NoReadinessProbe: p.NoReadinessProbe}
	if d := s.deploymentOf(p); d != nil {
		traits.Strategy = kube.StrategyOf(d)
	}
	isUnknown := false
	for _, claim := range p.claims {
		isShared, isKnown := c.isShared[types.NamespacedName{Namespace: p.Namespace, Name: claim}]
		traits.ExclusiveClaim, isUnknown = traits.ExclusiveClaim || isKnown && !isShared, isUnknown || !isKnown
	}
	use := c.quotaUse[types.NamespacedName{Namespace: p.Namespace, Name: p.Owner}]
	switch {
	case traits.WhyNot() != "":
		return traits.WhyNot()
	case p.pinnedTo != "":
		return "it can run on only one node"
	case isUnknown:
		return surge.UnknownClaim
	case slices.ContainsFunc(c.quotas[p.Namespace], func(q *corev1.ResourceQuota) bool { return kube.IsFull(q, use) }):
		return surge.QuotaFull
	}
	return s.whyNoTime(p)
}

// whyNoTime is for a node whose deadline would end a hold before a new node and a new pod can be expected to be ready.
func (s *survey) whyNoTime(p *pod) string {
	deadline, has := p.node.deadline()
	if !has {
		return ""
	}
	now := s.now()
	needed := surge.Bound{At: now.Add(min(lifecycle.UsualRestart, s.settings.ForNamespace(p.Namespace).SurgeLimit))}
	limit := surge.Departure{Deadline: now.Add(deadline)}.Limit(needed, now, p.GracePeriod())
	if limit == needed {
		return ""
	}
	return fmt.Sprintf("its node's deadline of %s and its own grace period of %s leave %s for a new pod to turn ready",
		phrase.Span(deadline), phrase.Span(p.GracePeriod()), phrase.Span(max(limit.At.Sub(now), 0)))
}

func selectorOf(service *corev1.Service) labels.Selector {
	return labels.SelectorFromValidatedSet(service.Spec.Selector)
}

func (s *survey) indexServices() {
	for _, service := range s.cluster.selectors {
		s.services.Add(service.Namespace, selectorOf(service), service)
	}
}

// servicesOf names the Services that select the pod, as namespace/name.
func (s *survey) servicesOf(p *pod) (names []string) {
	if len(s.cluster.selectors) == 0 {
		return nil
	}
	podLabels := labelindex.Labels(p.Labels)
	for service := range s.services.Candidates(p.Namespace, podLabels) {
		if selectorOf(service).Matches(podLabels) {
			names = append(names, nameOf(service).String())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
