package tracker_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
)

var replicaOfWeb = story.OwnedBy("StatefulSet", "web")

func onAnotherNode(p *corev1.Pod) { p.Spec.NodeName = "node-2" }

// replicas is a workload with the pod a on the node and b on another. The drain begins after a minute.
func replicas() *story.Story {
	return story.New().Pod("a", replicaOfWeb).Pod("b", replicaOfWeb, onAnotherNode).At(time.Minute).Delete()
}

// setReady changes the readiness of the story's latest pod of that name.
func setReady(s *story.Story, name string, status corev1.ConditionStatus) *story.Story {
	var pod *corev1.Pod
	for _, c := range s.Changes {
		if p, ok := c.Object.(*corev1.Pod); ok && p.Name == name {
			pod = p.DeepCopy()
		}
	}
	pod.Status.Conditions[0] = corev1.PodCondition{Type: corev1.PodReady, Status: status,
		LastTransitionTime: metav1.NewTime(s.Now().Truncate(time.Second))}
	return s.Send(watch.Modified, pod)
}

func summary(t *testing.T, disruptions []lifecycle.Disruption) string {
	t.Helper()
	require.NotEmpty(t, disruptions)
	require.Len(t, disruptions[0].Impact, 1)
	i := disruptions[0].Impact[0]
	return fmt.Sprintf("%d>%d>%d, none for %s, recovered %t", i.ReadyBefore, i.ReadyLowest, i.Ready, i.NoReady().Round(time.Second),
		i.Recovered)
}

func TestImpactCountsReadyPodsOnAllNodes(t *testing.T) {
	const s = time.Second
	lost := story.New().Pod("a", replicaOfWeb).At(60 * s).Unknown()
	setReady(setReady(lost, "a", "False").At(100*s).Ready(), "a", "True")
	setReady(setReady(lost.At(500*s), "a", "False").At(510*s), "a", "True")
	for want, told := range map[string]*story.Story{
		"2>1>2, none for 0s, recovered true":  replicas().Evict("a").At(70*s).Pod("c", replicaOfWeb, onAnotherNode),
		"2>0>1, none for 5s, recovered false": replicas().Evict("a").At(65*s).Evict("b").At(70*s).Pod("a", replicaOfWeb, onAnotherNode),
		// What happens after it is back is not this node's doing.
		"2>1>2, none for 0s, recovered true ": replicas().Evict("a").At(70*s).Pod("c", replicaOfWeb, onAnotherNode).Evict("b").
			Evict("c").At(90 * s),
		// The pod itself returns with its node, and a later failure of its probe does not hide that.
		"1>0>1, none for 40s, recovered true": lost,
	} {
		assert.Equal(t, strings.TrimSpace(want), summary(t, told.Disruptions()))
	}
}

func TestAPodThatTurnsReadyInTheSecondOfItsStartCounts(t *testing.T) {
	s := story.New().Pod("a", replicaOfWeb).At(time.Minute).Delete().Evict("a").
		Pod("c", replicaOfWeb, onAnotherNode, func(p *corev1.Pod) { p.Status.Conditions[0].Status = "False" })
	setReady(setReady(s.At(70*time.Second), "c", "False"), "c", "True")
	s.Changes[len(s.Changes)-1].Seen = story.Start.Add(71 * time.Second) // so that its stamp stays whole
	assert.Equal(t, "1>0>1, none for 11s, recovered true", summary(t, s.At(2*time.Minute).Disruptions()))
}

func TestADisruptionStaysOpenForItsWorkloadsUpToTheLimit(t *testing.T) {
	gone := func() *story.Story { return replicas().Evict("a").Finish("a").Terminate().Gone() }
	assert.False(t, gone().At(10 * time.Minute).Disruptions()[0].Closed)
	assert.True(t, gone().At(5*time.Minute).Pod("c", replicaOfWeb, onAnotherNode).Disruptions()[0].Closed)

	atLimit, long := gone().At(12 * time.Minute).Disruptions()[0],
		gone().At(20*time.Minute).Pod("c", replicaOfWeb, onAnotherNode).Disruptions()[0]
	assert.True(t, atLimit.Closed)
	assert.Equal(t, atLimit.Impact, long.Impact)
}

