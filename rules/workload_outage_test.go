package rules_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

var ofWeb = story.OwnedBy("ReplicaSet", "web")

func elsewhere(p *corev1.Pod) { p.Spec.NodeName = "node-2" }

func TestWorkloadOutage(t *testing.T) {
	evicted := func() *story.Story { return draining(ofWeb).Evict("web") }
	runCases(t, rules.WorkloadOutage, rules.Info, map[string]ruleCase{
		"a single replica": {story: evicted().At(72*sec).Pod("new", ofWeb, elsewhere),
			says: says("shop/web had no ready pod for 12s.", "two replicas")},
		"replicas that go together": {story: story.New().Pod("a", ofWeb).Pod("b", ofWeb).At(mnt).Delete().Evict("a").Evict("b").
			At(90*sec).Pod("c", ofWeb, elsewhere),
			says: says("for 30s", "has 1 of 2 so far", "Spread them")},
		"still starting": {story: evicted().At(90 * sec), says: says("at least 30s")},
		"still down":     {story: evicted().At(4 * mnt), says: says("at least 3m", "kubectl get pods -n shop"), ongoing: true},
		"never back":     {story: evicted().At(40 * mnt), says: says("at least 10m", "followed no further")},

		"another replica stays": {story: draining(ofWeb).Pod("other", ofWeb, elsewhere).At(65 * sec).Evict("web").At(2 * mnt)},
		"scaled to zero":        {story: draining(ofWeb).DeletePod("web", 30).At(2 * mnt)},
		"a Job":                 {story: draining(story.OwnedBy("Job", "report")).Evict("web").At(2 * mnt)},
		"a DaemonSet":           {story: draining(story.OwnedBy("DaemonSet", "agent")).Evict("web").At(2 * mnt)},
	})
}
