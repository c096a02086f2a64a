package check_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestGraceTooLong(t *testing.T) {
	spot := func(cloud string, grace int64) *story.Story {
		return story.Unmanaged().Pod("a", story.Grace(grace)).EditNode(func(n *corev1.Node) {
			n.Labels["karpenter.sh/capacity-type"], n.Spec.ProviderID = "spot", cloud+":///i-1"
		})
	}
	runForecasts(t, "grace-too-long", map[string]forecast{
		"a deadline": {pool("Never", "45s").Pod("a", ofWeb, story.Grace(60)).Pod("b", ofWeb, story.Grace(90)),
			rules.Warning, "asks for 1m30s to stop, and the deadline of the pool default is 45s", predicts(rules.GracePeriodCut)},
		"AWS spot":   {spot("aws", 300), rules.Warning, "gets 2m of notice", predicts(rules.ShutdownBeforeDrain)},
		"Azure spot": {spot("azure", 60), rules.Warning, "gets 30s of notice", predicts(rules.ShutdownBeforeDrain)},
		"GKE spot":   {spot("gce", 25), rules.Warning, "gets 15s of notice", predicts(rules.ShutdownBeforeDrain)},

		"within the notice": {story: spot("aws", 120)},
		"within the slack":  {story: pool("Never", "45s").Pod("a", story.Grace(47))},
		"no limit":          {story: plainPool().Pod("a", story.Grace(3600))},
	})
}
