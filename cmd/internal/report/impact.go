package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// impactOf says whether the displaced workloads came back.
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
	if slowest == 0 {
		return text + " that had been replaced already"
	}
	text += ", and had them back within " + phrase.Span(slowest)
	if !slices.ContainsFunc(o.Impact, func(i lifecycle.Impact) bool { return len(i.Outages) > 0 || i.Inferred }) {
		text += "; each kept a pod that served"
	}
	if slices.ContainsFunc(o.Impact, func(i lifecycle.Impact) bool { return i.Inferred }) {
		text += "; it may have been sooner, as nodeobit was not watching all the time"
	}
	return text
}

// worstHarm is what the first line of a verdict must not leave out. It is empty if nobody was hurt.
func worstHarm(o *rules.Obituary) string {
	harms := slices.DeleteFunc(slices.Clone(o.Findings), func(f rules.Finding) bool {
		return f.Rule != rules.WorkloadOutage && f.Rule != rules.WorkLost
	})
	if len(harms) > 0 && harms[0].Rule == rules.WorkLost {
		return "the work of " + harms[0].Objects[0].Namespace + "/" + harms[0].Objects[0].Name + " was lost"
	}
	// An outage can have no finding: the settings allow it, or another node's obituary has it.
	hurt := slices.DeleteFunc(slices.Clone(o.Impact), func(i lifecycle.Impact) bool { return len(i.Outages) == 0 && i.LateSince.IsZero() })
	if len(hurt) == 0 {
		return ""
	}
	isSerious := func(i lifecycle.Impact) int {
		if i.Wanted > 1 && len(i.Outages) > 0 || !i.LateSince.IsZero() {
			return 1
		}
		return 0
	}
	severities := map[lifecycle.Workload]rules.Severity{}
	for _, h := range o.Harms {
		severities[h.Workload] = h.Severity
	}
	worst := slices.MaxFunc(hurt, func(a, b lifecycle.Impact) int {
		return cmp.Or(severities[a.Workload].Compare(severities[b.Workload]),
			cmp.Compare(isSerious(a), isSerious(b)), cmp.Compare(a.DownAtMost(), b.DownAtMost()))
	})
	text := worst.Key() + " " + describeHarm(&worst)
	if len(hurt) > 1 {
		text += fmt.Sprintf(" (%d workloads were hurt)", len(hurt))
	}
	return text
}

func describeHarm(i *lifecycle.Impact) string {
	switch {
	case len(i.Outages) == 0 && i.Recovered:
		return "took " + phrase.Span(i.End.Sub(i.Start)) + " to get its pods back"
	case len(i.Outages) == 0:
		return "is not back"
	case i.IsDown() && i.Followed():
		return "has been down for at least " + phrase.Span(i.Down())
	case i.IsDown():
		return "was down for at least " + phrase.Span(i.Down())
	case i.Outages[0].LastPodOn != "":
		return "was down for " + phrase.Span(i.Down()) + " once " + i.Outages[0].LastPodOn + " took its last pod"
	case i.DownAtMost() > i.Down():
		return "was down for " + phrase.Span(i.Down()) + " to " + phrase.Span(i.DownAtMost())
	case i.Inferred:
		return "was down for about " + phrase.Span(i.Down())
	}
	return "was down for " + phrase.Span(i.Down())
}

func shortfall(i lifecycle.Impact) string {
	return fmt.Sprintf("%s (%d of %d ready)", i.Key(), i.Ready, i.ReadyBefore)
}

var impactHeading = []string{"WORKLOAD", "KIND", "READY BEFORE", "AT WORST", "DOWN FOR", "NO READY POD FOR", "BACK AFTER"}

func impactCells(i lifecycle.Impact) []string {
	var down, none string
	if len(i.Outages) > 0 {
		down = phrase.Span(i.Down())
	}
	if len(i.Downtimes) > 0 {
		none = phrase.Span(i.NoReady())
	}
	if len(i.Terminating) > 0 && i.NoReady()-i.Down() >= time.Second {
		none += ", " + phrase.Span(i.NoReady()-i.Down()) + " of it on terminating pods"
	}
	back := fmt.Sprintf("not seen: %d ready", i.Ready)
	if i.Recovered {
		back = phrase.Span(i.End.Sub(i.Start))
	}
	if i.Inferred {
		back += ", partly unobserved"
	}
	return []string{i.Namespace + "/" + i.Name, i.Kind, strconv.Itoa(i.ReadyBefore), strconv.Itoa(i.ReadyLowest), down, none, back}
}