func TestImpactSurvivesARestart(t *testing.T) {
	restart := func(s *story.Story, listed ...kube.Change) []lifecycle.Disruption {
		var stored lifecycle.Disruption
		text, err := json.Marshal(s.Disruptions()[0])
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &stored))
		store := tracker.New(lifecycle.DefaultOptions())
		store.Restore(&stored)
		back := story.Start.Add(3 * time.Minute)
		for _, c := range listed {
			c.Seen = back
			story.Feed(store, c)
		}
		story.Feed(store, kube.EndOfList("Pod", back, back))
		return store.Disruptions(back)
	}
	newPod := func(name string, at time.Duration) kube.Change {
		s := story.New().At(at).Pod(name, replicaOfWeb, onAnotherNode)
		return s.Changes[len(s.Changes)-1]
	}
	c, d := newPod("c", 100*time.Second), newPod("d", 110*time.Second)

	inGap := replicas().Evict("a").At(70 * time.Second).Evict("b").Finish("b").At(80 * time.Second)
	assert.Equal(t, "2>0>2, none for 30s, recovered true", summary(t, restart(inGap, c, d)))

	// The pod b left unseen, and no list can show that it was ready meanwhile.
	assert.Equal(t, "2>1>2, none for 0s, recovered true", summary(t, restart(replicas().Evict("a").At(80*time.Second), c, d)))

	over := replicas().Evict("a").At(70*time.Second).Pod("c", replicaOfWeb, onAnotherNode).At(80 * time.Second)
	assert.Equal(t, over.Disruptions()[0].Impact, restart(over)[0].Impact)
}

func TestAGapDoesNotRaiseTheNumberOfPodsToWaitFor(t *testing.T) {
	const s = time.Second
	for name, missed := range map[string]func(*story.Story){
		"c replaces b, and then a is evicted": func(told *story.Story) {
			told.At(70*s).Pod("c", replicaOfWeb, onAnotherNode).At(80*s).Evict("a").At(85*s).Pod("d", replicaOfWeb, onAnotherNode)
		},
		"c replaces a within the second": func(told *story.Story) {
			b := told.Changes[len(story.New().Changes)+1].Object // which the list still has
			told.At(80*s).Evict("a").Pod("c", replicaOfWeb, onAnotherNode).Send(watch.Added, b)
		},
	} {
		told := replicas()
		store, seen, back := told.Tracker(), len(told.Changes), story.Start.Add(90*s)
		store.Unobserved(lifecycle.ObjectPod, told.Now(), back)
		missed(told)
		for _, c := range told.Changes[seen:] {
			c.Seen = back
			story.Feed(store, c)
		}
		story.Feed(store, kube.EndOfList("Pod", back, back))

		impact := store.Disruptions(back)[0].Impact[0]
		assert.Equal(t, impact.Ready, impact.ReadyBefore, name)
		assert.True(t, impact.Recovered, name)
	}
}

func TestALaterRecordingLeavesAWatchedRecoveryAsItWas(t *testing.T) {
	told := replicas().Evict("a").At(70*time.Second).Pod("c", replicaOfWeb, onAnotherNode).At(2 * time.Minute)
	store, later := told.Tracker(), story.Start.Add(5*time.Hour)
	story.Feed(store, kube.EndOfList("Pod", later, later))
	assert.Equal(t, told.Disruptions()[0].Impact, store.Disruptions(later)[0].Impact)
}

func TestALateWatchDoesNotRaiseTheNumberOfPodsToWaitFor(t *testing.T) {
	// Within one second c replaces b, and a is evicted. All of it arrives too late to tell the order.
	told := replicas().At(70*time.Second).Evict("b").Pod("c", replicaOfWeb, onAnotherNode).Evict("a")
	for i := range 3 {
		told.Changes[len(told.Changes)-1-i].Seen = story.Start.Add(75 * time.Second)
	}
	impact := told.At(80*time.Second).Pod("d", replicaOfWeb, onAnotherNode).Disruptions()[0].Impact[0]
	assert.Equal(t, 2, impact.ReadyBefore)
	assert.True(t, impact.Recovered)
}

func TestAnEvictionInTheSecondOfAReplacementKeepsTheNumberOfPodsToWaitFor(t *testing.T) {
	told := replicas().Evict("b").At(70*time.Second).Pod("c", replicaOfWeb, onAnotherNode).Evict("a")
	assert.Equal(t, "2>1>1, none for 0s, recovered false", summary(t, told.At(80*time.Second).Disruptions()))
}

