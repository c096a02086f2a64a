package rules

import (
	"fmt"
	"slices"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// flaps is how many outages within [lifecycle.FlapWindow] make a node a flapping one.
const flaps = 3

// NodeFlapping finds a node that left Ready and came back several times in a short while.
const NodeFlapping Name = "node-flapping"

var nodeFlapping = Rule{NodeFlapping, Warning, func(e *evaluation) {
	if len(e.Outages) == 0 {
		return
	}
	outages := slices.DeleteFunc(slices.Concat(e.EarlierOutages, e.Outages), func(o lifecycle.Outage) bool {
		return o.End.IsZero() || o.WasFalse()
	})
	// The finding is about the first run of them that ends in this disruption, so it does not change as more follow.
	for last := max(len(e.EarlierOutages), flaps-1); last < len(outages); last++ {
		first := last
		for first > 0 && outages[last].Start.Sub(outages[first-1].Start) <= lifecycle.FlapWindow {
			first--
		}
		if last-first+1 >= flaps {
			e.report(e.flapped(outages[first : last+1]))
			return
		}
	}
}}

func (e *evaluation) flapped(outages []lifecycle.Outage) Finding {
	last := outages[len(outages)-1]
	f := Finding{
		Message: fmt.Sprintf("The node left Ready and came back %d times in %s.", len(outages), phrase.Span(last.End.Sub(outages[0].Start))),
		At:      last.Start, Step: lifecycle.StepNotReady,
		Next: "Cordon it and replace it, or look for what it runs out of: " + kubectl("describe node %s", e.Node),
	}
	if !last.Unknown.IsZero() {
		f.Step = lifecycle.StepUnknown
	}
	for _, o := range outages {
		text := "it was not Ready for " + phrase.Span(o.End.Sub(o.Start))
		f.Evidence = append(f.Evidence, e.citeAt(o.Start, text, lifecycle.Shutdown, lifecycle.NotReady, lifecycle.Unknown))
	}
	return f
}
