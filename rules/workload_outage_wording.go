package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

func (h hurtWorkload) sentence() string {
	if h.Obstacle.Reason == "" {
		return h.Key() + " " + h.clause() + "."
	}
	clause := h.clause()
	if h.down > 0 && !h.IsDown() && h.Followed() {
		clause += fmt.Sprintf(", and now has %d of %d pods ready", h.Ready, h.ReadyBefore)
	}
	return h.Key() + " " + clause + ": " + describeObstacle(h.Workload, h.Obstacle, h.Followed()) + "."
}

// clause continues a sentence that begins with the workload's name.
func (h hurtWorkload) clause() string {
	switch {
	case h.down > 0 && h.IsDown() && h.Followed():
		return "has been down for " + h.span()
	case h.down > 0 && h.IsDown():
		return "was down for " + h.span() + ", and was not back when nodeobit stopped following it"
	case h.down > 0:
		return "was down for " + h.span()
	case h.Recovered:
		return "took " + phrase.Span(h.End.Sub(h.Start)) + " to get its pods back"
	case h.Followed():
		return fmt.Sprintf("is not back, with %d of %d pods ready", h.Ready, h.ReadyBefore)
	}
	return fmt.Sprintf("was not back after %s, with %d of %d pods ready", phrase.Span(h.End.Sub(h.Start)), h.Ready, h.ReadyBefore)
}

// span says "at least" of an outage that lasts, which stays true in a stored obituary.
func (h hurtWorkload) span() string {
	text := phrase.Span(h.down)
	if h.IsDown() && !h.Inferred {
		return "at least " + text
	}
	if most := h.downAtMost(); most > h.down {
		text += " to " + phrase.Span(most)
	}
	if h.Inferred {
		return "about " + text
	}
	return text
}

func (h hurtWorkload) downAtMost() time.Duration { return h.down + lifecycle.Unseen(h.outages) }

func (h hurtWorkload) evidence() (evidence []Evidence) {
	const mostOutages = 3
	const noLine lifecycle.Says = 0
	cite := func(at time.Time, says lifecycle.Says, text string) {
		evidence = append(evidence, Evidence{at, h.Key() + " " + text, h.Lines.Of(says, at)})
	}
	for _, o := range h.outages[:min(len(h.outages), mostOutages)] {
		text := "had no pod that served; it wants " + phrase.Count(h.Wanted, "replica")
		if len(o.With) > 0 {
			text += ", and had also lost pods on other nodes: " + phrase.SomeOf(o.With)
		}
		cite(o.Start, lifecycle.SaysDown, text)
		if !o.EarliestStart.IsZero() {
			cite(o.EarliestStart, noLine, "may have been down from here on: the kubelet last renewed its Lease")
		}
		if parts := partsOf(o.Split); len(parts) > 0 && h.servedAgain(o) {
			cite(o.End, lifecycle.SaysServes, "served again, after "+describeParts(parts))
		}
	}
	if h.isLate {
		cite(h.LateSince, noLine, "was not back after "+phrase.Span(lifecycle.UsualRestart)+": "+describeObstacle(h.Workload, h.Obstacle, false))
	}
	if !h.isLate && h.Obstacle.Reason != "" {
		cite(h.since, noLine, "is not back: "+describeObstacle(h.Workload, h.Obstacle, h.Followed()))
	}
	switch {
	case h.Recovered && h.Ready < h.ReadyBefore:
		cite(h.End, noLine, "had all that it wanted by then: "+phrase.Count(h.Ready, "ready pod"))
	case h.Recovered:
		cite(h.End, lifecycle.SaysServes, "was back to "+phrase.Count(h.Ready, "ready pod"))
	case !h.Followed():
		cite(h.End, noLine, fmt.Sprintf("still had %d of %d pods ready, and was followed no further", h.Ready, h.ReadyBefore))
	}
	return evidence
}

// servedAgain is false for an outage that lasts, or that ended only with the wait for it.
func (h hurtWorkload) servedAgain(o lifecycle.WorkloadOutage) bool {
	return !o.End.IsZero() && (h.Ready > 0 || o.End.Before(h.End))
}

