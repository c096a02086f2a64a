package check_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestDaemonSetWillCycle(t *testing.T) {
	notReady := tolerating("node.kubernetes.io/not-ready", "")
	runForecasts(t, "daemonset-will-cycle", map[string]forecast{
		"every taint": {plainPool().Pod("a", ofAgent, story.TolerateAll), rules.Info, "DaemonSet shop/agent",
			predicts(rules.DaemonSetCycling)},
		"not-ready, with no Karpenter": {story.Unmanaged().Pod("a", ofAgent, notReady), rules.Info, "DaemonSet shop/agent",
			predicts(rules.DaemonSetCycling)},

		"Karpenter's taint keeps it off": {story: plainPool().Pod("a", ofAgent, notReady)},
		"the usual tolerations": {story: story.Unmanaged().
			Pod("a", ofAgent, tolerating("node.kubernetes.io/not-ready", "NoExecute"))},
	})
}
