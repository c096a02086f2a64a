package rules_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestNodeLost(t *testing.T) {
	runCases(t, rules.NodeLost, rules.Critical, map[string]ruleCase{
		"power loss":              {story: story.New().Pod("web").At(mnt).Unknown(), says: says("1 workload pod", "shop/web"), ongoing: true},
		"in the midst of a drain": {story: draining().At(3 * mnt).Unknown(), says: says("shop/web"), ongoing: true},
		"found dead and terminated": {story: story.New().Pod("web").At(mnt).Unknown().At(5 * mnt).Delete().Terminate().Gone(),
			says: says("shop/web")},
		"hung and recovered": {story: story.New().Pod("web").At(mnt).Unknown().At(2 * mnt).Ready(), says: says("Ready again")},
		"NotReady first": {story: story.New().Pod("web").At(mnt).NotReady().At(2 * mnt).Unknown(), says: says("shop/web"),
			ongoing: true},
		"dead before the terminate call, as its Lease shows": {
			story: draining(story.TolerateAll).Lease(watch.Modified, true).At(90 * sec).Terminate().At(110 * sec).Unknown(),
			says:  says("last renewed its Lease"), ongoing: true},

		"only DaemonSet and static pods": {story: story.New().Pod("cni", story.OwnedBy("DaemonSet", "cni")).
			Pod("etcd", story.OwnedBy("Node", story.Node)).At(mnt).Unknown()},
		"its pods had finished": {story: story.New().Pod("job").At(10 * sec).Finish("job").At(mnt).Unknown()},
		"a shutdown came first": {story: story.New().Pod("web").At(mnt).ShutDown().At(2 * mnt).Unknown()},
		"the terminate call came first": {story: draining(story.TolerateAll).Lease(watch.Modified, true).At(68 * sec).Terminate().
			At(110 * sec).Unknown()},
	})
}
