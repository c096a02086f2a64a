package disruptor_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/rules"
)

func TestGKE(t *testing.T) {
	impending, spot := taint("cloud.google.com/impending-node-termination", ""), label("cloud.google.com/gke-spot", "true")
	maintenance := func(state string) sequence {
		return sequence{story: shutDown(evicted(marked(label("cloud.google.com/active-node-maintenance", state)))),
			cause: "cloud-maintenance", by: "gke", steps: taintedAndDrained, quiet: true}
	}
	unannounced := []rules.Name{rules.ShutdownBeforeDrain}
	runSequences(t, map[string]sequence{
		"host maintenance": maintenance("ONGOING"),
		"only the taint": {story: shutDown(evicted(marked(impending))),
			cause: "cloud-maintenance", by: "gke", steps: taintedAndDrained, quiet: true},
		"another state": {story: marked(label("cloud.google.com/active-node-maintenance", "PENDING"))},
		"called off": {story: later(marked(impending), mnt).EditNode(unmark),
			cause: "cloud-maintenance", by: "gke", outcome: "cancelled", steps: steps("taint", "drain")},
		"spot, undrained": {story: shutDown(marked(spot, impending)),
			cause: "spot-interruption", by: "gke", steps: taintedAndDrained, serious: unannounced},
		"spot, with no mark": {story: shutDown(marked(spot).On("gce")).NodeGone(),
			cause: "spot-interruption", outcome: "terminated", steps: steps("NotReady"), serious: unannounced},
		"spot, gone silent": {story: silent(marked(spot).On("gce")).NodeGone(),
			cause: "instance-lost", outcome: "terminated", steps: steps("Unknown"), serious: lost},
		"not spot": {story: shutDown(marked().On("gce")).NodeGone(),
			cause: "instance-lost", outcome: "terminated", steps: steps("NotReady"), serious: unannounced},
	})
}
