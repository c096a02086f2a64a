package rules_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/rules"
)

func TestLeaseLeaked(t *testing.T) {
	runCases(t, rules.LeaseLeaked, rules.Info, map[string]ruleCase{
		"made again by an old kubelet": {story: terminating().Gone().Lease(watch.Deleted, true).At(80*sec).Lease(watch.Added, false),
			says: says("no owner")},
		"collected by someone later": {story: terminating().Gone().Lease(watch.Deleted, true).At(80*sec).Lease(watch.Added, false).
			Lease(watch.Deleted, false),
			says: says("no owner")},
		"never had an owner": {story: draining().Lease(watch.Added, false).At(2 * mnt).Gone().At(3 * mnt), says: says("no owner")},

		"collected with the Node": {story: terminating().Gone().Lease(watch.Deleted, true)},
		"ownerless only at first": {story: draining().Lease(watch.Added, false).Lease(watch.Modified, true).At(2 * mnt).Gone()},
		"the Node is still there": {story: terminating().Lease(watch.Added, false)},
		"a new node of that name's": {story: terminating().Gone().Lease(watch.Deleted, true).At(2*mnt).Lease(watch.Added, false).
			At(121 * sec).Join(true)},
	})
}
