package disruptor_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestClusterAPI(t *testing.T) {
	const name = "cluster-api"
	outdated := func() *story.Story {
		return later(marked(taint("node.cluster.x-k8s.io/outdated-revision", "")), 30*mnt)
	}
	runSequences(t, map[string]sequence{
		"a rollout": {story: silent(drained(outdated())).NodeGone(), cause: "replaced", by: name, outcome: "terminated",
			steps: steps("taint", "drain", "Unknown"), quiet: true},
		"waiting its turn": {story: outdated()},
		"rolled back":      {story: outdated().EditNode(unmark)},
		"uncordoned again": {story: drained(outdated()).Cordon(false), cause: "replaced", by: name, outcome: "cancelled",
			steps: steps("taint", "drain")},
		"a budget blocks it": {story: later(outdated().Budget("web", 0).Cordon(true), 11*mnt),
			cause: "replaced", by: name, steps: steps("taint", "drain"), serious: []rules.Name{rules.DrainStalled}},
		"it dies first, and is then drained": {story: silent(outdated()).Cordon(true).NodeGone(),
			cause: "instance-lost", outcome: "terminated", steps: steps("taint", "drain", "Unknown"),
			serious: []rules.Name{rules.NodeLost}},
	})
}
