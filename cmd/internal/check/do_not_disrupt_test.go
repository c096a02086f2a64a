package check_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestDoNotDisrupt(t *testing.T) {
	runForecasts(t, "do-not-disrupt", map[string]forecast{
		"the node will expire": {plainPool().Pod("a", ofWeb, story.DoNotDisrupt), rules.Warning, "no deadline",
			predicts(rules.DrainStalled)},
		"a Job": {plainPool().Pod("a", story.OwnedBy("Job", "train"), story.DoNotDisrupt), rules.Info, "Job shop/train",
			predicts(rules.DrainStalled)},
		"no expiry": {pool("Never", "").Pod("a", ofWeb, story.DoNotDisrupt), rules.Info, "no deadline",
			predicts(rules.DrainStalled)},
		"a deadline": {pool("720h", "45s").Pod("a", ofWeb, story.DoNotDisrupt), rules.Info, "deadline of 45s",
			predicts(rules.ForcedEviction)},

		"not Karpenter's node": {story: story.Unmanaged().Pod("a", ofWeb, story.DoNotDisrupt)},
	})
}
