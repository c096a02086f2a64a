package tracker_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
)

const (
	sec = time.Second
	mnt = time.Minute
	yes = metav1.ConditionTrue
)

func TestEpisodes(t *testing.T) {
	drainedByHand := func() *story.Story {
		return story.Unmanaged().Pod("web").At(mnt).Cordon(true).Evict("web").Finish("web")
	}
	expiring := func(c *kube.NodeClaim) { c.Spec.ExpireAfter = "1h" }
	unregistered := func() *story.Story { return story.New().Condition("Registered", metav1.ConditionFalse, "") }
	for name, c := range map[string]struct {
		story *story.Story
		want  []string
	}{
		"a new node's first NotReady": {story: story.New()},
		"marks alone":                 {story: story.New().Condition("Consolidatable", yes, "").Condition("Drifted", yes, "")},
		"a cordon alone":              {story: story.Unmanaged().Pod("web").Cordon(true).At(60 * mnt).Finish("web")},
		"an eviction alone":           {story: story.Unmanaged().Pod("web").Evict("web").Finish("web").At(mnt).Cordon(true)},
		"a watched Event alone":       {story: story.New().Event("DisruptionTerminating", "Disrupting Node: Empty").Event("NodeNotReady", "")},

		"chosen":     {story.New().Choose("Empty"), []string{"empty planned in-progress"}},
		"terminated": {story.New().Choose("Drifted").Delete().Terminate().Gone(), []string{"drifted planned terminated"}},
		"cancelled, then taken": {story.New().Choose("Drifted").At(mnt).Withdraw().At(2 * mnt).Choose("Empty").Delete().Gone(),
			[]string{"drifted planned cancelled", "empty planned terminated"}},
		"cancelled on a cordoned node": {story.New().Cordon(true).At(mnt).Choose("Empty").At(2 * mnt).Withdraw(),
			[]string{"empty planned cancelled"}},
		"the cause from an Event": {story.New().Taint().Delete().
			Event("DisruptionTerminating", "Disrupting Node: Empty/Delete"), []string{"empty planned in-progress"}},
		"the cause from a mark": {story.New().Condition("Drifted", yes, "").At(mnt).Taint().Delete(),
			[]string{"drifted planned in-progress"}},
		"two marks prove nothing": {story.New().Condition("Drifted", yes, "").Condition("Consolidatable", yes, "").At(mnt).
			Taint(), []string{"unknown planned in-progress"}},
		"a mark is no cause for a deletion": {story.New().Condition("Drifted", yes, "").At(mnt).Delete(), []string{"manual planned in-progress"}},
		"expired":                           {story.New().EditClaim(expiring).Delete(), []string{"expired planned in-progress"}},
		"deleted before its expiry":         {story.New().At(-mnt).EditClaim(expiring).Delete(), []string{"manual planned in-progress"}},
		"repaired": {story.New().Unknown().At(30 * mnt).Deadline(30 * mnt).Delete().Gone(),
			[]string{"repair unplanned terminated"}},
		"timed out":                       {unregistered().DeleteClaim().Gone(), []string{"registration-timeout unplanned terminated"}},
		"its Node outlives the NodeClaim": {unregistered().DeleteClaim().ClaimGone(), []string{"registration-timeout unplanned in-progress"}},

		"lost": {story.New().Unknown().At(3 * mnt).Delete().Terminate().Gone(),
			[]string{"instance-lost unplanned terminated"}},
		"lost, then taken as empty": {story.New().NotReady().At(3 * mnt).Choose("Empty").Delete().Gone(),
			[]string{"instance-lost unplanned terminated"}},
		"a shutdown is no notice": {story.Unmanaged().ShutDown().At(2 * mnt).NodeGone(), []string{"instance-lost unplanned terminated"}},
		"down so far":             {story.New().Unknown(), []string{"unknown unplanned in-progress"}},
		"recovered, then consolidated": {story.New().Unknown().At(mnt).Ready().At(5 * mnt).Choose("Empty"),
			[]string{"unknown unplanned recovered", "empty planned in-progress"}},
		"recovered while deleted": {story.New().Pod("web").Delete().At(mnt).Unknown().At(2 * mnt).Ready(),
			[]string{"manual planned in-progress"}},

		"being drained":          {drainedByHand().At(10 * mnt), []string{"manual planned in-progress"}},
		"drained and left":       {drainedByHand().At(12 * mnt), []string{"manual planned drained"}},
		"drained and uncordoned": {drainedByHand().At(2 * mnt).Cordon(false), []string{"manual planned cancelled"}},
		"drained and rebooted": {drainedByHand().At(2 * mnt).ShutDown().At(3 * mnt).Ready().Cordon(false),
			[]string{"manual planned recovered"}},
		"drained, and removed a day later": {drainedByHand().At(1440 * mnt).Unknown().At(1445 * mnt).NodeGone(),
			[]string{"manual planned drained", "manual planned terminated"}},

		"a name is reused": {story.New().Choose("Empty").Delete().Gone().At(mnt).Join(true).At(2 * mnt).Unknown(),
			[]string{"empty planned terminated", "unknown unplanned in-progress"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			ids := map[string]bool{}
			for _, d := range c.story.Disruptions() {
				planned := map[bool]string{true: "planned", false: "unplanned"}[d.Planned]
				got, ids[d.TraceID] = append(got, fmt.Sprint(d.Cause, " ", planned, " ", d.Outcome)), true
			}
			assert.Equal(t, c.want, got)
			assert.Len(t, ids, len(got), "each episode has an ID of its own")
		})
	}
}

