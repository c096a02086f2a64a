package check_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestBudgetBlocks(t *testing.T) {
	web := func(options ...story.PodOption) *story.Story { return plainPool().Pod("a", options...) }
	unready := func(p *corev1.Pod) { p.Status.Conditions[0].Status = corev1.ConditionFalse }
	runForecasts(t, "budget-blocks", map[string]forecast{
		"for ever": {budget(web(), "web", 2, 2, 2), rules.Warning,
			"it wants 2 of 2. A drain will wait for it, and the node has no deadline", predicts(rules.DrainStalled)},
		"to a deadline": {budget(pool("Never", "1h").Pod("a"), "web", 1, 1, 1), rules.Warning, "deadline of 1h",
			predicts(rules.ForcedEviction)},
		"for now": {budget(web(), "web", 2, 2, 3), rules.Info, "2 of its 3 pods are healthy", predicts(rules.DrainStalled)},
		"two budgets": {budget(budget(web(), "all", 9, 1, 9), "web", 3, 1, 3), rules.Warning, "shop/all and web both select shop/a",
			predicts(rules.DrainStalled)},
		"uncounted": {budget(web(), "web", 0, 0, 0), rules.Warning, "counted none", predicts(rules.DrainStalled)},

		"it allows one":                     {story: budget(web(), "web", 2, 1, 2)},
		"another pod's":                     {story: web().Budget("b", 0)},
		"a pod that no drain evicts":        {story: budget(web(story.TolerateAll), "web", 1, 1, 1)},
		"an unready pod that can be spared": {story: budget(web(unready), "web", 2, 2, 3)},
	})
}
