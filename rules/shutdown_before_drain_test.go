package rules_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

func TestShutdownBeforeDrain(t *testing.T) {
	runCases(t, rules.ShutdownBeforeDrain, rules.Warning, map[string]ruleCase{
		"a pod tolerates the taint": {story: draining(story.TolerateAll).Terminate().At(2 * mnt),
			says: says("terminate call", "tolerates the disruption taint")},
		"a budget outlasts the notice": {story: story.New().Pod("web").Budget("web", 0).At(mnt).Delete().At(3*mnt).ShutDown().Kill("web", false),
			says: says("announced a shutdown", "shop/web", "PodDisruptionBudget")},
		"a pod that waited for the node's return": {story: story.Unmanaged().At(mnt).ShutDown().At(3*mnt).Ready().At(3*mnt+10*sec).
			Pod("web", func(p *corev1.Pod) { p.CreationTimestamp.Time = story.Start })},
		"no drain at all": {story: story.Unmanaged().Pod("web").At(mnt).ShutDown().At(70*sec).Kill("web", false),
			says: says("no drain had begun")},
		"only the pod tells of it": {story: story.Unmanaged().Pod("web").At(mnt).NodeGone().At(70*sec).Kill("web", false),
			says: says("killed by the shutdown")},
		"it stopped after the call": {story: draining().Evict("web").At(70 * sec).Terminate().At(75 * sec).Finish("web"),
			says: says("terminate call", "stopping")},
		"it is there long after": {story: draining().Evict("web").At(70 * sec).Terminate().At(2 * mnt), says: says("terminate call")},

		"the watch of pods lags":        {story: draining().At(70 * sec).Terminate().At(90 * sec).Evict("web")},
		"drained in time":               {story: terminating().At(72 * sec).ShutDown().At(2 * mnt)},
		"finished within the tolerance": {story: draining().Evict("web").At(70 * sec).Terminate().At(71 * sec).Finish("web").At(2 * mnt)},
		"a DaemonSet's pod": {story: draining(story.OwnedBy("DaemonSet", "cni"), story.TolerateAll).Terminate().
			ShutDown().Kill("web", false).At(2 * mnt)},
		"a pod that the kubelet rejected": {story: terminating().At(72 * sec).ShutDown().Reject("late").At(2 * mnt)},
		"the node had gone silent":        {story: story.New().Pod("web").At(mnt).Unknown().At(5 * mnt).Delete().Terminate().At(6 * mnt)},
	})
}

func TestNewsOfAPodThatComesLateInAGapIsNoShutdownBeforeDrain(t *testing.T) {
	told := draining().At(70 * sec).Terminate().At(3 * mnt).Evict("web")
	store := told.Tracker()
	store.Unobserved(lifecycle.ObjectPod, story.Start.Add(mnt), story.Start.Add(3*mnt+10*sec))
	assert.Empty(t, warningsOf(store, 3*mnt+20*sec))
	assert.Equal(t, []rules.Name{rules.ShutdownBeforeDrain}, warningsOf(store, 5*mnt), "it is still there")
}

func TestAGapTakesBackNoShutdownBeforeDrainThatWasProvenBeforeIt(t *testing.T) {
	store := draining().At(70 * sec).Terminate().At(5 * mnt).Tracker()
	store.Unobserved(lifecycle.ObjectPod, story.Start.Add(5*mnt), story.Start.Add(6*mnt))
	assert.Equal(t, []rules.Name{rules.ShutdownBeforeDrain}, warningsOf(store, 6*mnt+sec))
}

func warningsOf(store *tracker.Tracker, offset time.Duration) (names []rules.Name) {
	for _, f := range rules.Judge(store.Disruptions(story.Start.Add(offset))[0], rules.DefaultSettings()).Findings {
		if f.Severity == rules.Warning {
			names = append(names, f.Rule)
		}
	}
	return names
}
