package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
	"github.com/nodeobit/nodeobit/rules/pattern"
)

// drifted is a closed disruption that took a minute.
func drifted(cluster, node string, trace, minute int) rules.Obituary {
	var o rules.Obituary
	o.Cluster, o.Node, o.Pool, o.TraceID = cluster, node, "apps", fmt.Sprintf("%032x", trace)
	o.Cause, o.Outcome, o.Closed = lifecycle.CauseDrifted, lifecycle.OutcomeTerminated, true
	o.Start = time.Date(2026, time.March, 1, 12, minute, 0, 0, time.UTC)
	o.End = o.Start.Add(time.Minute)
	o.AsOf = o.End
	return o
}

func stillOpen(o rules.Obituary) rules.Obituary {
	o.Outcome, o.Closed, o.End = lifecycle.OutcomeInProgress, false, time.Time{}
	return o
}

func logOf(t testing.TB, all ...rules.Obituary) logged {
	t.Helper()
	l := logged{}
	for _, o := range all {
		text, err := json.Marshal(o)
		require.NoError(t, err)
		_, err = l.add(text)
		require.NoError(t, err)
	}
	return l
}

func TestLoggedAndJudgedAreJoinedOnlyWithinOneCluster(t *testing.T) {
	check := func(name string, l logged, judged []rules.Obituary, want ...string) {
		var got []string
		for _, o := range l.among(judged) {
			got = append(got, o.Cluster+"/"+o.TraceID[31:])
		}
		assert.Equal(t, want, got, name)
	}
	judged := func(cluster string, trace, minute int) []rules.Obituary {
		return []rules.Obituary{drifted(cluster, "worker", trace, minute)}
	}
	east, west := drifted("east", "worker", 1, 0), drifted("west", "worker", 2, 0)

	check("evidence that names no cluster", logOf(t, east), judged("", 9, 0), "east/1")
	check("evidence that begins first", logOf(t, east), judged("", 9, -1), "east/1")
	check("another time", logOf(t, east), judged("", 9, 5), "east/1", "/9")
	check("another cluster", logOf(t, east), judged("west", 9, 0), "east/1", "west/9")
	check("another cluster with the same trace ID", logOf(t, east), judged("west", 1, 0), "east/1", "west/1")
	check("two logs with the same trace ID", logOf(t, east, drifted("west", "worker", 1, 0)), nil, "east/1", "west/1")
	check("a cluster that was named meanwhile", logOf(t, stillOpen(drifted("", "worker", 1, 0)), east), nil, "east/1")
	check("evidence that fits two clusters", logOf(t, stillOpen(east), west), judged("", 9, 0), "east/1", "west/2", "/9")
	check("a trace ID settles which", logOf(t, east, west), judged("", 2, 0), "east/1", "west/2")
	check("newer evidence keeps the cluster's name", logOf(t, stillOpen(east)), judged("", 9, 0), "east/9")
}

func TestLogsOfTwoClustersMakeNoPatternTogether(t *testing.T) {
	inCluster := func(cluster string, trace int) (all []rules.Obituary) {
		for i := range 2 {
			o := drifted(cluster, fmt.Sprint("worker-", i), trace+i, 5*i)
			o.Claim, o.Replacements = fmt.Sprint("apps-", i), []string{fmt.Sprint("apps-", i+1)}
			all = append(all, o)
		}
		return all
	}
	all := logOf(t, slices.Concat(inCluster("east", 1), inCluster("west", 3))...).among(nil)
	require.Len(t, all, 4)
	patterns := pattern.Find(all)
	assert.Empty(t, patterns.DriftWaves, "each cluster has two, and a wave takes three")
	assert.Len(t, patterns.Pools, 2)
	traces := map[string]string{}
	for _, chain := range patterns.Chains {
		for _, m := range chain.Members {
			traces[chain.Cluster] += m.TraceID[31:]
		}
	}
	assert.Equal(t, map[string]string{"east": "12", "west": "34"}, traces)
}

func BenchmarkJoiningAReusedName(b *testing.B) {
	for _, n := range []int{1_200, 12_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			var stored, judged []rules.Obituary
			for i := range n {
				stored = append(stored, drifted("east", "worker", i+1, 5*i))
				judged = append(judged, drifted("", "worker", n+i+1, 5*i))
			}
			l := logOf(b, stored...)
			for b.Loop() {
				require.Len(b, l.among(slices.Clone(judged)), n)
			}
		})
	}
}

func TestARecordingReplacesARecordOnlyIfItShowsWhatThatMissed(t *testing.T) {
	whole, recorded := drifted("east", "worker", 1, 0), drifted("", "worker", 1, 0)
	recorded.Coverage = lifecycle.Coverage{Watched: true, Pods: true}
	gapped := whole
	gapped.Facts = lifecycle.Facts{{Kind: lifecycle.Unobserved, At: whole.Start, Until: whole.End}}
	isRecorded := func(record, judged rules.Obituary) bool {
		all := logOf(t, record).among([]rules.Obituary{judged})
		require.Len(t, all, 1)
		return all[0].Coverage.Watched
	}
	assert.True(t, isRecorded(gapped, recorded))
	assert.False(t, isRecorded(whole, recorded))
	assert.False(t, isRecorded(gapped, stillOpen(recorded)))
}
