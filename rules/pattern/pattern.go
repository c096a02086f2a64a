// Package pattern finds what one obituary cannot show: loops, waves and totals. It is a pure
// function of the obituaries, and takes no longer than sorting them.
package pattern

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// Set is the patterns among some disruptions. Each list has its largest first.
type Set struct {
	// Chains are nodes of which each replaced the one before, and was soon taken itself.
	Chains []Series `json:"chains,omitempty"`
	// DriftWaves are nodes that drifted one after another for one reason.
	DriftWaves []Series `json:"driftWaves,omitempty"`
	// JoinFailures are machines of one pool that timed out before they registered.
	JoinFailures []Series `json:"joinFailures,omitempty"`
	Costs
	Pools []Pool `json:"pools,omitempty"`
}

// Series is disruptions that belong together.
type Series struct {
	// Message says what happened, and Next what to do about it.
	Message string `json:"message"`
	Next    string `json:"next"`
	Cluster string `json:"cluster,omitempty"`
	// Reason is the finer reason that all of them share, such as what drifted.
	Reason string   `json:"reason,omitempty"`
	Pools  []string `json:"pools,omitempty"`
	// First and Last are when the first and the last of them began.
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// Members has the oldest first.
	Members []Member `json:"members"`
}

// Member points to one disruption.
type Member struct {
	Node    string `json:"node"`
	TraceID string `json:"traceID"`
}

// Find looks for patterns in obituaries of any order. The costs are those of the namespaces, if any is named.
func Find(obituaries []rules.Obituary, namespaces ...string) Set {
	all := oldestFirst(obituaries)
	set := all.series()
	set.Costs, set.Pools = CostsOf(obituaries, namespaces), poolTotals(all)
	return set
}

// FindSeries leaves the totals out.
func FindSeries(obituaries []rules.Obituary) Set { return oldestFirst(obituaries).series() }

func oldestFirst(obituaries []rules.Obituary) run {
	all := make(run, len(obituaries))
	for i := range obituaries {
		all[i] = &obituaries[i]
	}
	slices.SortStableFunc(all, func(a, b *rules.Obituary) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.TraceID, b.TraceID))
	})
	return all
}

func (r run) series() Set {
	// A withdrawn disruption took no node, though it may have moved pods.
	taken := slices.DeleteFunc(slices.Clone(r), func(o *rules.Obituary) bool { return o.Outcome == lifecycle.OutcomeCancelled })
	return Set{Chains: chains(taken), DriftWaves: driftWaves(taken), JoinFailures: joinFailures(taken)}
}

// run is disruptions, oldest first.
type run []*rules.Obituary

// scoped is a name within a cluster.
type scoped struct{ cluster, name string }

func (r run) last() *rules.Obituary { return r[len(r)-1] }

func (r run) lasted() string { return phrase.Span(r.last().Start.Sub(r[0].Start)) }

// distinct returns the values that are set, sorted.
func (r run) distinct(value func(*rules.Obituary) string) []string {
	var values []string
	for _, o := range r {
		if v := value(o); v != "" {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// shared returns the value that all have, or nothing.
func (r run) shared(value func(*rules.Obituary) string) string {
	first := value(r[0])
	if slices.ContainsFunc(r, func(o *rules.Obituary) bool { return value(o) != first }) {
		return ""
	}
	return first
}

// describe turns the runs that are long enough into series. word fills in the sentences.
func describe(runs []run, least int, word func(run, *Series)) []Series {
	var all []Series
	for _, r := range runs {
		if len(r) < least {
			continue
		}
		s := Series{
			Cluster: r[0].Cluster, First: r[0].Start, Last: r.last().Start,
			Reason: r.shared(func(o *rules.Obituary) string { return o.Reason }),
			Pools:  r.distinct(func(o *rules.Obituary) string { return o.Pool }),
		}
		for _, o := range r {
			s.Members = append(s.Members, Member{o.Name(), o.TraceID})
		}
		word(r, &s)
		all = append(all, s)
	}
	slices.SortStableFunc(all, func(a, b Series) int { return len(b.Members) - len(a.Members) })
	return all
}

func (s *Series) ofPools() string {
	switch len(s.Pools) {
	case 0:
		return ""
	case 1:
		return " of pool " + s.Pools[0]
	}
	return " of pools " + phrase.SomeOf(s.Pools)
}

func median(durations []time.Duration) time.Duration {
	if len(durations) == 0 {
		return 0
	}
	slices.Sort(durations)
	return (durations[(len(durations)-1)/2] + durations[len(durations)/2]) / 2
}
