package rules_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/kube"
	"github.com/nodeobit/nodeobit/lifecycle/story"
	"github.com/nodeobit/nodeobit/lifecycle/tracker"
	"github.com/nodeobit/nodeobit/rules"
)

func member(name string) *story.Story {
	return story.Named(name).EditClaim(func(claim *kube.NodeClaim) {
		claim.Status.NodeName, claim.Labels["karpenter.sh/nodepool"] = name, "default"
	}).Initialize()
}

func driftedNode(name string) *story.Story {
	return member(name).ConditionFor("Drifted", metav1.ConditionTrue, "AMIDrift")
}

func goneFrom(s *story.Story, at time.Duration) *story.Story {
	return s.At(at).Choose("Drifted").Delete().Terminate().At(at + mnt).Gone()
}

func nodePool(budgets ...lifecycle.PoolBudget) *kube.NodePool {
	pool := &kube.NodePool{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	pool.Spec.Disruption.Budgets = budgets
	return pool
}

// fleet is some nodes of one pool, watched from the start of the stories until a time.
type fleet struct {
	pool       *kube.NodePool
	nodes      []*story.Story
	from, upTo time.Duration
}

func (f fleet) rotations(t *testing.T) []rules.Rotation {
	t.Helper()
	var changes []kube.Change
	for _, s := range f.nodes {
		changes = append(changes, s.Recorded().Changes...)
	}
	if f.pool != nil {
		changes = append(changes, story.Unborn().Send(watch.Added, f.pool).Recorded().Changes...)
	}
	slices.SortStableFunc(changes, func(a, b kube.Change) int { return a.Seen.Compare(b.Seen) })
	store, now := tracker.New(lifecycle.DefaultOptions()), story.Start.Add(max(f.upTo, 5*mnt))
	story.Feed(store, changes...)
	in := rules.Fleet{KnownSince: story.Start.Add(f.from), AsOf: now, Pools: store.DriftingPools(now),
		Protected: func(node string) []lifecycle.ProtectedPod { return store.ProtectedPods(node, now) }}
	for _, d := range store.Disruptions(now) {
		if turn, isTurn := rules.TurnOf(new(rules.Judge(d, rules.DefaultSettings()))); isTurn {
			in.Turns = append(in.Turns, turn)
		}
	}
	return rules.Rotations(in, rules.DefaultSettings())
}

func (f fleet) rotation(t *testing.T) rules.Rotation {
	t.Helper()
	all := f.rotations(t)
	require.Len(t, all, 1)
	return all[0]
}

func countsOf(r rules.Rotation) [3]int { return [3]int{r.Done, r.UnderWay, r.ToGo} }

func TestARotationCountsEachNodeOnce(t *testing.T) {
	asEmpty := driftedNode("empty").At(mnt).Choose("Empty").Delete().Terminate().At(2 * mnt).Gone()
	released := driftedNode("released").At(mnt).Choose("Drifted").Delete().Terminate().NodeGone()
	cancelled := driftedNode("cancelled").At(mnt).Choose("Drifted").At(2 * mnt).Withdraw()
	r := fleet{pool: nodePool(), nodes: []*story.Story{
		goneFrom(driftedNode("gone"), mnt), asEmpty, released, driftedNode("chosen").At(4 * mnt).Choose("Drifted"), cancelled,
		driftedNode("waits"), story.Named("fresh"), story.Named("consolidated").Choose("Underutilized").Delete().Terminate().Gone(),
	}}.rotation(t)
	assert.Equal(t, [3]int{3, 1, 2}, countsOf(r))
	assert.Equal(t, "AMIDrift", r.Reason)
	assert.Len(t, r.TraceIDs, 5)
	assert.Empty(t, r.Findings)
}

func TestWhereARotationBeginsAndEnds(t *testing.T) {
	later := func(name string, at time.Duration) *story.Story {
		return member(name).At(at).Condition("Drifted", metav1.ConditionTrue, "")
	}
	first := func() *story.Story { return goneFrom(driftedNode("a"), mnt) }
	assert.Equal(t, [3]int{1, 0, 0}, countsOf(fleet{nodes: []*story.Story{first()}}.rotation(t)), "of one node")
	assert.Equal(t, [3]int{0, 0, 1}, countsOf(fleet{nodes: []*story.Story{first(), later("b", 3*mnt)}}.rotation(t)), "after a break")

	chained := []*story.Story{first(), goneFrom(later("b", 90*time.Second), 3*mnt), later("c", 210*time.Second)}
	assert.Equal(t, [3]int{2, 0, 1}, countsOf(fleet{nodes: chained}.rotation(t)))
	finished := fleet{nodes: chained[:2], upTo: time.Hour}.rotation(t)
	assert.True(t, finished.IsFinished())
	assert.Empty(t, finished.Findings)
	assert.Empty(t, fleet{nodes: chained[:2], upTo: 2 * time.Hour}.rotations(t))
}

func TestTheHarmOfARotation(t *testing.T) {
	hurt := driftedNode("a").Pod("web", story.Serving).At(mnt).Choose("Drifted").Delete().Evict("web").Finish("web").Terminate().Gone()
	spare := story.Named("spare").At(90*time.Second).Pod("web-2", story.OwnedBy("ReplicaSet", "web")).TurnReady("web-2")
	r := fleet{nodes: []*story.Story{hurt, spare, driftedNode("b")}}.rotation(t)
	assert.Equal(t, 1, r.Harm.Pods)
	assert.Equal(t, 1, r.Harm.Outages)
	assert.Greater(t, r.Harm.OutageSeconds, 25.0)
}

func TestWhyARotationWaits(t *testing.T) {
	type budget = lifecycle.PoolBudget
	b, c := func() *story.Story { return driftedNode("b") }, func() *story.Story { return driftedNode("c") }
	chosen := func() *story.Story { return driftedNode("a").Choose("Drifted") }
	full := nodePool()
	full.Spec.Limits, full.Status.Resources = corev1.ResourceList{"cpu": resource.MustParse("8")},
		corev1.ResourceList{"cpu": resource.MustParse("8")}
	objecting := func(at time.Duration, message string) *story.Story {
		return b().At(at).EventAbout("NodeClaim", "claim-b-1", kube.BlockedReason, message)
	}
	withDeadline := func(claim *kube.NodeClaim) { claim.Spec.TerminationGracePeriod = "1h" }
	for name, want := range map[string]struct {
		pool    *kube.NodePool
		nodes   []*story.Story
		reasons string
		says    string
	}{
		"a budget of 0": {nodePool(budget{Nodes: "10%"}, budget{Nodes: "0"}), []*story.Story{b(), c()}, "[pool-paused:2]", "paused"},
		"0 for other reasons": {nodePool(budget{Nodes: "0", Reasons: []string{"Empty"}}), []*story.Story{b()}, "[unknown:1]",
			"Nothing is known"},
		"0 by a schedule": {nodePool(budget{Nodes: "0%", Schedule: "0 9 * * *", Duration: "8h"}), []*story.Story{b()},
			"[pool-schedule:1]", "until 2026-03-01 17:00:00"},
		"0 at another time": {nodePool(budget{Nodes: "0", Schedule: "0 9 * * mon-fri", Duration: "8h"}), []*story.Story{b()},
			"[unknown:1]", ""},
		"a budget rounded up": {nodePool(budget{Nodes: "10%"}), []*story.Story{chosen(), b(), c()}, "[pool-budget:2]",
			"allows 1 node at a time"},
		"a budget with room": {nodePool(budget{Nodes: "2"}), []*story.Story{chosen(), b()}, "[unknown:1]", ""},
		"a terminating node": {nodePool(budget{Nodes: "1"}), []*story.Story{chosen().Delete().Terminate(), b()}, "[unknown:1]", ""},
		"a node is not Ready": {nodePool(budget{Nodes: "1"}), []*story.Story{member("sick").NotReady(), b()}, "[pool-budget:1]",
			"not Ready count against it: sick"},
		"a limit":     {full, []*story.Story{b(), c()}, "[pool-limit:2]", "uses 8 of its limit of 8 cpu"},
		"no NodePool": {nil, []*story.Story{b()}, "[unknown:1]", "NodePool was not read"},
		"a PodDisruptionBudget": {nodePool(), []*story.Story{b().Pod("db").Budget("db", 0), c()}, "[pod-budget:1 unknown:1]",
			"shop/db on b is held by the PodDisruptionBudget shop/db"},
		"one that allows it":   {nodePool(), []*story.Story{b().Pod("db").Budget("db", 0).Budget("db", 1)}, "[unknown:1]", ""},
		"a pod that tolerates": {nodePool(), []*story.Story{b().Pod("db", story.TolerateAll).Budget("db", 0)}, "[unknown:1]", ""},
		"a deadline":           {nodePool(), []*story.Story{b().EditClaim(withDeadline).Pod("db", story.DoNotDisrupt)}, "[unknown:1]", ""},
		"do-not-disrupt": {nodePool(), []*story.Story{b().Pod("db", story.DoNotDisrupt), c().Pod("job", story.DoNotDisrupt)},
			"[do-not-disrupt:2]", "shop/db on b has"},
		"a blocked drain": {nodePool(budget{Nodes: "0"}), []*story.Story{driftedNode("a").Pod("db").Budget("db",
			0).Choose("Drifted").Delete(), b()},
			"[pool-paused:1 drain:1]", "The drain of a waits for shop/db (PodDisruptionBudget db)"},
		"Karpenter's word": {nodePool(), []*story.Story{objecting(4*mnt, "Not all pods would schedule")}, "[karpenter:1]",
			"says: Not all pods would schedule."},
		"a stale word":     {nodePool(), []*story.Story{objecting(-mnt, "Not all pods would schedule")}, "[unknown:1]", ""},
		"an outdated word": {nodePool(), []*story.Story{objecting(4*mnt, "Pdb prevents pod evictions")}, "[unknown:1]", ""},
	} {
		var reasons, messages []string
		for _, w := range (fleet{pool: want.pool, nodes: want.nodes}).rotation(t).Waits {
			reasons, messages = append(reasons, fmt.Sprint(w.Reason, ":", len(w.Nodes))), append(messages, w.Message)
			assert.NotEmpty(t, w.Next, name)
		}
		assert.Equal(t, want.reasons, fmt.Sprint(reasons), name)
		assert.Contains(t, fmt.Sprint(messages), want.says, name)
	}
}

func TestARotationWaitsForItsReplacement(t *testing.T) {
	start, node := story.Start, lifecycle.Subject{Node: "a", Claim: "default-a"}
	waitsOf := func(turn rules.Turn, isLeaving bool) []rules.RotationWait {
		turn.Subject, turn.Pool, turn.Drifted, turn.Start, turn.Awaited = node, "default", start, start, []string{"default-new"}
		pool := lifecycle.PoolState{NodePool: lifecycle.NodePool{Name: "default"}, IsKnown: true, AsOf: start.Add(time.Hour), Nodes: 1}
		pool.Drifted = []lifecycle.DriftedNode{{Subject: node, Candidacy: lifecycle.Candidacy{Drifted: start, Initialized: true,
			Leaving: isLeaving}}}
		birth := newNode().At(mnt).Births()[0]
		birth.Claim = "default-new"
		return rules.Rotations(rules.Fleet{
			Pools: []lifecycle.PoolState{pool}, Turns: []rules.Turn{turn}, Births: []*lifecycle.Birth{&birth},
			Protected: func(string) []lifecycle.ProtectedPod { return nil },
		}, rules.DefaultSettings())[0].Waits
	}
	assert.Contains(t, waitsOf(rules.Turn{Outcome: lifecycle.OutcomeInProgress}, true)[0].Message,
		"a waits for its replacement default-new, which waits on the CNI")
	assert.Contains(t, waitsOf(rules.Turn{Outcome: lifecycle.OutcomeCancelled, End: start.Add(10 * mnt)}, false)[0].Message,
		"gave up on a since its replacement did not join: default-new")
}

func TestRotationStopped(t *testing.T) {
	paused := nodePool(lifecycle.PoolBudget{Nodes: "0"})
	window := func(lasts string) *kube.NodePool {
		return nodePool(lifecycle.PoolBudget{Nodes: "0", Schedule: "0 12 * * *", Duration: lasts})
	}
	waiting := func(others ...*story.Story) []*story.Story { return append(others, driftedNode("b")) }
	retried := driftedNode("a").At(mnt).Choose("Drifted").At(11 * mnt).Withdraw().At(25 * mnt).Choose("Drifted")
	for name, c := range map[string]struct {
		fleet
		stopped bool
	}{
		"paused for 29 minutes":           {fleet{pool: paused, nodes: waiting(), upTo: 29 * mnt}, false},
		"paused for 31 minutes":           {fleet{pool: paused, nodes: waiting(), upTo: 31 * mnt}, true},
		"a node went lately":              {fleet{pool: paused, nodes: waiting(goneFrom(driftedNode("a"), 10*mnt)), upTo: 31 * mnt}, false},
		"one node is tried again":         {fleet{pool: nodePool(), nodes: []*story.Story{retried}, upTo: 31 * mnt}, true},
		"within a scheduled pause":        {fleet{pool: window("8h"), nodes: waiting(), upTo: 5 * time.Hour}, false},
		"just after it":                   {fleet{pool: window("1h"), nodes: waiting(), upTo: 80 * mnt}, false},
		"long after it":                   {fleet{pool: window("1h"), nodes: waiting(), upTo: 95 * mnt}, true},
		"nodes may have gone unseen":      {fleet{pool: nodePool(), nodes: waiting(), from: 50 * mnt, upTo: time.Hour}, false},
		"none went while it was followed": {fleet{pool: nodePool(), nodes: waiting(), from: 20 * mnt, upTo: time.Hour}, true},
	} {
		r := c.rotation(t)
		assert.Equal(t, c.stopped, r.Worst() == rules.Warning, name)
		assert.Equal(t, c.from > 0, !r.CountedFrom.IsZero(), name)
	}
}

func TestARotationWaitsForABlockedDrain(t *testing.T) {
	blocked := driftedNode("a").Pod("web", story.DoNotDisrupt).At(10 * time.Second).Choose("Drifted").Delete()
	all := fleet{nodes: []*story.Story{blocked}}.rotations(t)
	require.Len(t, all, 1)
	assert.Equal(t, rules.DrainBlocked, all[0].Waits[0].Reason)
}

func TestARotationSaysWhenItsHarmIsNotKnown(t *testing.T) {
	watched := rules.Judge(goneFrom(driftedNode("a").Pod("web"), mnt).Disruptions()[0], rules.DefaultSettings())
	fromLogs := watched
	fromLogs.Coverage.Pods = false
	for want, o := range []*rules.Obituary{&watched, &fromLogs} {
		turn, _ := rules.TurnOf(o)
		turn.Drifted = turn.Start.Add(-time.Hour)
		all := rules.Rotations(rules.Fleet{AsOf: o.AsOf, Turns: []rules.Turn{turn}}, rules.DefaultSettings())
		require.Len(t, all, 1)
		assert.Equal(t, want, all[0].HarmUnknown)
	}
}

// The cluster shows a node's taint some seconds before its record is written.
func TestARotationIsShownAtEveryMomentUntilItsOnlyNodeHasGone(t *testing.T) {
	for name, want := range map[string]struct {
		isLeaving bool
		turns     []rules.Turn
		counts    [3]int
	}{
		"it waits":          {false, nil, [3]int{0, 0, 1}},
		"it has no record":  {true, nil, [3]int{0, 1, 0}},
		"it has its record": {true, []rules.Turn{{Outcome: lifecycle.OutcomeInProgress}}, [3]int{0, 1, 0}},
	} {
		node := lifecycle.Subject{Node: "a", Claim: "default-a"}
		for i := range want.turns {
			turn := &want.turns[i]
			turn.Subject, turn.Pool, turn.Drifted, turn.Start = node, "default", story.Start, story.Start
		}
		pool := lifecycle.PoolState{NodePool: lifecycle.NodePool{Name: "default"}, AsOf: story.Start.Add(time.Second), Nodes: 1}
		pool.Drifted = []lifecycle.DriftedNode{{Subject: node, Candidacy: lifecycle.Candidacy{Drifted: story.Start, Leaving: want.isLeaving}}}
		all := rules.Rotations(rules.Fleet{Pools: []lifecycle.PoolState{pool}, Turns: want.turns}, rules.DefaultSettings())
		require.Len(t, all, 1, name)
		assert.Equal(t, want.counts, countsOf(all[0]), name)
	}
}
