package pattern

import (
	"fmt"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// chainGap is how soon a replacement must be taken to continue a chain. Every node goes in the end.
const chainGap = time.Hour

// chains puts each disruption in one chain. Where several nodes became one, it continues the longest.
func chains(all run) []Series {
	var runs []run
	chainOf := map[*rules.Obituary]int{}
	// replaced holds the earlier disruptions under each name that a successor may know them by.
	replaced := map[scoped]run{}
	for _, o := range all {
		if o.Cause == lifecycle.CauseManual && o.Outcome != lifecycle.OutcomeTerminated { // someone has only drained it
			continue
		}
		chain := len(runs)
		for _, key := range keysBack(o) {
			for _, before := range replaced[scoped{o.Cluster, key}] {
				i := chainOf[before]
				continues := runs[i].last() == before && o.Start.Sub(lifecycle.Latest(before.Start, before.End)) <= chainGap
				if continues && (chain == len(runs) || len(runs[i]) > len(runs[chain])) {
					chain = i
				}
			}
			// Only a replacement's first disruption continues a chain.
			delete(replaced, scoped{o.Cluster, key})
		}
		if chain == len(runs) {
			runs = append(runs, nil)
		}
		runs[chain], chainOf[o] = append(runs[chain], o), chain
		for _, key := range keysForward(o) {
			replaced[scoped{o.Cluster, key}] = append(replaced[scoped{o.Cluster, key}], o)
		}
	}
	return describe(runs, 2, wordChain)
}

// A stored record may hold the relation on either side alone.
func keysForward(o *rules.Obituary) []string {
	keys := []string{"from " + o.TraceID}
	for _, claim := range o.Replacements {
		keys = append(keys, "claim "+claim)
	}
	return append(keys, linked(o, lifecycle.ReplacedBy, "to ")...)
}

func keysBack(o *rules.Obituary) []string {
	return append([]string{"claim " + o.Claim, "to " + o.TraceID}, linked(o, lifecycle.ReplacedNode, "from ")...)
}

func linked(o *rules.Obituary, relation lifecycle.Relation, prefix string) []string {
	var keys []string
	for _, l := range o.Links {
		if l.Relation == relation && l.TraceID != "" {
			keys = append(keys, prefix+l.TraceID)
		}
	}
	return keys
}

func wordChain(r run, s *Series) {
	var gaps []time.Duration
	for i, o := range r[1:] {
		gaps = append(gaps, o.Start.Sub(r[i].Start))
	}
	s.Message = fmt.Sprintf("%d nodes%s replaced one another in %s", len(r), s.ofPools(), r.lasted())
	if len(gaps) > 1 {
		s.Message += ", one about every " + phrase.Span(median(gaps))
	}
	cause := lifecycle.Cause(r.shared(func(o *rules.Obituary) string { return string(o.Cause) }))
	if cause != "" {
		s.Message += ", each taken as " + string(cause)
	}
	s.Message += "."
	switch r.last().Cause {
	case lifecycle.CauseUnderutilized, lifecycle.CauseEmpty:
		s.Next = "Raise the NodePool's consolidateAfter, or look for a workload that scales up and down."
	case lifecycle.CauseDrifted:
		s.Next = "Look for something that keeps changing the NodePool or its node class."
	default:
		s.Next = "Read the last node's obituary: its replacement did not last."
	}
}
