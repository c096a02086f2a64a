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

var drainStalled = Rule{DrainStalled, Warning, func(q *inquest) {
	before := len(q.verdict.Findings)
	if !q.Drain.Start.IsZero() {
		q.checkSlowDrain()
	}
	if len(q.verdict.Findings) == before {
		q.checkLateDrain()
	}
}}

// checkLateDrain finds a deleted node that nothing began to drain in time, as when Karpenter is down.
func (q *inquest) checkLateDrain() {
	deleted := q.Deleted()
	if deleted.Source.Kind != lifecycle.FromState || !q.Coverage.Node || q.Cause == lifecycle.CauseRegistrationTimeout {
		return
	}
	began := lifecycle.Earliest(q.Drain.Start, q.Terminated().At, q.End)
	until := lifecycle.Earliest(began, q.PresentUntil)
	var stalled time.Time
	pods := q.workloadPods(func(p *lifecycle.Pod) bool {
		due := deleted.At.Add(q.settings.ForNamespace(p.Namespace).DrainStall)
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
		At: stalled, Step: lifecycle.StepDrain, Objects: objectsOf(pods), Ongoing: q.ongoing(began),
		Evidence: []Evidence{cite(deleted, "its deletion was requested"), {At: until, Text: "no drain had begun"}},
		Next: "Check that Karpenter, or whatever else has a finalizer on the node, is running, and read its log: " +
			kubectl("get node %s -o yaml", q.Node),
	}
	q.report(f)
}

func (q *inquest) checkSlowDrain() {
	ongoing := q.ongoing(q.Drain.End)
	stalled, pods, excused := q.overduePods(ongoing)
	if len(pods) == 0 && (excused || q.Drain.Blocked() <= q.settings.DrainStall) {
		if !excused && !q.Coverage.Pods && !q.Facts.Has(lifecycle.DrainFinished) && lifecycle.Earliest(q.Drain.End, q.AsOf).After(stalled) {
			q.cannotTell("whether the drain took over "+phrase.Span(q.settings.DrainStall), collectDrain)
		}
		return
	}
	// While it lasts, what matters is who holds it now; afterwards, who made it stall.
	at, verb := stalled, "took"
	if ongoing {
		at, verb = q.Drain.BlockedUntil, "has taken"
	}
	f := Finding{
		Message: fmt.Sprintf("The drain %s %s; the evidence does not name the pods.", verb, phrase.Span(q.Drain.Blocked())),
		At:      stalled, Step: lifecycle.StepDrain, Ongoing: ongoing,
		Evidence: []Evidence{{At: q.Drain.Start, Text: "the drain began", Source: q.Facts.First(lifecycle.Draining).Source}},
		Next:     "See what is left: " + kubectl("get pods -A --field-selector spec.nodeName=%s", q.Node),
	}
	if blockers := q.blockersOf(pods, at); len(blockers) > 0 {
		names := citeBlockers(&f, blockers, pods, at)
		f.Message = fmt.Sprintf("The drain %s %s, waiting for %s.", verb, phrase.Span(q.Drain.Blocked()), phrase.SomeOf(names))
		if f.Next = blockers[0].Next; !blockers[0].Hold.Blocks() {
			f.Severity = Info
		}
	}
	if ongoing {
		_, ending := q.endOfWait()
		f.Next = ending + " " + f.Next
	}
	q.report(f)
}

// overduePods returns the pods that stayed for longer than their namespace allows, and when the first
// did. It is excused if the drain is long only through pods that are allowed that.
func (q *inquest) overduePods(ongoing bool) (stalled time.Time, overdue []lifecycle.Pod, excused bool) {
	usual := q.Drain.Start.Add(q.settings.DrainStall)
	if len(q.settings.Namespaces) == 0 && q.Drain.Blocked() <= q.settings.DrainStall {
		return usual, nil, false
	}
	var daemons []lifecycle.Pod
	for _, p := range q.Awaited() {
		allowed := q.settings.ForNamespace(p.Namespace).DrainStall
		due := q.Drain.Start.Add(allowed)
		switch {
		case q.Drain.Blocked() <= allowed || p.AliveUntil.Before(due):
			excused = excused || due.After(usual) && p.AliveUntil.After(usual)
		case ongoing && !p.Left().IsZero() && p.Left().Before(q.Drain.BlockedUntil):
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
func citeBlockers(f *Finding, blockers []Blocker, pods []lifecycle.Pod, at time.Time) (names []string) {
	var held []Object
	byKey, cited := map[string]*lifecycle.Pod{}, map[Object]bool{{}: true}
	for i := range slices.Backward(pods) {
		byKey[pods[i].Key()] = &pods[i]
	}
	for _, b := range blockers {
		p := byKey[b.Pod.Namespace+"/"+b.Pod.Name]
		f.Evidence, held = append(f.Evidence, citePod(p, lifecycle.Earliest(at, p.AliveUntil), b.Why)), append(held, b.Pod)
		for _, budget := range append([]Object{b.By}, b.Overlapping...) {
			if !cited[budget] {
				f.Objects, cited[budget] = append(f.Objects, budget), true
			}
		}
		names = append(names, fmt.Sprintf("%s (%s)", p.Key(), b.Brief()))
	}
	f.Objects = append(f.Objects, held...)
	return names
}
