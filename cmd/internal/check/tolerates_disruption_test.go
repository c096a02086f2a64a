package check_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestToleratesDisruption(t *testing.T) {
	runForecasts(t, "tolerates-disruption", map[string]forecast{
		"every taint": {plainPool().Pod("a", ofWeb, story.TolerateAll).Pod("b", ofWeb, story.TolerateAll),
			rules.Warning, "ReplicaSet shop/web", predicts(rules.ShutdownBeforeDrain, rules.PodStorm)},
		"only that taint": {plainPool().
			Pod("a", ofWeb, tolerating("karpenter.sh/disrupted", ""), tolerating("node.kubernetes.io/not-ready", "NoExecute")),
			rules.Warning, "no drain will evict it", predicts(rules.ShutdownBeforeDrain)},

		"every NoExecute taint": {story: plainPool().Pod("a", ofWeb, tolerating("", "NoExecute"))},
		"a DaemonSet":           {story: plainPool().Pod("a", ofAgent, story.TolerateAll)},
		"not Karpenter's node":  {story: story.Unmanaged().Pod("a", ofWeb, story.TolerateAll)},
	})
}