func TestANodeClaimWithoutANodeCountsOnlyIfItTimedOut(t *testing.T) {
	for age, want := range map[time.Duration]int{mnt: 0, 15 * mnt: 1} {
		claim := &kube.NodeClaim{ObjectMeta: metav1.ObjectMeta{Name: "stillborn", UID: "u",
			CreationTimestamp: metav1.NewTime(story.Start.Add(-age)),
			DeletionTimestamp: new(metav1.NewTime(story.Start))}}
		claim.Status.Conditions = []metav1.Condition{{Type: "Registered", Status: metav1.ConditionUnknown}}
		assert.Len(t, story.Unmanaged().Send(watch.Deleted, claim).Disruptions(), want)
	}
}

func TestItClosesOnceTheNodeClaimIsGoneAndAllHasSettled(t *testing.T) {
	s := story.New().Choose("Empty").Delete().Terminate().NodeGone()
	closed := func() bool { return s.Disruptions()[0].Closed }
	s.At(10 * mnt)
	assert.False(t, closed())
	s.ClaimGone().At(10*mnt + 59*sec)
	assert.False(t, closed())
	s.At(10*mnt + 61*sec)
	assert.True(t, closed())
}

func TestTheTraceIDIsTheSameFromTheTaintToTheEndAndForALateObserver(t *testing.T) {
	s := story.New().Pod("web").At(mnt).Choose("Underutilized")
	id := s.Disruptions()[0].TraceID
	s.At(2 * mnt).Delete().Evict("web").Finish("web")
	late := len(s.Changes)
	s.Terminate().At(3 * mnt).ShutDown().At(4 * mnt).Gone()
	assert.Equal(t, id, s.Disruptions()[0].TraceID)

	s.Changes = s.Changes[late:]
	for i := range 2 {
		s.Changes[i].Type = watch.Added
	}
	require.Len(t, s.Disruptions(), 1)
	assert.Equal(t, id, s.Disruptions()[0].TraceID)
}

func TestStepsAndTheirTimes(t *testing.T) {
	s := story.New().Pod("web").Condition("Consolidatable", yes, "").At(mnt).Choose("Underutilized").At(65*sec).Delete().
		Volume(watch.Added, "v").Evict("web").
		At(75*sec).Finish("web").At(85*sec).Volume(watch.Deleted, "v").Terminate().At(87*sec).ShutDown().At(140*sec).Unknown().
		At(170*sec).Gone().At(171*sec).Lease(watch.Deleted, true)
	var got []string
	for _, step := range s.Disruptions()[0].Steps {
		got = append(got, fmt.Sprintf("%s %.0f-%.0f", step.Name, step.Start.Sub(story.Start).Seconds(), step.End.Sub(story.Start).Seconds()))
		assert.False(t, step.Open || step.Inferred, step.Name)
	}
	assert.Equal(t, []string{"mark consolidatable 0-60", "taint 60-65", "drain 65-75", "evict 65-75", "detach volumes 75-85",
		"terminate 85-170", "NotReady 87-140", "Unknown 140-170", "lease GC 170-171"}, got)
}

func TestAKubeletClockThatRunsBehindDoesNotReorderItsStates(t *testing.T) {
	s := story.New().At(-2 * sec).NotReady().At(-5 * sec).Ready()
	for i := range s.Changes[len(s.Changes)-2:] {
		s.Changes[len(s.Changes)-2+i].Seen = story.Start.Add(time.Duration(i) * sec)
	}
	require.Len(t, s.Disruptions(), 1)
	assert.Equal(t, lifecycle.OutcomeRecovered, s.Disruptions()[0].Outcome)
}

func TestEachActionBelongsToOneDisruption(t *testing.T) {
	s := story.Unmanaged().Pod("web").Pod("db").At(mnt).Cordon(true).Evict("web").At(70 * sec).Cordon(false)
	store := s.At(90 * sec).Cordon(true).Evict("db").At(100 * sec).Cordon(false).Tracker()
	about := s.Disruptions()[0].Subject
	for _, at := range []time.Duration{63 * sec, 71 * sec, 93 * sec, 101 * sec} {
		action := lifecycle.Action{Name: "announce", At: story.Start.Add(at), Detail: at.String()}
		store.Observe(lifecycle.Observation{Seen: action.At, About: about, Action: &action})
	}
	var taken [][]string
	for _, d := range store.Disruptions(story.Start.Add(5 * mnt)) {
		var details []string
		for _, a := range d.Actions {
			details = append(details, a.Detail)
		}
		taken = append(taken, details)
	}
	assert.Equal(t, [][]string{{"1m3s", "1m11s"}, {"1m33s", "1m41s"}}, taken)
}
