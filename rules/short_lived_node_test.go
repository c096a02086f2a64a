package rules_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestShortLivedNode(t *testing.T) {
	born := -60 * mnt
	runCases(t, rules.ShortLivedNode, rules.Info, map[string]ruleCase{
		"consolidated": {story: story.New().At(born + 6*mnt).Choose("Empty").Delete(), says: says("empty 6m after", "consolidateAfter")},
		"drifted":      {story: story.New().At(born + 9*mnt).Choose("Drifted"), says: says("drifted 9m after")},

		"old enough":      {story: story.New().At(born + 11*mnt).Choose("Empty")},
		"deleted by hand": {story: story.New().At(born + mnt).Delete()},
		"cancelled":       {story: story.New().At(born + mnt).Choose("Drifted").At(born + 2*mnt).Withdraw()},
	})
}
