package disruptor_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestTerminationHandler(t *testing.T) {
	const name = "aws-node-termination-handler"
	tainted := func(key string) *story.Story { return marked(taint(name+"/"+key, "event-1")) }
	told := func(reason, message string) *story.Story {
		return shutDown(drained(reported(marked(), name, reason, message)))
	}
	runSequences(t, map[string]sequence{
		"spot": {story: shutDown(drained(tainted("spot-itn"))), cause: "spot-interruption", by: name, steps: taintedAndDrained,
			quiet: true},
		"scale-in, to the end": {story: later(shutDown(drained(tainted("asg-lifecycle-termination"))), mnt).NodeGone(),
			cause: "scale-down", by: name, outcome: "terminated", steps: taintedAndDrained, quiet: true},
		"maintenance, and back": {story: later(shutDown(drained(tainted("scheduled-maintenance"))), mnt).Ready().EditNode(unmark),
			cause: "cloud-maintenance", by: name, outcome: "recovered", steps: taintedAndDrained},
		"maintenance that is called off": {story: drained(tainted("scheduled-maintenance")).EditNode(unmark),
			cause: "cloud-maintenance", by: name, outcome: "cancelled", steps: steps("taint", "drain")},
		"a budget outlasts the notice, whatever the handler says": {
			story: shutDown(reported(tainted("spot-itn").Cordon(true).Budget("web", 0), name, "CordonAndDrain",
				"Node successfully cordoned and drained")),
			cause: "spot-interruption", by: name, steps: taintedAndDrained, serious: []rules.Name{rules.ShutdownBeforeDrain}},

		"a recommendation alone": {story: later(tainted("rebalance-recommendation").Cordon(true), 30*mnt)},
		"a recommendation, drained": {story: shutDown(drained(tainted("rebalance-recommendation"))), cause: "spot-interruption", by: name,
			steps: onlyDrained, quiet: true},

		"only an Event": {story: told("SpotInterruption", "Spot ITN received."), cause: "spot-interruption", by: name,
			steps: onlyDrained, quiet: true},
		"only a queue's Event": {story: told("SQSTermination", "AWS Health scheduled change event received."),
			cause: "cloud-maintenance", by: name, steps: onlyDrained, quiet: true},
		"a launch is no notice": {story: told("ASGLifecycle", "ASG Lifecycle Launch event received."), cause: "manual",
			steps: onlyDrained, quiet: true},
		"with no taint nor Event": {story: shutDown(evicted(marked(cordonBy("node-termination-handler")))), cause: "manual",
			by: "node-termination-handler", steps: onlyDrained, quiet: true},
		"a state change is no notice": {story: silent(reported(marked(), name, "StateChange", "EC2 State Change event received.")),
			cause: "unknown", steps: steps("Unknown"), serious: []rules.Name{rules.NodeLost}},
	})
}
