package action

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

func registered() *story.Story {
	return story.New().EditNode(func(n *corev1.Node) {
		n.Finalizers, n.Status.NodeInfo.KubeletVersion = []string{"example.com/backup", disruptor.KarpenterFinalizer}, "v1.34.1"
	})
}

func terminating() *story.Story {
	return registered().Choose("Empty").Delete().At(time.Minute).Terminate()
}

func TestReleaseNode(t *testing.T) {
	inWorld(t, ReleaseNode, map[string]func(*testing.T, *world){
		"removes only Karpenter's finalizer, only from the Node, once": func(t *testing.T, w *world) {
			w.play(terminating())
			w.run(time.Minute)
			require.Equal(t, []string{"PATCH nodes/node-1"}, w.writes)
			node := w.objects["nodes/node-1"]
			assert.JSONEq(t, fmt.Sprintf(`{"metadata": {"$deleteFromPrimitiveList/finalizers": ["karpenter.sh/termination"], "uid": %q, "resourceVersion": %q}}`,
				node.GetUID(), node.GetResourceVersion()), w.bodies[0])
			assert.Equal(t, []string{"done: remove Karpenter's finalizer from the Node"}, w.actions)
		},
		"tries again after a conflict": func(t *testing.T, w *world) {
			w.status = http.StatusConflict
			w.play(terminating())
			w.status = http.StatusOK
			w.run(0)
			assert.Len(t, w.writes, 2)
			assert.Len(t, w.actions, 1)
		},
		"waits out a pause": func(t *testing.T, w *world) {
			w.paused = "paused"
			w.play(terminating())
			w.run(time.Minute)
			assert.Empty(t, w.writes)
			w.paused = ""
			w.run(5 * time.Second)
			assert.Equal(t, []string{"withheld: remove Karpenter's finalizer from the Node (paused)", "done: remove Karpenter's finalizer from the Node"}, w.actions)
		},
		"waits for a volume that Karpenter does not wait for": func(t *testing.T, w *world) {
			s := registered().Volume(watch.Added, "logs").Choose("Empty").Delete().Terminate()
			w.play(s)
			assert.Empty(t, w.writes)
			w.play(s.At(time.Minute).Volume(watch.Deleted, "logs"))
			assert.Len(t, w.writes, 1)
		},
	})
}

func TestReleaseNodeNeverActsOnAStaleRead(t *testing.T) {
	cases := map[string]func(*testing.T, *world){}
	for name, unseen := range map[string]func(*story.Story){
		"a pod arrived":             func(s *story.Story) { s.Pod("late", story.TolerateAll) },
		"the terminate call is off": func(s *story.Story) { s.Condition("InstanceTerminating", "", "") },
		"the drain is unfinished":   func(s *story.Story) { s.Condition("Drained", metav1.ConditionUnknown, "") },
		"VolumesDetached is False":  func(s *story.Story) { s.Condition("VolumesDetached", metav1.ConditionFalse, "") },
		"the node is down":          func(s *story.Story) { s.Unknown() },
		"the node opted out":        func(s *story.Story) { s.EditNode(annotate(kube.OptOut)) },
		"another Node has the name": func(s *story.Story) { s.EditNode(func(n *corev1.Node) { n.UID = "another" }) },
		"the NodeClaim is gone":     func(s *story.Story) { s.ClaimGone() },
		"it is another instance":    func(s *story.Story) { s.EditClaim(func(c *kube.NodeClaim) { c.Status.ProviderID = "aws:///i-other" }) },
		"a volume is attached": func(s *story.Story) {
			s.EditNode(func(n *corev1.Node) { n.Status.VolumesAttached = []corev1.AttachedVolume{{Name: "data"}} })
		},
	} {
		cases[name] = func(t *testing.T, w *world) {
			w.playStale(terminating(), unseen)
			assert.Empty(t, w.writes)
		}
	}
	inWorld(t, ReleaseNode, cases)
}

// truth is what has really happened to a node, kept apart from the model.
type truth struct {
	running                                      map[string]bool
	deleted, terminated, volumesBlock            bool
	attached, failed, failedBeforeTheTerminating bool
}

func (x *truth) allowsRelease() bool {
	return x.deleted && x.terminated && len(x.running) == 0 && !x.volumesBlock && !x.attached && (!x.failed || !x.failedBeforeTheTerminating)
}

// happenings returns what may befall the node. Each can happen once, and in any order.
func happenings(s *story.Story, x *truth) (usual, faults []func()) {
	finish := func(pod string) func() {
		return func() {
			if x.running[pod] {
				s.Finish(pod)
				delete(x.running, pod)
			}
		}
	}
	volumes := func(status metav1.ConditionStatus) func() {
		return func() { s.Condition("VolumesDetached", status, ""); x.volumesBlock = status != metav1.ConditionTrue }
	}
	return []func(){
			func() { s.Choose("Underutilized").Delete(); x.deleted = true },
			func() { s.Terminate(); x.terminated, x.failedBeforeTheTerminating = true, x.failed },
			func() { s.Volume(watch.Deleted, "data"); x.attached = false },
			finish("web"), finish("tolerating"), finish("late"), volumes(metav1.ConditionTrue),
		}, []func(){
			func() { s.Pod("late", story.TolerateAll); x.running["late"] = true },
			func() { s.NotReady(); x.failed = true },
			func() { s.Unknown(); x.failed = true },
			func() { s.Ready(); x.failed, x.failedBeforeTheTerminating = false, false },
			volumes(metav1.ConditionUnknown), volumes(metav1.ConditionFalse),
		}
}

// Things happen in a random order, and each kind's watch lags at random and repeats itself.
func TestNoOrderOfObservationsReleasesANodeEarly(t *testing.T) {
	const seeds = 500
	released := 0
	for seed := range uint64(seeds) {
		synctest.Test(t, func(t *testing.T) {
			random, w := rand.New(rand.NewPCG(seed, 4)), newWorld(t, ReleaseNode)
			s := registered().Pod("web").Pod("tolerating", story.TolerateAll).Volume(watch.Added, "data")
			x := &truth{running: map[string]bool{"web": true, "tolerating": true}, attached: true}
			w.play(s)
			steps, faults := happenings(s, x)
			steps = append(steps, slices.DeleteFunc(faults, func(func()) bool { return random.IntN(3) > 0 })...)
			random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
			steps = append(steps, slices.Repeat([]func(){func() {}}, 5)...) // for the watches to catch up

			behind := map[string][]kube.Change{}
			for i, step := range steps {
				s.At(time.Duration(i+1) * 5 * time.Second)
				step()
				for _, c := range w.news(s) {
					w.store(c)
					kind := kube.KindOf(c.Object).Kind
					behind[kind] = append(behind[kind], c)
				}
				kinds := []string{"Node", "NodeClaim", "Pod", "VolumeAttachment"}
				for _, k := range random.Perm(len(kinds)) {
					queue := behind[kinds[k]]
					n := random.IntN(len(queue) + 1)
					w.see(queue[:n]...)
					w.see(queue[random.IntN(n+1):n]...)
					behind[kinds[k]] = queue[n:]
					if w.run(0); len(w.writes) > 0 {
						require.True(t, x.allowsRelease(), "seed %d released a node in the state %+v", seed, x)
						released++
						return
					}
				}
			}
		})
	}
	t.Logf("%d of %d orders ended in a release", released, seeds)
	assert.Greater(t, released, seeds/5, "the property holds trivially if nothing is released")
}
