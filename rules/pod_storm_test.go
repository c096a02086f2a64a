package rules_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestPodStorm(t *testing.T) {
	each := func(s *story.Story, n int, do func(s *story.Story, pod string)) *story.Story {
		for i := range n {
			do(s.At(80*sec+time.Duration(i)*sec), fmt.Sprint("pod-", i))
		}
		return s
	}
	rejected := func(n int, owner story.PodOption) *story.Story {
		return each(terminating().ShutDown(), n, func(s *story.Story, pod string) { s.Reject(pod, owner, story.TolerateAll) })
	}
	replicas := each(story.New(), 9, func(s *story.Story, pod string) { s.At(0).Pod(pod, ofWeb) }).At(mnt).Delete()
	runCases(t, rules.PodStorm, rules.Warning, map[string]ruleCase{
		"rejected": {story: rejected(5, ofWeb), says: says("shop/web, 5 times in 4s", "5 rejected", "status.phase=Failed")},
		"evicted over and over": {story: each(story.Unmanaged().At(mnt).Cordon(true), 7,
			func(s *story.Story, pod string) { s.Pod(pod, ofWeb).Evict(pod) }),
			says: says("shop/web", "0 rejected")},

		"they came before the taint": {story: each(each(story.New().At(70*sec).DeleteClaim(), 7,
			func(s *story.Story, pod string) { s.At(71*sec).Pod(pod, ofWeb) }).Delete(),
			7, func(s *story.Story, pod string) { s.Evict(pod) })},
		"a few":                 {story: rejected(4, ofWeb)},
		"a DaemonSet":           {story: rejected(9, story.OwnedBy("DaemonSet", "agent"))},
		"many replicas drained": {story: each(replicas, 9, func(s *story.Story, pod string) { s.Evict(pod) })},
	})
}
