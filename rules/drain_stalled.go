package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// DrainStalled finds a drain that took too long.
const DrainStalled Name = "drain-stalled"

var drainStalled = Rule{DrainStalled, Warning, func(e *evaluation) {
	before := len(e.verdict.Findings)
	if !e.Drain.Start.IsZero() {
		e.checkSlowDrain()
	}
	if len(e.verdict.Findings) == before {
		e.checkLateDrain()
	}
}}

// checkLateDrain finds a deleted node that nothing began to drain in time, as when Karpenter is down.
func (e *evaluation) checkLateDrain() {
	deleted := e.Deleted()
	if deleted.Source.Kind != lifecycle.FromState || !e.Coverage.Node || e.Cause == lifecycle.CauseRegistrationTimeout {
		return
	}
	began := lifecycle.Earliest(e.Drain.Start, e.Terminated().At, e.End)
	until := lifecycle.Earliest(began, e.PresentUntil)
	var stalled time.Time
	pods := e.workloadPods(func(p *lifecycle.Pod) bool {
		due := deleted.At.Add(e.settings.ForNamespace(p.Namespace).DrainStall)
		stayed := p.AliveUntil.After(due) || !p.Seen.IsZero() && isPresent(p)
		overdue := until.After(due) && stayed && p.Created.Before(due)
		if overdue {
			stalled = lifecycle.Earliest(stalled, due)
		}
		return overdue
	})
	if len(pods) == 0 {
		return
	}
	f := Finding{
		Message: fmt.Sprintf("Nothing began to drain the node for %s after its deletion was requested, with %s on it: %s.",
			phrase.Span(until.Sub(deleted.At)), phrase.Count(len(pods), "workload pod"), podNames(pods)),
		At: stalled, Step: lifecycle.StepDrain, Objects: objectsOf(pods), Ongoing: e.ongoing(began),
		Evidence: []Evidence{cite(deleted, "its deletion was requested"), {At: until, Text: "no drain had begun"}},
		Next: "Check that Karpenter, or whatever else has a finalizer on the node, is running, and read its log: " +
			kubectl("get node %s -o yaml", e.Node),
	}
	e.report(f)
}

func (e *evaluation) checkSlowDrain() {
	ongoing := e.ongoing(e.Drain.End)
	stalled, pods, excused := e.overduePods(ongoing)
	if len(pods) == 0 && (excused || e.Drain.Blocked() <= e.settings.DrainStall) {
		if !excused && !e.Coverage.Pods && !e.Facts.Has(lifecycle.DrainFinished) && lifecycle.Earliest(e.Drain.End, e.AsOf).After(stalled) {
			e.cannotTell("whether the drain took over "+phrase.Span(e.settings.DrainStall), collectDrain)
		}
		return
	}
	// While it lasts, what matters is who blocks it now; afterwards, who made it stall.
	at, verb := stalled, "took"
	if ongoing {
		at, verb = e.Drain.BlockedUntil, "has taken"
	}
	f := Finding{
		Message: fmt.Sprintf("The drain %s %s; the evidence does not name the pods.", verb, phrase.Span(e.Drain.Blocked())),
		At:      stalled, Step: lifecycle.StepDrain, Ongoing: ongoing,
		Evidence: []Evidence{e.startOfDrain()},
		Next:     "See what is left: " + kubectl("get pods -A --field-selector spec.nodeName=%s", e.Node),
	}
	if blockers := e.blockersOf(pods, at); len(blockers) > 0 {
		names := citeBlockers(&f, blockers, pods, at)
		f.Message = fmt.Sprintf("The drain %s %s, waiting for %s.", verb, phrase.Span(e.Drain.Blocked()), phrase.SomeOf(names))
		f.Next = blockers[0].Next
		if !blockers[0].Reason.Blocks() {
			f.Severity = Info
		}
	}
	if ongoing {
		_, ending := e.endOfWait()
		f.Next = ending + " " + f.Next
	}
	e.report(f)
}

func (e *evaluation) startOfDrain() Evidence {
	began := e.Facts.First(lifecycle.Draining)
	if began.Source.Kind == lifecycle.FromLog && began.Actor == lifecycle.Karpenter { // which logs no more than that
		return Evidence{e.Drain.Start, "Karpenter's termination tainted the node, which begins the drain", began.Source}
	}
	return Evidence{e.Drain.Start, "the drain began", began.Source}
}

// overduePods returns the pods that stayed for longer than their namespace allows, and when the first
// did. It is excused if the drain is long only through pods that are allowed that.
func (e *evaluation) overduePods(ongoing bool) (stalled time.Time, overdue []*lifecycle.Pod, excused bool) {
	usual := e.Drain.Start.Add(e.settings.DrainStall)
	if len(e.settings.Namespaces) == 0 && e.Drain.Blocked() <= e.settings.DrainStall {
		return usual, nil, false
	}
	var daemons []*lifecycle.Pod
	for _, p := range e.Awaited() {
		allowed := e.settings.ForNamespace(p.Namespace).DrainStall
		due := e.Drain.Start.Add(allowed)
		switch {
		case e.Drain.Blocked() <= allowed || p.AliveUntil.Before(due):
			excused = excused || due.After(usual) && p.AliveUntil.After(usual)
		case ongoing && !p.Left().IsZero() && p.Left().Before(e.Drain.BlockedUntil):
		case p.Role == lifecycle.RoleDaemonSet:
			daemons = append(daemons, p)
		default:
			stalled, overdue = lifecycle.Earliest(stalled, due), append(overdue, p)
		}
	}
	switch {
	case len(overdue) > 0:
		return stalled, overdue, false
	case excused: // DaemonSet pods only wait their turn
		return usual, nil, true
	}
	return usual, daemons, false
}

// citeBlockers adds the evidence and the objects, and names each pod with what blocks it.
func citeBlockers(f *Finding, blockers []Blocker, pods []*lifecycle.Pod, at time.Time) (names []string) {
	var blocked []Object
	byKey, cited := map[string]*lifecycle.Pod{}, map[Object]bool{{}: true}
	for i := range slices.Backward(pods) {
		byKey[pods[i].Key()] = pods[i]
	}
	for _, b := range blockers {
		p := byKey[b.Pod.Namespace+"/"+b.Pod.Name]
		f.Evidence = append(f.Evidence, b.cite(p, lifecycle.Earliest(at, p.AliveUntil)))
		blocked = append(blocked, b.Pod)
		for _, budget := range append([]Object{b.By}, b.Overlapping...) {
			if !cited[budget] {
				f.Objects, cited[budget] = append(f.Objects, budget), true
			}
		}
		names = append(names, fmt.Sprintf("%s (%s)", p.Key(), b.Brief()))
	}
	f.Objects = append(f.Objects, blocked...)
	return names
}
