package action

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodeobit/nodeobit/enforcer/internal/clusterstate"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

func inProtectedWorld(t *testing.T, a func(Env) Action, cases map[string]func(*testing.T, *world)) {
	for name, run := range cases {
		cases[name] = func(t *testing.T, w *world) {
			w.lookups.protected = []string{story.Namespace}
			run(t, w)
		}
	}
	inWorld(t, a, cases)
}

// single is the only pod of web, whose node has been serving for a minute.
func single(options ...story.PodOption) *story.Story {
	return story.New().Deployment().Pod("old", append([]story.PodOption{story.Serving}, options...)...).At(time.Minute)
}

func starting(p *corev1.Pod) { p.Spec.NodeName, p.Status = "", corev1.PodStatus{} }

func (w *world) holdsOld() bool {
	return w.WhyHold(types.NamespacedName{Namespace: story.Namespace, Name: "old"}, "", false) != ""
}

// heldFor asks every second, while a replacement is on its way and never arrives.
func (w *world) heldFor(s *story.Story) time.Duration {
	w.play(s.Pod("new", story.Serving, starting))
	began := time.Now()
	for w.holdsOld() {
		time.Sleep(time.Second)
	}
	return time.Since(began)
}

func onSpot(n *corev1.Node) { n.Labels["karpenter.sh/capacity-type"] = "spot" }

func TestAHoldEndsInTimeWithNoLeader(t *testing.T) {
	autoscaler := func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "ToBeDeletedByClusterAutoscaler"}} }
	cases := map[string]func(*testing.T, *world){}
	for name, c := range map[string]struct {
		story func() *story.Story
		want  time.Duration
	}{
		"its limit":  {func() *story.Story { return single().Delete() }, 5 * time.Minute},
		"a deadline": {func() *story.Story { return single().Deadline(3 * time.Minute).Delete() }, 80 * time.Second},
		"a deadline that the grace period fills": {
			func() *story.Story { return single(story.Grace(120)).Deadline(3 * time.Minute).Delete() }, 0},
		"a spot notice that came earlier": {
			func() *story.Story { return single().Event("SpotInterrupted", "").At(70 * time.Second).Delete() }, 70 * time.Second},
		"a spot node whose notice was lost": {func() *story.Story { return single().EditNode(onSpot).Delete() }, 80 * time.Second},
		"a cordon on a spot node":           {func() *story.Story { return single().EditNode(onSpot).Cordon(true) }, 80 * time.Second},
		"a spot node that only drifted": {
			func() *story.Story { return single().EditNode(onSpot).Choose("Drifted").Delete() }, 5 * time.Minute},
		"Azure's short notice": {func() *story.Story { return single().On("azure").EditNode(onSpot).Delete() }, 0},
		"Cluster Autoscaler":   {func() *story.Story { return single().EditNode(autoscaler) }, 90 * time.Second},
	} {
		cases[name] = func(t *testing.T, w *world) {
			assert.InDelta(t, c.want.Seconds(), w.heldFor(c.story()).Seconds(), 1.1)
			time.Sleep(10 * time.Second)
			assert.False(t, w.holdsOld(), "the same drain gets no second hold")
		}
	}
	cases["no replacement is started"] = func(t *testing.T, w *world) {
		w.play(single().Delete())
		require.True(t, w.holdsOld())
		time.Sleep(31 * time.Second)
		assert.False(t, w.holdsOld())
	}
	cases["a later drain gets its own"] = func(t *testing.T, w *world) {
		s := single().Cordon(true)
		w.heldFor(s)
		time.Sleep(2 * time.Minute)
		assert.True(t, w.holdsOld())
	}
	inProtectedWorld(t, Surge, cases)
}

