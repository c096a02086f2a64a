package check_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestSinglePointOfFailure(t *testing.T) {
	two := func() *story.Story { return plainPool().Pod("a", ofWeb).Pod("b", ofWeb) }
	runForecasts(t, "single-point-of-failure", map[string]forecast{
		"one replica":          {plainPool().Pod("a", ofWeb), rules.Info, "one ready replica", predicts(rules.WorkloadOutage)},
		"the other is leaving": {two().Evict("b"), rules.Info, "one ready replica", predicts(rules.WorkloadOutage)},
		"one node":             {two(), rules.Info, "all 2 of its ready replicas on one node", predicts(rules.WorkloadOutage)},

		"paced by a budget": {story: budget(two(), "web", 2, 1, 2)},
		"two nodes":         {story: withSecondNode(two()).Pod("c", ofWeb, onSecondNode)},
		"a Job":             {story: plainPool().Pod("a", story.OwnedBy("Job", "report"))},
	})
}