// part is one share of an outage, with what shortens it.
type part struct {
	took         time.Duration
	name, advice string
}

// partsOf leaves out what took no time to speak of.
func partsOf(s lifecycle.Split) []part {
	return slices.DeleteFunc([]part{
		{lifecycle.FromSeconds(s.NoPodSeconds), "with no new pod", ""},
		{lifecycle.FromSeconds(s.SchedulingSeconds), "scheduling", ""},
		{lifecycle.FromSeconds(s.WaitingForNodeSeconds), "waiting for a node", "keep spare room, with a placeholder pod of negative priority"},
		{lifecycle.FromSeconds(s.StartingSeconds), "starting", "make its image smaller or its init containers quicker"},
		{lifecycle.FromSeconds(s.TurningReadySeconds), "turning ready",
			"make it start sooner, or shorten its readiness probe's delay and period"},
	}, func(p part) bool { return p.took < 500*time.Millisecond })
}

func describeParts(parts []part) string {
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = phrase.Span(p.took) + " " + p.name
	}
	return strings.Join(texts, ", ")
}

func (h hurtWorkload) next() string {
	// A limit will be in the way again, but a pod that has started shows nothing any more.
	isLimit := h.Obstacle.Reason == lifecycle.QuotaFull || h.Obstacle.Reason == lifecycle.PoolAtLimit
	if h.Obstacle.Reason != "" && (!h.Recovered || isLimit) {
		return nextForObstacle(h.Workload, h.Obstacle)
	}
	if len(h.outages) == 0 {
		return "See why its new pods were slow: " + kubectl("get events -n %s", h.Namespace)
	}
	return strings.Join(slices.DeleteFunc([]string{h.prevention(), h.protection, h.shortening()}, isEmpty), " ")
}

func isEmpty(text string) bool { return text == "" }

func (h hurtWorkload) prevention() string {
	const budget = "a PodDisruptionBudget of maxUnavailable: 1"
	switch {
	case h.wasOnlyMarked && !h.wasDrained:
		return "Its pods kept running, but the control plane took them out of their Services while the node read as Unknown. " +
			"Look at the control plane."
	case h.Wanted <= 1:
		return "If it must stay up, run two replicas on different nodes, with " + budget + "."
	case len(h.outages[0].With) > 0 && !h.wasDrained:
		return "Its pods went down with several nodes, which no budget prevents. Spread them over zones, or run more of them."
	case len(h.outages[0].With) > 0:
		return "Several nodes took its pods at once. Give it " + budget + "."
	case h.ReadyBefore == 1:
		return "Only one of its pods was ready. Find out why the others were not, and give it " + budget + "."
	case !h.wasDrained:
		return "Its pods went down with one node, which no budget prevents. Spread them over nodes with a topologySpreadConstraint."
	}
	return "Its pods were evicted together. Give it " + budget + ", and spread them over nodes."
}

func (h hurtWorkload) shortening() string {
	parts := partsOf(h.outages[0].Split)
	if len(parts) == 0 || h.Recovered && !h.servedAgain(h.outages[0]) { // it was scaled to 0
		return ""
	}
	if h.waitedForOwnNode() {
		return "Its new pod got a node only when this one took pods again. Check that its affinity and its volumes let it run on another."
	}
	longest := slices.MaxFunc(parts, func(a, b part) int { return cmp.Compare(a.took, b.took) })
	if longest.advice == "" {
		return ""
	}
	return fmt.Sprintf("Its new pod spent %s %s: to shorten that, %s.", phrase.Span(longest.took), longest.name, longest.advice)
}

// waitedForOwnNode reports whether the new pod's wait for a node ended with the disruption. Spare room elsewhere may be of no use to it.
func (h hurtWorkload) waitedForOwnNode() bool {
	o := h.outages[0]
	bound := o.Start.Add(lifecycle.FromSeconds(o.Split.NoPodSeconds + o.Split.SchedulingSeconds + o.Split.WaitingForNodeSeconds))
	return o.Split.WaitingForNodeSeconds > 0 && !h.calledOff.IsZero() && bound.Sub(h.calledOff).Abs() <= lifecycle.Tolerance
}