func TestWhatSurgeCannotProtectIsLetGoAtOnceAndExplained(t *testing.T) {
	deployment := func(edit func(*appsv1.DeploymentSpec)) func(*world, *story.Story) {
		return func(_ *world, s *story.Story) { s.Deployment(edit) }
	}
	cases := map[string]func(*testing.T, *world){}
	for reason, change := range map[string]func(*world, *story.Story){
		"its strategy is Recreate": deployment(func(d *appsv1.DeploymentSpec) { d.Strategy.Type = appsv1.RecreateDeploymentStrategyType }),
		"its maxSurge is 0": deployment(func(d *appsv1.DeploymentSpec) {
			d.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromString("0%"))}
		}),
		"it has no readiness probe":       deployment(func(d *appsv1.DeploymentSpec) { d.Template.Spec.Containers = nil }),
		"it mounts a ReadWriteOnce claim": func(w *world, _ *story.Story) { w.lookups.isExclusive = true },
		"a ResourceQuota has no room":     func(w *world, _ *story.Story) { w.lookups.isQuotaFull = true },
		"its namespace does not have":     func(w *world, _ *story.Story) { w.lookups.protected = nil },
		"paused":                          func(w *world, _ *story.Story) { w.paused = "paused" },
		"the Node has " + kube.OptOut:     func(_ *world, s *story.Story) { s.EditNode(annotate(kube.OptOut)) },
		"its pods opt out": func(_ *world, s *story.Story) {
			s.EditPod("old", func(p *corev1.Pod) { p.Annotations[kube.OptOut] = "true" })
		},
		"its pods opt out, or are nodeobit's own": func(_ *world, s *story.Story) {
			s.EditPod("old", func(p *corev1.Pod) { p.Labels["app.kubernetes.io/name"] = "nodeobit" })
		},
	} {
		cases[reason] = func(t *testing.T, w *world) {
			s := single().Delete()
			change(w, s)
			w.play(s)
			assert.False(t, w.holdsOld())
			w.play(s.Evict("old").Finish("old").At(65 * time.Second))
			require.Len(t, w.actions, 1)
			assert.Contains(t, w.actions[0], "withheld: prevent the outage of shop/web ("+reason)
			assert.Empty(t, w.writes)
		}
	}
	cases["a node that went down only after the eviction"] = func(t *testing.T, w *world) {
		s := single().Delete()
		w.play(s)
		w.play(s.Evict("old").Finish("old").At(65 * time.Second).Terminate().ShutDown())
		require.Len(t, w.actions, 1)
		assert.Contains(t, w.actions[0], "(the eviction came while nodeobit was down, paused or not reached)")
	}
	cases["an eviction before this process began"] = func(t *testing.T, w *world) {
		s := single().Delete().Evict("old").Finish("old").At(65 * time.Second)
		time.Sleep(time.Until(s.Now()))
		w.controller = Surge(w.Env)
		w.play(s)
		assert.Empty(t, w.actions)
	}
	cases["a StatefulSet"] = func(t *testing.T, w *world) {
		w.play(single(story.OwnedBy("StatefulSet", "web")).Delete())
		assert.False(t, w.holdsOld())
	}
	cases["a pod with two budgets"] = func(t *testing.T, w *world) {
		w.play(single().Budget("old", 0).NamedBudget("ADDED", "other", "old", 0).Delete())
		assert.False(t, w.holdsOld())
	}
	cases["a node that stays"] = func(t *testing.T, w *world) {
		w.play(single())
		assert.False(t, w.holdsOld())
	}
	cases["a node that is down"] = func(t *testing.T, w *world) {
		w.play(single().Delete().ShutDown())
		assert.False(t, w.holdsOld())
	}
	inProtectedWorld(t, Surge, cases)
}

// patched returns the metadata of the last patch.
func (w *world) patched() (m struct {
	Annotations     map[string]*string
	OwnerReferences []metav1.OwnerReference
}) {
	require.NotEmpty(w.t, w.bodies)
	var patch struct{ Metadata json.RawMessage }
	require.NoError(w.t, json.Unmarshal([]byte(w.bodies[len(w.bodies)-1]), &patch))
	require.Contains(w.t, string(patch.Metadata), `"resourceVersion"`)
	require.NoError(w.t, json.Unmarshal(patch.Metadata, &m))
	return m
}

