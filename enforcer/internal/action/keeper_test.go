package action

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func keeperOf(action rules.Action) story.PodOption {
	return func(p *corev1.Pod) { p.Labels[kube.KeeperLabel], p.OwnerReferences = string(action.Name), nil }
}

func (w *world) createdKeeper() (pod corev1.Pod) {
	require.Equal(w.t, "POST pods", w.writes[0])
	require.NoError(w.t, json.Unmarshal([]byte(w.bodies[0]), &pod))
	return pod
}

func TestAwaitBalancers(t *testing.T) {
	deleted := func() *story.Story { return story.New().At(time.Minute).Delete() }
	kept := func() *story.Story { return deleted().Pod("keeper", keeperOf(rules.AwaitBalancers)) }
	never := func(s *story.Story) func(*testing.T, *world) {
		return func(t *testing.T, w *world) {
			w.play(s)
			assert.Empty(t, w.writes)
		}
	}
	inProtectedWorld(t, AwaitBalancers, map[string]func(*testing.T, *world){
		"one keeper pod, which Karpenter waits for and which ends by itself": func(t *testing.T, w *world) {
			w.play(deleted().EditNode(func(n *corev1.Node) {
				n.Spec.Taints = append(n.Spec.Taints, corev1.Taint{Key: "gpu", Effect: corev1.TaintEffectNoExecute})
			}))
			w.run(30 * time.Second)
			require.Len(t, w.writes, 1)
			pod := w.createdKeeper()
			assert.Equal(t, story.Node, pod.Spec.NodeName)
			assert.InDelta(t, 65, *pod.Spec.ActiveDeadlineSeconds, 1)
			assert.Equal(t, "true", pod.Annotations[disruptor.DoNotDisrupt])
			assert.False(t, disruptor.ToleratesKarpenter(&pod))
			assert.Equal(t, "gpu", pod.Spec.Tolerations[2].Key)
		},
		"a deadline shortens the wait": func(t *testing.T, w *world) {
			w.play(story.New().At(time.Minute).Deadline(2 * time.Minute).Delete())
			assert.InDelta(t, 25, *w.createdKeeper().Spec.ActiveDeadlineSeconds, 1)
		},
		"it is deleted when the time is up": func(t *testing.T, w *world) {
			w.play(kept())
			w.run(55 * time.Second)
			assert.Empty(t, w.writes)
			w.run(6 * time.Second)
			assert.Equal(t, []string{"DELETE pods/keeper"}, w.writes)
		},
		"and on a pause": func(t *testing.T, w *world) {
			w.paused = "paused"
			w.play(kept())
			assert.Equal(t, []string{"DELETE pods/keeper"}, w.writes)
		},
		"and when the node goes down": func(t *testing.T, w *world) {
			w.play(kept().At(70 * time.Second).ShutDown())
			assert.Equal(t, []string{"DELETE pods/keeper"}, w.writes)
		},
		"one that the kubelet rejects is reported": func(t *testing.T, w *world) {
			w.play(kept().EditPod("keeper", func(p *corev1.Pod) { p.Status.Phase, p.Status.Reason = corev1.PodFailed, "OutOfpods" }))
			assert.Equal(t, []string{"withheld: keep the node with a keeper pod (the kubelet ended it: OutOfpods)"}, w.actions)
		},
		"not for a taint, which can be withdrawn": never(story.New().At(time.Minute).Choose("Drifted")),
		"not after the terminate call":            never(deleted().Terminate()),
		"not for a node that failed":              never(story.New().Unknown().At(time.Minute).Delete()),
		"not while no namespace is protected": func(t *testing.T, w *world) {
			w.lookups.protected = nil
			never(deleted())(t, w)
		},
	})
}

