package rules_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestForcedEviction(t *testing.T) {
	atDeadline := func(s *story.Story) *story.Story { return s.Deadline(5*mnt).At(270*sec).DeletePod("web", 29) }
	runCases(t, rules.ForcedEviction, rules.Warning, map[string]ruleCase{
		"do-not-disrupt":    {story: atDeadline(draining(story.DoNotDisrupt)), says: says("do-not-disrupt")},
		"a blocking budget": {story: atDeadline(draining().Budget("web", 0)), says: says("PodDisruptionBudget shop/web")},

		"no protection":                    {story: atDeadline(draining())},
		"another pod's budget":             {story: atDeadline(draining().Budget("db", 0))},
		"a budget that had opened":         {story: atDeadline(draining().Budget("web", 0).At(4*mnt).Budget("web", 1))},
		"a budget that the deletion spent": {story: atDeadline(draining().Budget("web", 1)).Budget("web", 0)},
		"deleted by hand":                  {story: draining(story.DoNotDisrupt).Deadline(5*mnt).At(2*mnt).DeletePod("web", 30)},
	})
}