func TestSurgeWrites(t *testing.T) {
	held := func(p *corev1.Pod) {
		at := story.Start.Add(time.Minute)
		p.OwnerReferences[0].APIVersion, p.Status.StartTime = "apps/v1", new(metav1.NewTime(story.Start))
		p.Annotations[kube.HoldAnnotation] = kube.Hold{Since: at, Until: at.Add(5 * time.Minute)}.String()
		p.Annotations[disruptor.DoNotDisrupt] = "10s"
	}
	surged := func() *story.Story { return single().Delete().EditPod("old", story.Surged(time.Minute)) }
	inProtectedWorld(t, Surge, map[string]func(*testing.T, *world){
		"its do-not-disrupt ends with the hold, and the pod's own is kept": func(t *testing.T, w *world) {
			w.objects["replicasets/web-5d8f"] = &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{OwnerReferences: ownedBy("Deployment", "web")}}
			ofKarpenter := func(n *corev1.Node) { n.Finalizers = []string{disruptor.KarpenterFinalizer} }
			w.play(single().EditNode(ofKarpenter).Deadline(4*time.Minute).Delete().EditPod("old", held))
			patch := w.patched()
			assert.Equal(t, "3m20s", *patch.Annotations[disruptor.DoNotDisrupt])
			assert.Contains(t, *patch.Annotations[kube.HoldAnnotation], `"formerDoNotDisrupt":"10s"`)
			assert.Equal(t, "Deployment", patch.OwnerReferences[1].Kind)
		},
		"a replacement that is on its way is enough": func(t *testing.T, w *world) {
			w.play(single().Delete().Pod("new", story.Serving, starting).EditPod("old", held))
			w.run(time.Minute)
			assert.Empty(t, w.writes)
		},
		"a quota that refuses the replacement ends the hold": func(t *testing.T, w *world) {
			w.play(surged().EventAbout("ReplicaSet", "web-5d8f", "FailedCreate", "Error creating: exceeded quota: scoped"))
			assert.False(t, w.holdsOld())
			assert.Equal(t, []string{"done: stop holding shop/old: a ResourceQuota has no room for one more pod"}, w.actions)
			assert.Nil(t, w.patched().Annotations[disruptor.DoNotDisrupt])
		},
		"a pause ends it": func(t *testing.T, w *world) {
			w.paused = "paused"
			w.play(surged())
			assert.Equal(t, []string{"done: stop holding shop/old: paused"}, w.actions)
		},
		"a watch that is behind does not": func(t *testing.T, w *world) {
			w.paused, w.Current = "paused", func() error { return assert.AnError }
			w.controller = surging{Env: w.Env}
			w.play(surged().Pod("new", story.Serving, starting))
			assert.False(t, w.holdsOld())
			assert.Empty(t, w.writes)
		},
		"do-not-disrupt goes once a queued eviction has had its time": func(t *testing.T, w *world) {
			s := surged().Pod("new", story.Serving, starting).At(70 * time.Second)
			w.play(s)
			w.see(story.Named("node-2").Changes[1:]...)
			w.play(s.EditPod("new", func(p *corev1.Pod) { p.Spec.NodeName = "node-2" }).TurnReady("new"))
			assert.True(t, w.holdsOld(), "the proxies have yet to learn of the new pod")
			w.run(15 * time.Second)
			assert.False(t, w.holdsOld())
			assert.Empty(t, w.writes)
			w.run(5 * time.Second)
			assert.Contains(t, strings.Join(w.actions, "\n"), "remove karpenter.sh/do-not-disrupt from shop/old")
		},
		"a pod that is handed back on a leaving node goes before its ready replacement": func(t *testing.T, w *world) {
			for _, c := range []struct {
				story    *story.Story
				ready    int32
				isChosen bool
			}{{surged(), 1, true}, {surged(), 0, false}, {single().EditPod("old", story.Surged(time.Minute)), 1, false}} {
				w.objects["replicasets/web-5d8f"] = &appsv1.ReplicaSet{Status: appsv1.ReplicaSetStatus{ReadyReplicas: c.ready}}
				w.play(c.story.EditPod("old", func(p *corev1.Pod) {
					hold, _ := kube.HoldOf(p)
					hold.ReplicaSet, hold.ReplicaSetUID = "web-5d8f", "web-5d8f"
					p.Annotations[kube.HoldAnnotation], p.OwnerReferences = hold.String(), ownedBy("Deployment", "web")
				}))
				held, _ := clusterstate.HeldPodOf(w.objects["pods/old"].(*corev1.Pod))
				request, err := w.handBack(held, "surge is off").Confirm(t.Context())
				require.NoError(t, err)
				require.NoError(t, request(t.Context()))
				assert.Equal(t, c.isChosen, w.patched().Annotations[corev1.PodDeletionCost] != nil)
			}
		},
		"a mangled annotation leaves the pod for its ReplicaSet to adopt": func(t *testing.T, w *world) {
			w.play(surged().EditPod("old", func(p *corev1.Pod) {
				p.Annotations[kube.HoldAnnotation], p.OwnerReferences = "{", ownedBy("Deployment", "web")
			}))
			assert.Contains(t, w.bodies[0], `"ownerReferences":[{"$patch":"delete","uid":"web"}]`)
			assert.Nil(t, w.patched().Annotations[kube.HoldAnnotation])
		},
	})
}
