package rules_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestCollectLeases(t *testing.T) {
	leaked := func() *story.Story {
		return terminating().Gone().Lease(watch.Deleted, true).At(80*sec).Lease(watch.Added, false)
	}
	runDueCases(t, rules.CollectLeases, map[string]dueCase{
		"abandoned": {leaked().At(3 * mnt), 2 * mnt, false},

		"its kubelet lives":       {story: leaked().At(170*sec).Lease(watch.Modified, false).At(3 * mnt)},
		"someone else deleted it": {story: leaked().Lease(watch.Deleted, false).At(3 * mnt)},
		"collected with the Node": {story: terminating().Gone().Lease(watch.Deleted, true).At(3 * mnt)},
		"the Node is still there": {story: terminating().Lease(watch.Added, false).At(3 * mnt)},
		"a new node has the name": {story: leaked().At(90 * sec).Join(true).At(3 * mnt)},
	})
}
