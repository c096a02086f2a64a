package rules_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestReleaseNode(t *testing.T) {
	current := func(s *story.Story) *story.Story { return withKubelet(s, "v1.29.0-eks-5e0fdde") }
	drained := func() *story.Story { return current(draining()).Evict("web").At(70 * sec).Finish("web") }
	tolerating := func() *story.Story { return current(draining(story.TolerateAll)).At(70 * sec).Terminate() }
	attached := func() *story.Story { return drained().Volume(watch.Added, "data") }
	runDueCases(t, rules.ReleaseNode, map[string]dueCase{
		"drained and terminated": {current(terminating()), 70 * sec, true},
		"then shutting down":     {current(terminating()).At(72 * sec).ShutDown(), 70 * sec, true},
		"looking back":           {current(terminating()).At(3 * mnt).Gone(), 70 * sec, false},
		"a DaemonSet's pod stays": {drained().Pod("cni", story.OwnedBy("DaemonSet", "cni"), story.TolerateAll).Terminate(),
			70 * sec, true},
		"once a tolerating pod is over":  {tolerating().At(72*sec).ShutDown().At(90*sec).Kill("web", true), 90 * sec, true},
		"once a late volume is detached": {attached().At(2*mnt).Terminate().At(3*mnt).Volume(watch.Deleted, "data"), 3 * mnt, true},

		"before the terminate call":      {story: drained()},
		"a tolerating pod still runs":    {story: tolerating()},
		"a pod is still stopping":        {story: current(draining()).Evict("web").At(70 * sec).Terminate()},
		"VolumesDetached is False":       {story: drained().Condition("VolumesDetached", metav1.ConditionFalse, "").Terminate()},
		"VolumesDetached is Unknown":     {story: drained().Condition("VolumesDetached", metav1.ConditionUnknown, "").Terminate()},
		"a volume outlasted the wait":    {story: attached().At(2 * mnt).Terminate()},
		"it failed before it was chosen": {story: current(story.New()).Unknown().At(mnt).Delete().Terminate()},
		"it failed during the drain":     {story: current(draining()).At(2 * mnt).Unknown().At(3 * mnt).Finish("web").Terminate()},
		"it shut down too early":         {story: drained().ShutDown().At(2 * mnt).Terminate()},
		"it is silent, not yet Unknown":  {story: drained().Lease(watch.Modified, true).At(100 * sec).Terminate()},
		"the Node is not being deleted":  {story: current(story.New()).Choose("Empty").DeleteClaim().Terminate()},
		"a kubelet of 1.28":              {story: withKubelet(terminating(), "v1.28.15")},
		"a kubelet of no known version":  {story: terminating()},
		"the Node went at once anyway":   {story: current(terminating()).NodeGone()},
	})
}

func TestReleaseNodeTakesAnOldKubeletIfLeasesAreCollected(t *testing.T) {
	o, settings := obituaryOf(t, withKubelet(terminating(), "v1.28.15")), rules.DefaultSettings()
	settings.Enforced = []rules.ActionName{rules.CollectLeases.Name}
	assert.True(t, rules.ReleaseNode.Due(&o, settings).Now)
}
