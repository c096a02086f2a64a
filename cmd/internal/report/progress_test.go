package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/rules"
)

func TestTheFeedFollowsADrainUntilItsWorkloadsAreBack(t *testing.T) {
	s := story.New().Deployment().Pod("web-1", story.Serving).Pod("db").Budget("db", 0).At(time.Minute).Choose("Drifted").Delete()
	elsewhere := func(p *corev1.Pod) { p.Spec.NodeName = "node-2" }
	var last string
	for _, c := range []struct {
		next func()
		// says is empty for a change that is worth no row.
		says string
	}{
		{func() { s.Evict("web-1") }, "for the drain: shop/db"},
		{func() { s.At(63 * time.Second) }, ""},
		{func() { s.Finish("web-1").At(70 * time.Second) }, "down: shop/web"},
		{func() { s.Pod("web-2", story.Serving, elsewhere) }, "for the drain: shop/db (PodDisruptionBudget db)"},
		{func() { s.At(80*time.Second).Budget("db", 1).Evict("db").Finish("db").Terminate() }, "its workloads are back"},
	} {
		c.next()
		o := judged(s)
		require.Equal(t, c.says != "", Gist(&o) != last, c.says)
		last = Gist(&o)
		var row strings.Builder
		require.NoError(t, NewFeed(&row).Write(&o, true))
		assert.Contains(t, unwrapped(row.String()), c.says)
	}
}

func TestAWaitShowsTheTimeThatIsLeft(t *testing.T) {
	held := func() *story.Story { return story.New().Pod("db").Budget("db", 0) }
	reclaimed := func() *story.Story {
		return held().Event("SpotInterrupted", "Spot interruption warning was triggered").Delete()
	}
	for want, s := range map[string]*story.Story{
		"; 4m left until the deadline":                  held().Deadline(5 * time.Minute).Delete().At(time.Minute),
		"; the deadline was 1m ago":                     held().Deadline(5 * time.Minute).Delete().At(6 * time.Minute),
		"; 1m30s left until the end of the spot notice": reclaimed().Deadline(time.Hour).At(30 * time.Second),
		"; 30s left until the deadline":                 reclaimed().Deadline(time.Minute).At(30 * time.Second),
	} {
		assert.Contains(t, waitingOn(new(judged(s))), want)
	}
	assert.NotContains(t, waitingOn(new(blocked("db", time.Minute))), ";")
}

func TestACancelledDisruptionSaysWhy(t *testing.T) {
	withReplacement := func(replacement *story.Story) rules.Obituary {
		old := story.Named("old").Choose("Drifted").Send(watch.Added, &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Name: "launching"}, InvolvedObject: corev1.ObjectReference{Kind: "NodeClaim", Name: "claim-node-1"},
			Reason: "DisruptionLaunching", Message: "Launching NodeClaim: Drifted", FirstTimestamp: metav1.NewTime(story.Start),
		}).At(5 * time.Minute).Withdraw()
		old.Changes = append(old.Changes, replacement.Changes...)
		return judged(old)
	}
	text := unwrapped(written(t, "text", of(withReplacement(story.Unborn().Claim().Launch()))))
	assert.Contains(t, text, "cancelled its replacement had not joined: claim-node-1")
	assert.Contains(t, text, "related was to be replaced by claim-node-1")

	joined := withReplacement(story.Unborn().Claim().Launch().Boot().Register().Ready().Initialize())
	assert.Equal(t, "the taint was removed; the log of karpenter says why", whyCancelled(&joined))
	uncordoned := judged(story.Unmanaged().Pod("web").Pod("db").Cordon(true).Evict("web").At(time.Minute).Cordon(false))
	assert.Equal(t, "the node was uncordoned", whyCancelled(&uncordoned))
}
