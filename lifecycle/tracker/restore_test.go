package tracker_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

var storyMachine = lifecycle.Machine{Node: story.Node}

// relist shows the tracker the state that the changes leave, as a process that missed everything since
// that time finds it.
func relist(t *tracker.Tracker, changes []kube.Change, since, at time.Time) {
	state := map[string]kube.Change{}
	for _, c := range changes {
		key := kube.KindOf(c.Object).Kind + "/" + c.Object.GetName()
		if _, isEvent := c.Object.(*corev1.Event); c.Type == watch.Deleted || c.Type == watch.Bookmark || isEvent {
			delete(state, key)
		} else {
			state[key] = c
		}
	}
	for _, c := range state {
		c.Type, c.Seen = watch.Added, at
		story.Feed(t, c)
	}
	for _, of := range []lifecycle.Object{lifecycle.ObjectNode, lifecycle.ObjectClaim, lifecycle.ObjectLease, lifecycle.ObjectPod,
		lifecycle.ObjectVolume} {
		t.Unobserved(of, since, at)
		story.Feed(t, kube.EndOfList(string(of), at, at))
	}
}

func startedAfter(changes []kube.Change, at time.Time) *tracker.Tracker {
	t := tracker.New(lifecycle.DefaultOptions())
	relist(t, changes, time.Time{}, at)
	return t
}

// storedAfter returns what a process that saw the changes would have stored.
func storedAfter(t *testing.T, changes []kube.Change) (stored []lifecycle.Disruption) {
	store := tracker.New(lifecycle.DefaultOptions())
	story.Feed(store, changes...)
	text, err := json.Marshal(store.Of(storyMachine, store.Now()))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &stored))
	return stored
}

func ruleNames(d lifecycle.Disruption) (names []rules.Name) {
	for _, f := range rules.Judge(d, rules.DefaultSettings()).Findings {
		names = append(names, f.Rule)
	}
	return names
}

func consolidation() *story.Story {
	const s = time.Second
	return story.New().Lease(watch.Added, true).Pod("web").Pod("db").At(10*s).Choose("Underutilized").At(20*s).Delete().
		At(21*s).Evict("web").Evict("db").At(25*s).Finish("web").At(30*s).Finish("db").At(35*s).Terminate().
		At(40*s).ShutDown().At(90*s).Unknown().At(120*s).Gone().At(121*s).Lease(watch.Deleted, true)
}

func TestAnyGapLeavesOneDisruptionAndNoNewFinding(t *testing.T) {
	const s = time.Second
	for name, told := range map[string]*story.Story{
		"consolidation": consolidation(),
		"cancelled":     story.New().Pod("web").At(10 * s).Choose("Drifted").At(60 * s).Withdraw(),
		"recovered":     story.Unmanaged().Pod("web").At(10 * s).Unknown().At(60 * s).Ready(),
		"by hand": story.Unmanaged().Lease(watch.Added, true).Pod("web").At(10*s).Cordon(true).At(15*s).Evict("web").At(20*s).Finish("web").
			At(30*s).ShutDown().At(80*s).Unknown().At(90*s).NodeGone().At(91*s).Lease(watch.Deleted, true),
	} {
		changes, end := told.Changes, told.Now().Add(time.Hour)
		whole := told.Tracker().Of(storyMachine, end)
		require.Len(t, whole, 1, name)
		for died := range changes {
			stored := storedAfter(t, changes[:died+1])
			for back := died; back < len(changes) && len(stored) > 0; back++ {
				t.Run(fmt.Sprintf("%s from %d to %d", name, died, back), func(t *testing.T) {
					store := startedAfter(changes[:back+1], changes[back].Seen.Add(time.Millisecond))
					store.Restore(&stored[0])
					story.Feed(store, changes[back+1:]...)
					found := store.Of(storyMachine, end)
					require.Len(t, found, 1)
					d := found[0]
					assert.True(t, d.Closed)
					assert.Equal(t, stored[0].TraceID, d.TraceID)
					assert.Equal(t, whole[0].Outcome, d.Outcome)
					assert.Subset(t, ruleNames(whole[0]), ruleNames(d))
					assert.Contains(t, []lifecycle.Cause{whole[0].Cause, stored[0].Cause}, d.Cause)
					require.Len(t, d.Facts.All(lifecycle.Unobserved), 1)
					assert.Equal(t, stored[0].AsOf, d.Facts.First(lifecycle.Unobserved).At)
					if back == died {
						assert.Equal(t, whole[0].Steps, d.Steps, "nothing was missed")
					}
				})
			}
		}
	}
}

