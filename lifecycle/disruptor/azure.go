package disruptor

import (
	"regexp"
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

// azure is spot preemption, AKS's own drains for scheduled events and upgrades, and its node auto-repair.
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
		ReadEvent: readAzureEvent,
	}
}

var (
	// The Event for a repair's end is left out: it can trail the node's return.
	autoRepair = regexp.MustCompile(`^Node(Reboot|Reimage|Redeploy)Start$`)
	// The node problem detector has a reason for each kind of scheduled event, and one more for its condition.
	scheduledEvent = regexp.MustCompile(`\b(Preempt|Reboot|Redeploy|Terminate) ?Scheduled\b`)
)

func readAzureEvent(e Event) (lifecycle.Observation, bool) {
	if e.Kind != lifecycle.ObjectNode {
		return nothing()
	}
	if e.Reason == "Drain" && (e.Component == "upgrader" || e.Component == "" && strings.HasPrefix(e.Message, "Draining node: ")) {
		return e.states(notice(azureName, lifecycle.CauseReplaced))
	}
	if m := autoRepair.FindStringSubmatch(e.Reason); m != nil && strings.Contains(e.Message, "auto-repair") {
		return readAutoRepair(e, m[1])
	}
	if cause := scheduledCause(e); cause != "" {
		return e.states(notice(azureName, cause))
	}
	return nothing()
}

// readAutoRepair takes the start of a repair for proof that the node is down, since AKS repairs no other.
func readAutoRepair(e Event, action string) (lifecycle.Observation, bool) {
	repair := notice(azureName, lifecycle.CauseRepair)
	repair.Detail = action
	if e.Watched {
		return e.states(repair)
	}
	return e.states(repair, lifecycle.Fact{Kind: lifecycle.NotReady, Inferred: true})
}

// scheduledCause is empty for a freeze, which only pauses the machine, and for an event that is over.
func scheduledCause(e Event) lifecycle.Cause {
	text := e.Reason
	switch {
	case strings.Contains(e.Message, "SpotRebalanceRecommendation"):
		return ""
	case e.Reason == "VMEventScheduled", e.Reason == "SpotEvictionIncoming":
		text = e.Message
	}
	m := scheduledEvent.FindStringSubmatch(text)
	switch {
	case m == nil:
		return ""
	case m[1] == "Preempt":
		return lifecycle.CauseSpotInterruption
	}
	return lifecycle.CauseCloudMaintenance
}

// notOnlyAdvised tells a preemption from a rebalance advisory, which sets the same condition and reason.
func notOnlyAdvised(node *corev1.Node) bool {
	return !slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == azurePreemption && strings.HasPrefix(strings.TrimSpace(c.Message), "SpotRebalanceRecommendation")
	})
}
