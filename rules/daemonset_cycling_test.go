package rules_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestDaemonSetCycling(t *testing.T) {
	cni, logs := story.OwnedBy("DaemonSet", "cni"), story.OwnedBy("DaemonSet", "logs")
	dying := func() *story.Story {
		return draining(cni, story.TolerateAll).Terminate().At(62*sec).ShutDown().Kill("web", false)
	}
	runCases(t, rules.DaemonSetCycling, rules.Info, map[string]ruleCase{
		"twice": {story: dying().Reject("cni-a", cni).Reject("cni-b", cni), says: says("2 times", "shop/cni")},

		"once":       {story: dying().Reject("cni-a", cni)},
		"once each":  {story: dying().Reject("cni-a", cni).Reject("logs-a", logs)},
		"a workload": {story: dying().Reject("a").Reject("b").Reject("c")},
		"rollouts before it": {story: draining().Pod("a", cni).At(2*mnt).Finish("a").Pod("b", cni).At(3*mnt).Finish("b").Pod("c", cni).
			At(5 * mnt).Terminate()},
	})
}