func TestALaterRecordFillsTheGapOfAReplicaThatStartedLate(t *testing.T) {
	told := consolidation()
	changes, end := told.Changes, told.Now().Add(time.Hour)
	joined := len(changes) - 7 // after the drain
	store := startedAfter(changes[:joined+1], changes[joined].Seen.Add(time.Millisecond))
	story.Feed(store, changes[joined+1:]...)
	require.True(t, store.Of(storyMachine, end)[0].Facts.Has(lifecycle.Unobserved))

	for range 2 {
		store.Restore(&storedAfter(t, changes[:joined+3])[0])
	}

	found := store.Of(storyMachine, end)
	require.Len(t, found, 1)
	assert.Equal(t, told.Tracker().Of(storyMachine, end)[0].Steps, found[0].Steps)
	assert.False(t, found[0].Facts.Has(lifecycle.Unobserved))
}

func TestAStoredTraceIDAndItsActionsBeatOnesOwn(t *testing.T) {
	told := story.New().Choose("Underutilized").At(time.Minute)
	store := told.Tracker()
	d := store.Of(storyMachine, told.Now())[0]
	store.Pin(&d)
	d.TraceID = "0123456789abcdef0123456789abcdef"
	d.Actions = []lifecycle.Action{{Name: "announce", At: d.Start, Result: lifecycle.ActionDone}}

	store.Restore(&d)
	store.Restore(&d)

	found := store.Of(storyMachine, told.Now())[0]
	assert.Equal(t, d.TraceID, found.TraceID)
	assert.Equal(t, d.Actions, found.Actions)
}

func TestANodeThatVanishesInAGapHasNoCause(t *testing.T) {
	since := story.Start
	for name, told := range map[string]*story.Story{
		"with no word":                     story.Unmanaged().Pod("web"),
		"with its Event ahead of the list": story.Unmanaged().Pod("web").At(time.Minute).Event("RemovingNode", ""),
	} {
		store := told.Tracker()
		relist(store, nil, since, since.Add(time.Hour))

		found := store.Of(storyMachine, since.Add(2*time.Hour))
		require.Len(t, found, 1, name)
		assert.Equal(t, lifecycle.Attribution{Cause: lifecycle.CauseUnknown}, found[0].Attribution, name)
		assert.Empty(t, ruleNames(found[0]), name)
	}
}

func TestANameThatIsReusedInAGapEndsTheOldDisruption(t *testing.T) {
	told := story.Unmanaged().At(time.Second).Unknown()
	stored := storedAfter(t, told.Changes)
	told.At(time.Minute).NodeGone().At(2 * time.Minute).Join(false).At(time.Hour)
	store := startedAfter(told.Changes, told.Now())
	store.Restore(&stored[0])

	found := store.Of(storyMachine, told.Now())
	require.Len(t, found, 1)
	assert.Equal(t, lifecycle.OutcomeTerminated, found[0].Outcome)
	assert.WithinDuration(t, story.Start.Add(2*time.Minute), found[0].End, time.Second)
	store.Retire(&found[0])
	assert.Empty(t, store.Of(storyMachine, told.Now()))
}

