package check_test

import (
	"testing"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestUnregisteredNode(t *testing.T) {
	unregistered := func() *story.Story { return story.New().Join(true).Condition("Registered", "Unknown", "") }
	runForecasts(t, "unregistered-node", map[string]forecast{
		"with a workload": {unregistered().Pod("a").At(time.Minute), rules.Warning,
			"runs shop/a, and has not registered with Karpenter, which will terminate it with no drain at 2026-03-01 12:15:00",
			predicts(rules.ShutdownBeforeDrain)},

		"only a DaemonSet": {story: unregistered().Pod("a", ofAgent).At(time.Minute)},
		"just joined":      {story: unregistered().Pod("a").At(5 * time.Second)},
		"registered":       {story: plainPool().Pod("a").At(time.Minute)},
	})
}
