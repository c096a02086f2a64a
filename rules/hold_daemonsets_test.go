package rules_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestHoldDaemonSets(t *testing.T) {
	cycling := func(s *story.Story) *story.Story {
		return s.At(72*sec).ShutDown().At(75*sec).Reject("cni-2", story.OwnedBy("DaemonSet", "cni"), story.TolerateAll)
	}
	byHand := func() *story.Story {
		return story.Unmanaged().Pod("web").At(mnt).Cordon(true).Evict("web").At(65 * sec).Finish("web")
	}
	scaledDown := story.Unmanaged().At(mnt).EditNode(func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: "ToBeDeletedByClusterAutoscaler", Effect: corev1.TaintEffectNoSchedule}}
	})
	runDueCases(t, rules.HoldDaemonSets, map[string]dueCase{
		"terminated and shutting down": {cycling(terminating()), 75 * sec, true},
		"before the first new pod":     {terminating().At(72 * sec).ShutDown(), 0, true},
		"Unknown after that":           {cycling(terminating()).At(2 * mnt).Unknown(), 75 * sec, true},
		"another disruptor's":          {cycling(scaledDown), 75 * sec, true},

		"the shutdown is called off": {cycling(terminating()).At(80 * sec).Ready(), 75 * sec, false},
		"past the time limit":        {cycling(terminating()).At(12 * mnt), 75 * sec, false},
		"the Node is gone":           {cycling(terminating()).At(2 * mnt).NodeGone(), 75 * sec, false},

		"during the drain":               {story: draining()},
		"shutting down during the drain": {story: cycling(draining())},
		"terminated, but still up":       {story: terminating()},
		"drained, and may reboot":        {story: cycling(byHand())},
		"only a rebalance is recommended": {story: cycling(byHand().EditNode(func(n *corev1.Node) {
			n.Spec.Taints = []corev1.Taint{{Key: "aws-node-termination-handler/rebalance-recommendation"}}
		}))},
		"it failed first": {story: cycling(story.New()).Delete().Terminate()},
	})
}
