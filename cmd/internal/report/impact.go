package report

import (
	"fmt"
	"strconv"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// impactOf says whether the displaced workloads came back. An outage has a finding of its own.
func impactOf(o *rules.Obituary) string {
	if len(o.Impact) == 0 {
		return ""
	}
	var slowest time.Duration
	var short []string
	for _, i := range o.Impact {
		if i.Recovered {
			slowest = max(slowest, i.End.Sub(i.Start))
		} else {
			short = append(short, shortfall(i))
		}
	}
	text := phrase.Count(len(o.Impact), "workload") + " lost ready pods"
	if len(short) > 0 {
		return text + "; not seen to be back: " + phrase.SomeOf(short)
	}
	return text + ", and had them back within " + phrase.Span(slowest)
}

func shortfall(i lifecycle.Impact) string {
	return fmt.Sprintf("%s (%d of %d ready)", i.Key(), i.Ready, i.ReadyBefore)
}

var impactHeading = []string{"WORKLOAD", "KIND", "READY BEFORE", "AT WORST", "NO READY POD FOR", "BACK AFTER"}

func impactCells(i lifecycle.Impact) []string {
	var none string
	if len(i.Downtimes) > 0 {
		none = phrase.Span(i.NoReady())
	}
	back := fmt.Sprintf("not seen: %d ready", i.Ready)
	if i.Recovered {
		back = phrase.Span(i.End.Sub(i.Start))
	}
	if i.Inferred {
		back += ", partly unobserved"
	}
	return []string{i.Namespace + "/" + i.Name, i.Kind, strconv.Itoa(i.ReadyBefore), strconv.Itoa(i.ReadyLowest), none, back}
}
