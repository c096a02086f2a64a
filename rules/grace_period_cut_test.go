package rules_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestGracePeriodCut(t *testing.T) {
	runCases(t, rules.GracePeriodCut, rules.Warning, map[string]ruleCase{
		"by a deadline": {story: draining(story.Grace(90)).Deadline(105*sec).DeletePod("web", 44),
			says: says("44 of its 90", "NodePool's terminationGracePeriod")},
		"by a forced delete": {story: draining().DeletePod("web", 0), says: says("0 of its 30")},
		"by 3 seconds":       {story: draining().DeletePod("web", 27), says: says("27 of its 30")},
		"by the shutdown": {story: draining(story.Grace(90), story.TolerateAll).At(70*sec).ShutDown().At(90*sec).Kill("web", true),
			says: says("20 of its 90")},

		"rounding":                         {story: draining().DeletePod("web", 28)},
		"the kubelet's final delete":       {story: draining().Evict("web").At(62 * sec).Finish("web")},
		"shortened only at a later delete": {story: draining().Evict("web").At(65*sec).DeletePod("web", 1)},
		"it stopped by itself": {story: draining(story.Grace(90), story.TolerateAll).At(70*sec).ShutDown().At(75*sec).
			Kill("web", false)},
		"a DaemonSet's pod": {story: draining(story.OwnedBy("DaemonSet", "cni")).DeletePod("web", 1)},
	})
}
