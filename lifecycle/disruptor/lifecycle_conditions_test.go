package disruptor_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/rules"
)

func TestLifecycleConditions(t *testing.T) {
	const name = "node-lifecycle-conditions"
	planned, draining := condition("MaintenancePlanned", ""), condition("DrainInProgress", "")
	runSequences(t, map[string]sequence{
		"maintenance": {story: shutDown(drained(later(marked(planned), 30*mnt).EditNode(draining)).EditNode(condition("Drained", ""))),
			cause: "cloud-maintenance", by: name, steps: taintedAndDrained, quiet: true},
		"a drain for no stated reason": {story: shutDown(drained(marked(draining))), cause: "manual", by: name, steps: taintedAndDrained,
			quiet: true},
		"a live patch": {story: later(marked(planned, condition("MaintenanceInProgress", "")), 30*mnt)},
		"called off": {story: later(marked(planned, draining), mnt).EditNode(unmark),
			cause: "cloud-maintenance", by: name, outcome: "cancelled", steps: steps("taint", "drain")},
		"said to be drained, with a pod left": {story: shutDown(marked(condition("Drained", ""))),
			cause: "manual", by: name, steps: taintedAndDrained, serious: []rules.Name{rules.ShutdownBeforeDrain}},
		"dying before its maintenance": {story: silent(marked(planned)), cause: "unknown", steps: steps("Unknown"),
			serious: []rules.Name{rules.NodeLost}},
	})
}

func TestAShutdownConditionIsAnAnnouncementButNoNotice(t *testing.T) {
	s := marked()
	announce := func(n *corev1.Node) {
		condition("GracefulNodeShutdownInProgress", "")(n)
		n.Status.Conditions[1].LastTransitionTime.Time = s.Now()
	}
	runSequences(t, map[string]sequence{
		"undrained": {story: silent(s.EditNode(announce)), cause: "unknown", steps: steps("Unknown"),
			serious: []rules.Name{rules.ShutdownBeforeDrain}},
	})
}
