package pattern_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/rules/pattern"
)

var noon = time.Date(2026, time.March, 1, 12, 0, 0, 0, time.UTC)

type option func(*rules.Obituary)

// taken is a node of the pool apps that was consolidated at that minute, and gone a minute later.
func taken(name string, minute int, options ...option) rules.Obituary {
	var o rules.Obituary
	o.Node, o.Claim, o.TraceID, o.Pool = name, "claim-"+name, "trace-"+name, "apps"
	o.Cause, o.Planned, o.Outcome = lifecycle.CauseUnderutilized, true, lifecycle.OutcomeTerminated
	o.Start = noon.Add(time.Duration(minute) * time.Minute)
	o.End = o.Start.Add(time.Minute)
	for _, apply := range options {
		apply(&o)
	}
	return o
}

func replacedBy(names ...string) option {
	return func(o *rules.Obituary) {
		for _, name := range names {
			o.Replacements = append(o.Replacements, "claim-"+name)
		}
	}
}

func link(relation lifecycle.Relation, name string) option {
	return func(o *rules.Obituary) {
		o.Links = append(o.Links, lifecycle.Link{Relation: relation, TraceID: "trace-" + name, Node: name})
	}
}

func drifted(reason string) option {
	return func(o *rules.Obituary) { o.Cause, o.Reason = lifecycle.CauseDrifted, reason }
}

func inPool(name string) option   { return func(o *rules.Obituary) { o.Pool = name } }
func cancelled(o *rules.Obituary) { o.Outcome = lifecycle.OutcomeCancelled }
func elsewhere(o *rules.Obituary) { o.Cluster = "other" }

func timedOut(o *rules.Obituary) {
	o.Node, o.Cause, o.Planned, o.Zone = "", lifecycle.CauseRegistrationTimeout, false, "zone-a"
}

func with(pods ...lifecycle.Pod) option { return func(o *rules.Obituary) { o.Pods = pods } }

func evicted(owner string, role lifecycle.Role) lifecycle.Pod {
	return lifecycle.Pod{Name: owner + "-x", Fate: lifecycle.Fate{Evicted: noon},
		Profile: lifecycle.Profile{Namespace: "shop", Role: role, OwnerKind: "Deployment", Owner: owner}}
}

func members(all []pattern.Series) (names []string) {
	for _, s := range all {
		var nodes []string
		for _, m := range s.Members {
			nodes = append(nodes, m.Node)
		}
		names = append(names, fmt.Sprint(nodes))
	}
	return names
}

func TestChains(t *testing.T) {
	check := func(name string, want []string, all ...rules.Obituary) {
		t.Run(name, func(t *testing.T) { assert.Equal(t, want, members(pattern.Find(all).Chains)) })
	}
	check("a loop", []string{"[a b c]"}, taken("a", 0, replacedBy("b")), taken("b", 6, replacedBy("c")), taken("c", 13, replacedBy("d")))
	check("links on either side alone", []string{"[a b c]"},
		taken("a", 0, link(lifecycle.ReplacedBy, "b")), taken("b", 6), taken("c", 13, link(lifecycle.ReplacedNode, "b")))
	check("two nodes into one continue the longer chain", []string{"[a b c]"},
		taken("a", 0, replacedBy("b")), taken("x", 5, replacedBy("c")), taken("b", 6, replacedBy("c")), taken("c", 13))
	check("one node into two", []string{"[a b]", "[c d]"},
		taken("a", 0, replacedBy("b", "c")), taken("b", 5), taken("c", 6, replacedBy("d")), taken("d", 9))
	check("a withdrawn attempt does not break it", []string{"[a b]"}, taken("a", 0, replacedBy("b")), taken("b", 3, cancelled), taken("b", 9))
	check("a replacement that lasted", nil, taken("a", 0, replacedBy("b")), taken("b", 62))
	check("a node that stayed", nil, taken("a", 0, replacedBy("b"), cancelled), taken("b", 5))
	check("a replacement that someone is draining", nil, taken("a", 0, replacedBy("b")),
		taken("b", 5, func(o *rules.Obituary) { o.Cause, o.Outcome = lifecycle.CauseManual, lifecycle.OutcomeInProgress }))
	check("one command", nil, taken("a", 0, link(lifecycle.SameCommand, "b")), taken("b", 0, link(lifecycle.SameCommand, "a")))
	check("another cluster", nil, taken("a", 0, replacedBy("b")), taken("b", 5, elsewhere))
	check("a cycle in bad evidence", []string{"[a b]"}, taken("a", 0, replacedBy("a", "b")), taken("b", 5, replacedBy("a")))
}

func TestChainSaysHowFastItTurns(t *testing.T) {
	chains := pattern.Find([]rules.Obituary{taken("a", 0, replacedBy("b")), taken("b", 6, replacedBy("c")), taken("c", 13)}).Chains
	require.Len(t, chains, 1)
	assert.Equal(t, "3 nodes of pool apps replaced one another in 13m, one about every 6m30s, each taken as underutilized.", chains[0].Message)
	assert.Contains(t, chains[0].Next, "consolidateAfter")
}

