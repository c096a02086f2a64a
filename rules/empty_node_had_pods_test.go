package rules_test

import (
	"testing"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestEmptyNodeHadPods(t *testing.T) {
	empty := func(s *story.Story) *story.Story { return s.At(mnt).Choose("Empty").Delete() }
	runCases(t, rules.EmptyNodeHadPods, rules.Warning, map[string]ruleCase{
		"evicted":     {story: empty(story.New().At(58 * sec).Pod("web")).Evict("web"), says: says("1 workload pod", "shop/web was created")},
		"not evicted": {story: empty(story.New().Pod("web", story.DoNotDisrupt)).At(2 * mnt), says: says("shop/web")},

		"only a DaemonSet":         {story: empty(story.New().Pod("agent", story.OwnedBy("DaemonSet", "agent"))).Evict("agent")},
		"already stopping":         {story: empty(story.New().Pod("web").At(50*sec).DeletePod("web", 30)).At(75 * sec)},
		"evicted by another first": {story: empty(story.New().Pod("web").At(50 * sec).Evict("web")).At(75 * sec)},
		"came after the drain":     {story: empty(story.New()).At(65*sec).Pod("web", story.TolerateAll).At(2 * mnt)},
		"withdrawn":                {story: story.New().Pod("web").At(mnt).Choose("Empty").At(70 * sec).Withdraw()},
		"underutilized":            {story: draining().Evict("web")},
	})
}
