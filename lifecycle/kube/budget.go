package kube

import (
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
)

func budget(c Change, b *policyv1.PodDisruptionBudget) lifecycle.Observation {
	selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	selects := err == nil && b.Spec.Selector != nil // no selector selects no pod; an empty one, all
	state := &lifecycle.Budget{Namespace: b.Namespace, Name: b.Name, Gone: c.gone() || !selects}
	if selects {
		state.LetsUnreadyGo = LetsUnreadyGo(b)
		state.Selector, state.Blocks = selector.String(), b.Status.DisruptionsAllowed <= 0 && !c.gone()
	}
	return lifecycle.Observation{Budget: state}
}

// NeverAllows reports whether the budget allows no eviction even when all of its pods are healthy.
func NeverAllows(b *policyv1.PodDisruptionBudget) bool {
	return b.Status.ExpectedPods > 0 && b.Status.DesiredHealthy >= b.Status.ExpectedPods
}

// LetsUnreadyGo reports whether the budget never protects a pod that is not Ready.
func LetsUnreadyGo(b *policyv1.PodDisruptionBudget) bool {
	return b.Spec.UnhealthyPodEvictionPolicy != nil && *b.Spec.UnhealthyPodEvictionPolicy == policyv1.AlwaysAllow
}
