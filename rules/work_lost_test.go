package rules_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestWorkLost(t *testing.T) {
	jobEvicted := func() *story.Story {
		return draining(story.OwnedBy("Job", "report")).Evict("web").At(65 * sec).Finish("web")
	}
	runCases(t, rules.WorkLost, rules.Warning, map[string]ruleCase{
		"a bare pod": {story: draining(story.Bare).Evict("web").Finish("web"), says: says("1 pod with no controller (shop/web)")},
		"a bare pod on a node that dies": {story: story.New().Pod("web", story.Bare).At(mnt).Unknown().At(3 * mnt).Gone(),
			says: says("1 pod with no controller (shop/web)")},
		"a Job with no retry left": {story: jobEvicted().EventAbout("Job", "report", "BackoffLimitExceeded", ""),
			says: says("1 Job failed for good (shop/report)", "podFailurePolicy")},

		"a Job that is retried":            {story: jobEvicted().At(5 * mnt)},
		"a Job that fails much later":      {story: jobEvicted().At(4*mnt).EventAbout("Job", "report", "BackoffLimitExceeded", "")},
		"another Job fails":                {story: jobEvicted().EventAbout("Job", "other", "BackoffLimitExceeded", "")},
		"a bare pod that still runs":       {story: draining(story.Bare).At(2 * mnt)},
		"a bare pod that finished earlier": {story: story.New().Pod("web", story.Bare).Finish("web").At(mnt).Delete().Terminate().Gone()},
		"a bare placeholder":               {story: draining(story.Bare, story.Priority(-1)).Evict("web").Finish("web")},
	})
}
