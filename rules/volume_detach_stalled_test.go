package rules_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestVolumeDetachStalled(t *testing.T) {
	drained := func() *story.Story {
		return draining().Volume(watch.Added, "csi-1").Evict("web").At(70 * sec).Finish("web")
	}
	runCases(t, rules.VolumeDetachStalled, rules.Warning, map[string]ruleCase{
		"shown by the attachment alone": {story: drained().At(7 * mnt), says: says("csi-1", "pv-csi-1"), ongoing: true},
		"shown by the condition alone": {story: draining().Evict("web").Finish("web").
			Condition("VolumesDetached", metav1.ConditionUnknown, "").At(7 * mnt),
			says: says("does not name them"), ongoing: true},
		"detached in the end": {story: drained().At(8*mnt).Volume(watch.Deleted, "csi-1").Terminate().At(9 * mnt), says: says("6m50s", "csi-1")},

		"not yet":                        {story: drained().At(6 * mnt)},
		"detached in time":               {story: drained().At(2*mnt).Volume(watch.Deleted, "csi-1").At(20 * mnt)},
		"one that Karpenter passed over": {story: drained().Terminate().At(8 * mnt)},
		"the drain is what waits":        {story: draining().Volume(watch.Added, "csi-1").At(8 * mnt)},
	})
}
