package disruptor_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestKured(t *testing.T) {
	rebooting := func() *story.Story { return shutDown(evicted(marked(cordonBy("kured")))) }
	waiting := func(n *corev1.Node) { n.Annotations["weave.works/kured-reboot-in-progress"] = "2026-03-01T12:01:00Z" }
	runSequences(t, map[string]sequence{
		"down":                         {story: rebooting(), cause: "reboot", by: "kured", steps: taintedAndDrained, quiet: true},
		"back, and not yet uncordoned": {story: later(rebooting().Ready(), sec), cause: "reboot", by: "kured", steps: taintedAndDrained},
		"back": {story: later(rebooting().Ready(), mnt).EditNode(unmark), cause: "reboot", by: "kured",
			outcome: "recovered", steps: taintedAndDrained},
		"so quick that it stays Ready": {story: later(evicted(marked(cordonBy("kured"))), 30*sec).Event("Rebooted", "").EditNode(unmark),
			cause: "reboot", by: "kured", outcome: "recovered", steps: steps("taint", "drain")},
		"it does not return": {story: later(rebooting(), 11*mnt), cause: "reboot", by: "kured", steps: taintedAndDrained},
		"a node with nothing to evict": {story: shutDown(story.Unmanaged().EditNode(cordonBy("kured"))), cause: "reboot", by: "kured",
			steps: taintedAndDrained, quiet: true},
		"the drain fails": {story: later(marked(cordonBy("kured")).Budget("web", 0), 5*mnt).EditNode(unmark),
			cause: "reboot", by: "kured", outcome: "cancelled", steps: steps("taint", "drain")},
		"it reboots regardless": {story: shutDown(marked(cordonBy("kured")).Budget("web", 0)),
			cause: "reboot", by: "kured", steps: taintedAndDrained, serious: []rules.Name{rules.ShutdownBeforeDrain}},

		"only the annotation shows it": {story: shutDown(drained(later(marked(waiting), 30*mnt))), cause: "reboot", by: "kured",
			steps: taintedAndDrained, quiet: true},
		"waiting for the lock": {story: later(marked(waiting), 30*mnt)},
		"dying while it waits": {story: silent(marked(waiting)), cause: "unknown", steps: steps("Unknown"),
			serious: []rules.Name{rules.NodeLost}},
	})
}