func TestAStartPicksUpADisruptionThatIsUnderWay(t *testing.T) {
	told := story.Unmanaged().EditNode(func(n *corev1.Node) {
		n.Spec.Taints = []corev1.Taint{{Key: "ToBeDeletedByClusterAutoscaler", Value: fmt.Sprint(story.Start.Unix())}}
	}).At(time.Minute)
	store := startedAfter(told.Changes, told.Now())

	assert.Contains(t, store.TakeChanged(), storyMachine)
	found := store.Of(storyMachine, told.Now())
	require.Len(t, found, 1)
	assert.Equal(t, lifecycle.CauseScaleDown, found[0].Cause)
	assert.Equal(t, lifecycle.Facts{{Kind: lifecycle.Unobserved, At: story.Start, Until: told.Now(),
		Source: lifecycle.Source{Kind: lifecycle.FromState, Watched: true}}},
		found[0].Facts.All(lifecycle.Unobserved))
}

func TestAWorkloadThatIsDeletedInAGapIsDownNoLonger(t *testing.T) {
	s := story.New().Deployment().Pod("web", story.Serving).At(time.Minute).Delete().Evict("web").Finish("web")
	stored := storedAfter(t, s.At(80*time.Second).Taint().Changes)[0]
	back := story.Start.Add(3 * time.Minute)
	downFor := func(isRestoredFirst bool, deployments ...string) time.Duration {
		store := startedAfter(slices.DeleteFunc(slices.Clone(s.Changes), func(c kube.Change) bool {
			return c.Object.GetNamespace() == story.Namespace
		}), back)
		if isRestoredFirst {
			store.Restore(&stored)
		}
		for _, name := range deployments {
			w := lifecycle.Workload{Namespace: story.Namespace, Kind: "Deployment", Name: name}
			store.Observe(lifecycle.Observation{Seen: back, Scale: &lifecycle.Scale{Workload: w, Replicas: 1, Known: true}})
		}
		story.Feed(store, kube.EndOfList("Deployment", back, back))
		if !isRestoredFirst {
			store.Restore(&stored)
		}
		return store.Of(storyMachine, story.Start.Add(5*time.Minute))[0].Impact[0].Down().Round(time.Second)
	}
	for _, isRestoredFirst := range []bool{true, false} {
		assert.Equal(t, 20*time.Second, downFor(isRestoredFirst, "other"), "until its record was last written")
		assert.Equal(t, 4*time.Minute, downFor(isRestoredFirst, "other", "web"), "it is still wanted")
		assert.Equal(t, 4*time.Minute, downFor(isRestoredFirst), "without the permission, a list proves nothing")
	}
}

func TestAnOutageThatBeganUnseenIsNotSplit(t *testing.T) {
	pending := func(p *corev1.Pod) {
		p.Spec.NodeName = ""
		p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: "Unschedulable"}}
	}
	s := story.New().Deployment().Pod("web", story.Serving).At(time.Minute).Delete().Evict("web")
	stored := storedAfter(t, s.Changes)[0]
	s.Pod("new", story.Serving, pending).At(70 * time.Second).Finish("web")
	store := startedAfter(s.Changes, story.Start.Add(100*time.Second))
	store.Restore(&stored)
	outages := store.Of(storyMachine, story.Start.Add(2*time.Minute))[0].Impact[0].Outages
	require.Len(t, outages, 1)
	assert.Zero(t, outages[0].Split)
}

func TestALeaseThatGotItsOwnerInAGapIsNotOwnerless(t *testing.T) {
	s := story.New().Lease(watch.Added, false).At(10 * time.Second).Choose("Drifted").Delete()
	stored := storedAfter(t, s.Changes)
	require.True(t, stored[0].Facts.Has(lifecycle.LeaseOwnerless))
	now := s.At(20*time.Second).Lease(watch.Modified, true).At(30 * time.Second).Now()
	next := startedAfter(s.Changes, now)
	next.Restore(&stored[0])
	found := next.Of(storyMachine, now)
	require.Len(t, found, 1)
	assert.Zero(t, found[0].Facts.LevelAt(now, lifecycle.LeaseOwnerless))
}