func TestDrainTolerating(t *testing.T) {
	const label, evict = "PATCH nodes/" + story.Node, "POST pods/old/eviction"
	labelled := func(options ...story.PodOption) *story.Story {
		s := single(append(options, story.TolerateAll)...).Delete()
		return s.EditNode(func(n *corev1.Node) { n.Labels[kube.LeavingLabel] = strconv.FormatInt(s.Now().Unix(), 10) })
	}
	kept := func() *story.Story { return labelled().Pod("keeper", keeperOf(rules.DrainTolerating)) }
	inProtectedWorld(t, DrainTolerating, map[string]func(*testing.T, *world){
		"nothing is evicted before the label is seen": func(t *testing.T, w *world) {
			w.play(single(story.TolerateAll).Delete())
			assert.Equal(t, []string{"POST pods", label}, w.writes)
			assert.InDelta(t, 365, *w.createdKeeper().Spec.ActiveDeadlineSeconds, 1)
		},
		"the keeper pod stays until the pod is removed": func(t *testing.T, w *world) {
			s := kept()
			w.play(s)
			w.play(s.Evict("old").At(70 * time.Second))
			assert.Equal(t, []string{evict}, w.writes)
			w.play(s.Finish("old"))
			assert.Equal(t, []string{evict, "DELETE pods/keeper"}, w.writes)
		},
		"a pod that comes back is not chased": func(t *testing.T, w *world) {
			w.play(kept().Evict("old").Finish("old").At(70*time.Second).Pod("new", story.Serving, story.TolerateAll))
			assert.Equal(t, []string{"DELETE pods/keeper"}, w.writes)
		},
		"do-not-disrupt is respected": func(t *testing.T, w *world) {
			w.play(labelled(story.DoNotDisrupt))
			assert.Empty(t, w.writes)
		},
		"but not surge's own": func(t *testing.T, w *world) {
			w.play(kept().EditPod("old", story.Surged(time.Minute)))
			assert.Equal(t, []string{evict}, w.writes)
		},
		"a DaemonSet's pod stays": func(t *testing.T, w *world) {
			w.play(labelled(story.OwnedBy("DaemonSet", "cni")))
			assert.Empty(t, w.writes)
		},
		"and one of another namespace": func(t *testing.T, w *world) {
			w.lookups.protected = []string{"other"}
			w.play(labelled())
			assert.Empty(t, w.writes)
		},
	})
}

func TestWhichNewPodsAreChanged(t *testing.T) {
	job := func(p *corev1.Pod) { p.Spec.RestartPolicy = corev1.RestartPolicyNever }
	noProbe := func(p *corev1.Pod) { p.Spec.Containers[0].ReadinessProbe = nil }
	for name, c := range map[string]struct {
		edit                        story.PodOption
		isSelected, isPaused        bool
		getsSleep, isKeptOffLeaving bool
	}{
		"one with a probe":           {edit: func(*corev1.Pod) {}, getsSleep: true},
		"one that a Service selects": {edit: noProbe, isSelected: true, getsSleep: true},
		"one with neither":           {edit: noProbe},
		"one that completes":         {edit: job},
		"one that tolerates":         {edit: story.TolerateAll, getsSleep: true, isKeptOffLeaving: true},
		"during a pause":             {edit: story.TolerateAll, isPaused: true},
		"one that names its node":    {edit: func(p *corev1.Pod) { story.TolerateAll(p); p.Spec.NodeName = "node-1" }, getsSleep: true},
		"one that opts out":          {edit: func(p *corev1.Pod) { story.TolerateAll(p); p.Labels[kube.OptOut] = "yes" }},
		"a DaemonSet's": {
			edit: func(p *corev1.Pod) { story.TolerateAll(p); story.OwnedBy("DaemonSet", "ingress")(p) }, getsSleep: true},
	} {
		w, pod := newWorld(t, PreStop), &corev1.Pod{}
		pod.Labels, w.lookups.isSelected = map[string]string{}, c.isSelected
		if c.isPaused {
			w.paused = "paused"
		}
		story.Serving(pod)
		c.edit(pod)
		assert.Equal(t, c.getsSleep, w.SleepFor(pod) == 5*time.Second, name)
		assert.Equal(t, c.isKeptOffLeaving, w.KeepsOffLeaving(pod), name)
	}
}
