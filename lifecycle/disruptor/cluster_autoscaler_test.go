package disruptor_test

import (
	"fmt"
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
)

func TestClusterAutoscaler(t *testing.T) {
	const name = "cluster-autoscaler"
	tainted := func(key string) *story.Story {
		s := marked()
		return s.EditNode(taint(key, fmt.Sprint(s.Now().Unix())))
	}
	runSequences(t, map[string]sequence{
		"scale-down": {story: later(silent(evicted(tainted("ToBeDeletedByClusterAutoscaler"))), mnt).NodeGone(),
			cause: "scale-down", by: name, outcome: "terminated", steps: steps("taint", "drain", "Unknown"), quiet: true},
		"given up": {story: later(tainted("ToBeDeletedByClusterAutoscaler"), 2*mnt).EditNode(unmark),
			cause: "scale-down", by: name, outcome: "cancelled", steps: steps("taint", "drain")},
		"only a candidate": {story: later(tainted("DeletionCandidateOfClusterAutoscaler"), 30*mnt)},
	})
}
