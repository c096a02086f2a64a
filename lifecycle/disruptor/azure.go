package disruptor

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	azureName         = "azure"
	azurePreemption   = "PreemptionScheduled"
	azureRemediation  = "remediator.kubernetes.azure.com/unschedulable"
	azureSpotPriority = "kubernetes.azure.com/scalesetpriority"
)

// azure is spot preemption, and AKS's own drains for scheduled events and upgrades.
func azure() Disruptor {
	return Disruptor{
		Name: azureName,
		Markers: []Marker{
			{Condition: azurePreemption, When: notOnlyAdvised, Cause: lifecycle.CauseSpotInterruption},
			// Karpenter repairs a node for an advisory too, though nothing is wrong with it.
			{Condition: azurePreemption, Cause: lifecycle.CauseSpotInterruption, Standing: true},
			{Taint: azureRemediation, When: labelled(azureSpotPriority, "spot"), Cause: lifecycle.CauseSpotInterruption},
			{Taint: azureRemediation, Cause: lifecycle.CauseCloudMaintenance},
		},
		ReadEvent: func(e Event) (lifecycle.Observation, bool) {
			if e.Component != "upgrader" || e.Reason != "Drain" {
				return nothing()
			}
			return e.states(lifecycle.Fact{Kind: lifecycle.Warned, Actor: azureName, Cause: lifecycle.CauseReplaced})
		},
	}
}

// notOnlyAdvised tells a preemption from a rebalance advisory, which sets the same condition and reason.
func notOnlyAdvised(node *corev1.Node) bool {
	return !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == azurePreemption && strings.HasPrefix(strings.TrimSpace(c.Message), "SpotRebalanceRecommendation")
	})
}
