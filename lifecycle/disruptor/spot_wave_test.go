package disruptor_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

// reclaim is one node of a wave, and what really happened to it.
type reclaim struct {
	// blocked: a budget blocked the pod db until the cloud took the instance.
	// abrupt: the kubelet announced no shutdown. told: an Event with the cause got through.
	blocked, abrupt, told bool
}

// tell has Karpenter drain the node against the two-minute notice. The budget is the whole wave's.
func (r reclaim) tell(notice time.Duration) *story.Story {
	s := story.New().EditNode(label("karpenter.sh/capacity-type", "spot")).Pod("web").Budget("db", 0)
	if r.blocked {
		s.Pod("db")
	}
	s.At(notice).Event("SpotInterrupted", "Spot interruption warning was triggered").
		Event("TerminatingOnInterruption", "Interruption triggered termination for the Node").Delete().
		Event("FailedDraining", "Failed to drain node, 1 pods are waiting to be evicted")
	evicted(s)
	if r.blocked {
		s.At(notice + 2*mnt)
	} else {
		later(s.Terminate(), 3*sec)
	}
	s.Event("InstanceTerminating", "Instance is terminating")
	if !r.abrupt {
		later(s.ShutDown(), 10*sec)
		if r.blocked {
			s.Kill("db", false).Terminate()
		}
	}
	return later(later(s, 50*sec).Unknown(), 20*sec).Gone()
}

// asNode gives a story's objects the identity of another node.
func asNode(c kube.Change, node string) {
	unique := func(uid types.UID) types.UID { return types.UID(node) + "/" + uid }
	c.Object.SetUID(unique(c.Object.GetUID()))
	switch o := c.Object.(type) {
	case *corev1.Node:
		o.Name, o.Spec.ProviderID = node, "aws:///"+node
	case *kube.NodeClaim:
		o.Name, o.Status.ProviderID = "claim-"+node, "aws:///"+node
	case *corev1.Pod:
		o.Name, o.Spec.NodeName = o.Name+"-"+node, node
	case *corev1.Event:
		o.InvolvedObject.Name, o.InvolvedObject.UID = node, unique(o.InvolvedObject.UID)
	}
}

func TestAWaveOfSpotReclaimsWithHalfItsEventsLostHasNoFalseVerdict(t *testing.T) {
	const nodes = 200
	random, store, truth := rand.New(rand.NewPCG(8, 8)), tracker.New(lifecycle.DefaultOptions()), map[string]reclaim{}
	var changes []kube.Change
	for i := range nodes {
		name, r := fmt.Sprint("spot-", i), reclaim{blocked: i%2 == 0, abrupt: i%5 == 0}
		for _, c := range r.tell(mnt + time.Duration(random.IntN(30))*sec).Changes {
			event, isEvent := c.Object.(*corev1.Event)
			if isEvent && random.IntN(2) == 0 {
				continue
			}
			r.told = r.told || isEvent && event.Reason == "SpotInterrupted"
			asNode(c, name)
			changes = append(changes, c)
		}
		truth[name] = r
	}
	story.Feed(store, changes...)

	disruptions := store.Disruptions(store.Now())
	require.Len(t, disruptions, nodes)
	causes := map[lifecycle.Cause]int{}
	for _, d := range disruptions {
		o := rules.Judge(d, rules.DefaultSettings())
		causes[o.Cause]++
		assertTrueVerdict(t, truth[o.Node], &o)
	}
	t.Log(causes)
	assert.Less(t, causes[lifecycle.CauseSpotInterruption], nodes, "no Event was lost")
}

func assertTrueVerdict(t *testing.T, r reclaim, o *rules.Obituary) {
	t.Helper()
	about := fmt.Sprintf("%s %+v", o.Node, r)
	assert.Equal(t, lifecycle.OutcomeTerminated, o.Outcome, about)
	if r.told {
		assert.Equal(t, lifecycle.Attribution{Cause: lifecycle.CauseSpotInterruption, Planned: true, Disruptor: lifecycle.Karpenter,
			Reason: "SpotInterrupted"}, o.Attribution, about)
	} else {
		assert.Contains(t, []lifecycle.Cause{lifecycle.CauseSpotInterruption, lifecycle.CauseManual, lifecycle.CauseUnknown}, o.Cause,
			about)
		assert.True(t, o.CauseInferred || o.Cause == lifecycle.CauseUnknown, "%s states a cause that nothing gave", about)
	}
	var want []rules.Name
	switch {
	case r.blocked && r.abrupt:
		want = []rules.Name{rules.NodeLost}
	case r.blocked:
		want = []rules.Name{rules.ShutdownBeforeDrain}
	}
	assert.Equal(t, want, seriousOf(o), about)
	assert.Equal(t, !r.blocked, !o.Symptoms.From.IsZero(), "%s: %s", about, o.Symptoms.Reason)
	if r.blocked && !r.abrupt {
		assert.Contains(t, fmt.Sprint(o.Findings[0].Evidence), "PodDisruptionBudget shop/db", about)
	}
}