func TestPruningKeepsWhatAnOpenDisruptionCounts(t *testing.T) {
	s := story.New().Pod("a", replicaOfWeb).Pod("b", replicaOfWeb, onAnotherNode)
	setReady(setReady(s.At(time.Minute), "b", "False").At(2*time.Minute), "b", "True")
	s.At(30*time.Minute).Delete().Evict("a").At(31*time.Minute).Evict("b").Finish("b").At(32*time.Minute).
		Pod("c", replicaOfWeb, onAnotherNode).At(time.Hour)
	store := s.Tracker()
	store.Prune(s.Now(), func(m lifecycle.Machine) time.Time {
		if m.Node == story.Node {
			return story.Start.Add(30 * time.Minute)
		}
		return time.Time{}
	})
	assert.Equal(t, "2>0>1, none for 1m0s, recovered false", summary(t, store.Disruptions(s.Now())))
}

// BenchmarkOnePodOfALargeWorkload changes one of 5,000 replicas, among 150,000 pods.
func BenchmarkOnePodOfALargeWorkload(b *testing.B) {
	store := tracker.New(lifecycle.DefaultOptions())
	observe := func(i int) {
		store.Observe(lifecycle.Observation{Pod: &lifecycle.Pod{
			Name: fmt.Sprint("pod-", i), Node: fmt.Sprint("node-", i/30), Seen: story.Start, ReadySince: story.Start, Watched: true,
			Profile: lifecycle.Profile{Namespace: "shop", Role: lifecycle.RoleWorkload, OwnerKind: "Deployment", Owner: fmt.Sprint("app-", i%30)},
		}})
	}
	for i := range 150_000 {
		observe(i)
	}
	for i := 0; b.Loop(); i++ {
		observe(i % 150_000)
	}
}

func TestAnOutageOnADeadNodeGoesOnThroughARestart(t *testing.T) {
	const s = time.Second
	pending := func(p *corev1.Pod) { p.Spec.NodeName, p.Status = "", corev1.PodStatus{} }
	told := story.New().Pod("a", story.Serving).At(60 * s).Unknown()
	told.EditPod("a", func(p *corev1.Pod) {
		p.Status.Conditions[0] = corev1.PodCondition{Type: corev1.PodReady, Status: "False", LastTransitionTime: metav1.NewTime(told.Now())}
	})
	told.At(81*s).DeletePod("a", 30).Pod("c", story.Serving, pending).At(82 * s)
	stored := storedAfter(t, told.Changes)
	told.At(130*s).EditPod("c", onAnotherNode).At(138 * s).TurnReady("c").At(150 * s)

	store := tracker.New(lifecycle.DefaultOptions())
	store.Restore(&stored[0])
	relist(store, told.Changes, stored[0].AsOf, told.Now())
	assert.Equal(t, 78*s, store.Disruptions(told.Now())[0].Impact[0].Down().Round(s))
}

func TestAnOutageThatBeganWhileNothingWatchedIsFound(t *testing.T) {
	const s = time.Second
	for wasReady, want := range map[corev1.ConditionStatus]int{corev1.ConditionTrue: 1, corev1.ConditionFalse: 0} {
		told := story.New().Pod("a", story.Serving).At(60 * s).Unknown()
		told.EditPod("a", func(p *corev1.Pod) {
			p.Status.Conditions = []corev1.PodCondition{
				{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(told.Now())},
				{Type: corev1.ContainersReady, Status: wasReady, LastTransitionTime: p.Status.Conditions[0].LastTransitionTime},
			}
		})
		store := startedAfter(told.At(75*s).Changes, told.Now())
		impact := store.Disruptions(told.Now())[0].Impact
		require.Len(t, impact, want, wasReady)
		for _, i := range impact {
			assert.Equal(t, 15*s, i.Down().Round(s))
		}
	}
}

func TestARestartKeepsAnOutageThatHadEnded(t *testing.T) {
	const ms = time.Millisecond
	told := story.New().Pod("a", story.Serving).At(time.Minute).Delete().Evict("a")
	setReady(told.At(60_900*ms), "a", corev1.ConditionFalse)
	told.At(61_700*ms).Finish("a").At(63_800*ms).Pod("c", story.Serving, onAnotherNode).At(70 * time.Second)
	stored := storedAfter(t, told.Changes)
	require.Len(t, stored[0].Impact[0].Outages, 1)

	store := startedAfter(told.Changes, told.At(90*time.Second).Now())
	store.Restore(&stored[0])
	assert.Equal(t, stored[0].Impact[0].Outages, store.Disruptions(told.Now())[0].Impact[0].Outages)
}
