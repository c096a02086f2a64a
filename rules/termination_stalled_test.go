package rules_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestTerminationStalled(t *testing.T) {
	runCases(t, rules.TerminationStalled, rules.Warning, map[string]ruleCase{
		"the Node stays":      {story: terminating().At(12 * mnt), says: says("The Node was still there"), ongoing: true},
		"the NodeClaim stays": {story: terminating().NodeGone().At(12 * mnt), says: says("The NodeClaim was still there"), ongoing: true},
		"no terminate call": {story: draining().Evict("web").Finish("web").At(12 * mnt), says: says("deletion was requested"),
			ongoing: true},
		"Karpenter never starts": {story: story.New().DeleteClaim().At(11 * mnt), says: says("The Node"), ongoing: true},
		"gone, but late":         {story: terminating().At(15 * mnt).Gone().At(30 * mnt), says: says("13m50s")},

		"not yet":            {story: terminating().At(11 * mnt)},
		"gone in time":       {story: terminating().At(3 * mnt).Gone().At(30 * mnt)},
		"not drained":        {story: draining().At(30 * mnt)},
		"after a long drain": {story: draining().At(30 * mnt).Evict("web").Finish("web").Terminate().At(32 * mnt)},
		"held by a volume":   {story: draining().Volume(watch.Added, "csi-1").Evict("web").Finish("web").At(30 * mnt)},
	})
}
