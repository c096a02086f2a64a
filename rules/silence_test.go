package rules_test

import (
	"slices"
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
	"github.com/nodeobit/nodeobit/rules"
)

// span is a part of a story.
type span struct{ from, until time.Duration }

// renewing has the node renew its Lease every 10 seconds in those parts of its story.
func renewing(s *story.Story, parts ...span) *story.Story {
	for _, part := range parts {
		for at := part.from; at <= part.until; at += 10 * sec {
			s.At(at).Lease(watch.Modified, true)
		}
	}
	return s
}

// judgeAt judges the first story's node as a watch of them all would at that time.
func judgeAt(t *testing.T, at time.Duration, stories ...*story.Story) (obituaries []rules.Obituary) {
	t.Helper()
	now := story.Start.Add(at)
	var changes []kube.Change
	for _, s := range stories {
		changes = append(changes, s.Changes...)
	}
	changes = slices.DeleteFunc(changes, func(c kube.Change) bool { return c.Seen.After(now) })
	slices.SortStableFunc(changes, func(a, b kube.Change) int { return a.Seen.Compare(b.Seen) })
	store := tracker.New(lifecycle.DefaultOptions())
	story.Feed(store, changes...)
	for _, d := range store.Of(lifecycle.Machine{Node: story.Node}, now) {
		obituaries = append(obituaries, rules.Judge(d, rules.DefaultSettings()))
	}
	require.NotEmpty(t, obituaries)
	return obituaries
}

func TestUnknownIsALostNodeOnlyIfItsLeaseIsSilent(t *testing.T) {
	always, apiAway := []span{{0, 10 * mnt}}, []span{{0, mnt}, {155 * sec, 10 * mnt}}
	for name, c := range map[string]struct {
		own, others []span
		unknown, at time.Duration
		isLost      bool
	}{
		"renewals keep arriving": {own: always, others: always, unknown: 2 * mnt, at: 3 * mnt},
		"its renewals stopped, and the others' did not": {
			own: []span{{0, mnt}}, others: always, unknown: 110 * sec, at: 112 * sec, isLost: true},
		"no node's renewals could arrive":                {own: apiAway, others: apiAway, unknown: 152 * sec, at: 153 * sec},
		"and then its own came back":                     {own: apiAway, others: apiAway, unknown: 152 * sec, at: 5 * mnt},
		"it died meanwhile, and that cannot be told yet": {own: []span{{0, mnt}}, others: apiAway, unknown: 152 * sec, at: 160 * sec},
		"it died meanwhile, and only the others' came back": {
			own: []span{{0, mnt}}, others: apiAway, unknown: 152 * sec, at: 185 * sec, isLost: true},
		"it went silent after the only other node had died": {own: []span{{0, 30 * sec}, {64 * sec, 74 * sec}}, others: []span{{0, mnt}},
			unknown: 124 * sec, at: 126 * sec, isLost: true},
		"every node died at once": {own: []span{{0, mnt}}, others: []span{{0, mnt}}, unknown: 110 * sec, at: 140 * sec, isLost: true},
	} {
		t.Run(name, func(t *testing.T) {
			node := renewing(story.New().Pod("web"), c.own...).At(c.unknown).Unknown()
			o := judgeAt(t, c.at, node, renewing(story.Named("other"), c.others...))[0]
			assert.Equal(t, c.isLost, slices.Contains(findingNames(o), rules.NodeLost))
			assert.False(t, o.Symptoms.Expected, "it was not planned, so its alerts fire")
		})
	}
}

func TestAFalseUnknownDoesNotSpoilALaterPlannedTermination(t *testing.T) {
	for name, chosen := range map[string]time.Duration{"before it was chosen": 3 * mnt, "in its drain": 30 * sec} {
		t.Run(name, func(t *testing.T) {
			s := story.New().Pod("web")
			if chosen < mnt {
				s.At(chosen).Choose("Drifted").Delete()
			}
			s.At(mnt).Unknown().At(65 * sec).Ready()
			if chosen > mnt {
				s.At(chosen).Choose("Drifted").Delete()
			}
			s.At(190 * sec).Evict("web").Finish("web").Terminate().At(195 * sec).ShutDown()
			all := judgeAt(t, 200*sec, renewing(s, span{0, 190 * sec}))
			last := all[len(all)-1]
			assert.True(t, last.Planned)
			assert.True(t, last.Symptoms.Expected, last.Symptoms.Reason)
			for _, o := range all {
				assert.Empty(t, findingNames(o))
			}
		})
	}
}

func TestNothingIsExpectedOfAKubeletThatWentSilentBeforeItsDrainEnded(t *testing.T) {
	s := renewing(draining().Evict("web"), span{0, mnt}).At(95*sec).DeletePod("web", 0).Finish("web").Terminate()
	o := judgeAt(t, 97*sec, s, renewing(story.Named("other"), span{0, 10 * mnt}))[0]
	assert.Empty(t, o.Outages, "it still reads as Ready")
	assert.False(t, o.SilentBy.IsZero())
	assert.False(t, o.Symptoms.Expected)
}

func TestTheWatchsOrderDecidesWithinOneSecond(t *testing.T) {
	tainted := obituaryOf(t, story.New().At(mnt).Choose("Empty").Delete().Terminate().ShutDown().At(62*sec))
	assert.False(t, tainted.FailedFirst)
	assert.True(t, tainted.Symptoms.Expected, tainted.Symptoms.Reason)

	failed := obituaryOf(t, story.New().At(mnt).NotReady().Choose("Empty").Delete().Terminate().At(62*sec))
	assert.True(t, failed.FailedFirst)
	assert.False(t, failed.Symptoms.Expected)
}

func TestAnOutageUnderAFalseUnknownPointsAtTheControlPlane(t *testing.T) {
	node := renewing(story.New().Pod("web", ofWeb), span{0, 5 * mnt}).At(2 * mnt).Unknown()
	node.EditPod("web", func(p *corev1.Pod) {
		p.Status.Conditions[0].Status, p.Status.Conditions[0].LastTransitionTime = corev1.ConditionFalse, metav1.NewTime(node.Now())
	})
	o := judgeAt(t, 5*mnt, node.At(140*sec).Ready().TurnReady("web"))[0]
	require.Equal(t, []rules.Name{rules.WorkloadOutage}, findingNames(o))
	assert.Contains(t, o.Findings[0].Next, "Look at the control plane.")
}

func TestAnOutageOnASilentNodeIsARange(t *testing.T) {
	alive := func() *story.Story { return renewing(story.Named("other"), span{0, 10 * mnt}) }
	// The node is dead when it is drained, so its pod reads as Ready until its grace period ends.
	dead := renewing(story.New().Pod("web", ofWeb), span{0, mnt}).At(70 * sec).Delete().Evict("web").At(110 * sec).Unknown()
	o := judgeAt(t, 3*mnt, dead.At(120*sec).Pod("new", ofWeb, elsewhere), alive())[0]
	require.Contains(t, findingNames(o), rules.WorkloadOutage)
	assert.Equal(t, "shop/web was down for 20s to 1m.", o.Findings[slices.Index(findingNames(o), rules.WorkloadOutage)].Message)
}