func TestDriftWaves(t *testing.T) {
	ami, slow := drifted("AMIDrift"), func(o *rules.Obituary) { o.End = o.Start.Add(2 * time.Hour) }
	waves := pattern.Find([]rules.Obituary{
		taken("a", 0, ami), taken("b", 20, ami, inPool("batch"), slow), taken("c", 150, ami), taken("d", 160, ami),
		taken("other-reason", 1, drifted("NodePoolDrifted")), taken("withdrawn", 2, ami, cancelled), taken("far", 3, ami, elsewhere),
		taken("after-a-pause", 200, ami),
		taken("x", 0, drifted("")), taken("y", 1, drifted("")), taken("z", 2, drifted("")),
	}).DriftWaves
	require.Equal(t, []string{"[a b c d]", "[x y z]"}, members(waves))
	assert.Equal(t, "4 nodes of pools apps, batch were taken as drifted within 2h40m, all for AMIDrift.", waves[0].Message)
	assert.Contains(t, waves[1].Message, "does not say what drifted")
}

func TestJoinFailures(t *testing.T) {
	failures := pattern.Find([]rules.Obituary{
		taken("a", 0, timedOut), taken("b", 15, timedOut), taken("c", 30, timedOut), taken("alone", 5, timedOut, inPool("gpu")),
	}).JoinFailures
	require.Equal(t, []string{"[claim-a claim-b claim-c]"}, members(failures))
	assert.Equal(t, "3 machines of pool apps failed to join within 30m, all in zone-a.", failures[0].Message)
}

func TestWorkloadsAndPools(t *testing.T) {
	web, once, agent := evicted("web", lifecycle.RoleWorkload), evicted("once", lifecycle.RoleWorkload),
		evicted("agent", lifecycle.RoleDaemonSet)
	stayed, rejected, rolled := web, web, web
	stayed.Fate, rejected.Rejected, rolled.Fate = lifecycle.Fate{}, true, lifecycle.Fate{Deleted: lifecycle.Stop{At: noon}}
	fromEvent := lifecycle.Pod{Name: "db-0", Profile: lifecycle.Profile{Namespace: "shop"}, Fate: lifecycle.Fate{Evicted: noon}}
	drained := func(o *rules.Obituary) { o.Drain.Start = noon }
	paged := func(o *rules.Obituary) { o.Findings = []rules.Finding{{Severity: rules.Critical}} }
	set := pattern.Find([]rules.Obituary{
		taken("a", 0, with(web, web, once, agent, fromEvent), drained), taken("b", 1, with(web, agent, fromEvent), drained, paged, timedOut),
		taken("c", 2, with(stayed, rejected, rolled), inPool("")),
	})
	assert.Equal(t, []pattern.Workload{
		{Namespace: "shop", Kind: "Deployment", Name: "web", Total: pattern.Total{Disruptions: 2, Cost: rules.Cost{Pods: 3}}},
		{Namespace: "shop", Kind: "Pod", Name: "db-0", Total: pattern.Total{Disruptions: 2, Cost: rules.Cost{Pods: 2}}},
		{Namespace: "shop", Kind: "Deployment", Name: "once", Total: pattern.Total{Disruptions: 1, Cost: rules.Cost{Pods: 1}}},
	}, set.Workloads)
	assert.Equal(t, []pattern.Pool{
		{Name: "apps", Disruptions: 2, Planned: 1, Critical: 1, PodsMoved: 6, MedianSeconds: 60, LeavingNodeHours: 0.033,
			Causes: map[lifecycle.Cause]int{lifecycle.CauseUnderutilized: 1, lifecycle.CauseRegistrationTimeout: 1}},
		{Disruptions: 1, Planned: 1, MedianSeconds: 60, LeavingNodeHours: 0.017,
			Causes: map[lifecycle.Cause]int{lifecycle.CauseUnderutilized: 1}},
	}, set.Pools)
}

// churn has one chain and one wave of n nodes.
func churn(n int) []rules.Obituary {
	all := make([]rules.Obituary, n)
	for i := range all {
		all[i] = taken(fmt.Sprint(i), i, drifted("AMIDrift"), replacedBy(fmt.Sprint(i+1)),
			with(evicted(fmt.Sprint("w", i%20), lifecycle.RoleWorkload)))
	}
	return all
}

func TestOrderDoesNotMatter(t *testing.T) {
	all := churn(60)
	all[7].Start, all[30].Start = all[40].Start, all[40].Start
	shuffled := slices.Clone(all)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	assert.Equal(t, pattern.Find(all), pattern.Find(shuffled))
	assert.Zero(t, pattern.Find(nil))
}

func BenchmarkFind(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		all := churn(n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				pattern.Find(all)
			}
		})
	}
}
