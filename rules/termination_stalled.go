package rules

import (
	"cmp"
	"fmt"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// TerminationStalled finds a drained node whose Node or NodeClaim stayed long after it was to go.
const TerminationStalled Name = "termination-stalled"

var terminationStalled = Rule{TerminationStalled, Warning, func(q *inquest) {
	order, what, since := q.dueToGo()
	present := q.lastPresent()
	if order.Kind == "" || present.Sub(since) <= q.settings.TerminationStall {
		return
	}
	left := Object{Kind: string(lifecycle.ObjectNode), Name: q.Node}
	if nodeGone := q.Facts.First(lifecycle.NodeGone).At; q.Node == "" || !nodeGone.IsZero() && nodeGone.Before(since.Add(q.settings.TerminationStall)) {
		left = Object{Kind: string(lifecycle.ObjectClaim), Name: q.Claim}
	}
	f := Finding{
		Message: fmt.Sprintf("The %s was still there %s after it was due to go.", left.Kind, phrase.Span(present.Sub(since))),
		At:      since.Add(q.settings.TerminationStall), Step: lifecycle.StepTerminate, Objects: []Object{left},
		Ongoing:  !q.Closed && (q.PresentUntil.Equal(q.AsOf) || q.End.IsZero() && present.Equal(q.AsOf)),
		Evidence: []Evidence{cite(order, what), {At: present, Text: "the " + left.Kind + " still existed"}},
		Next: "Check in the cloud whether the instance still exists, and remove no finalizer until it is gone: " +
			kubectl("describe "+left.Kind+" %s", left.Name),
	}
	if q.Drain.Finished {
		f.Evidence = append(f.Evidence, Evidence{At: q.Drain.End, Text: "the drain finished", Source: q.Facts.First(lifecycle.DrainFinished).Source})
	}
	q.report(f)
}}

// dueToGo returns what ordered the node's end, and since when nothing has held it. The fact is zero if that is not shown.
func (q *inquest) dueToGo() (order lifecycle.Fact, what string, since time.Time) {
	if call := q.Terminated(); call.Kind != "" {
		return call, "the terminate call was made", call.At
	}
	order = q.Deleted()
	chosenAsEmpty := false
	for _, f := range q.Facts.All(lifecycle.Chosen) {
		if f.Source.Kind == lifecycle.FromEvent && f.Actor == lifecycle.Karpenter { // it is sent after the deletion
			order, chosenAsEmpty = cmp.Or(order, f), q.Cause == lifecycle.CauseEmpty
		}
	}
	// Without the NodeClaim, the call shows in the cloud's echo of it.
	if echo := q.Facts.First(lifecycle.InstanceDown); order.Kind != "" && echo.Kind != "" && !q.Coverage.Claim {
		return echo, "the cloud said that the instance was terminating", lifecycle.Latest(order.At, echo.At, q.Drain.BlockedUntil)
	}
	// Time that pods or volumes took is another rule's finding.
	since = lifecycle.Latest(order.At, q.Drain.End, q.Detach.BlockedUntil)
	switch {
	case q.Drain.Finished:
	case q.Drain.Start.IsZero() && (q.Node == "" || q.Coverage.Pods && len(q.workloadPods(isPresent)) == 0):
	case chosenAsEmpty && !q.Coverage.Pods: // had a pod held it after all, the Events would go on saying so
		since = lifecycle.Latest(order.At, q.Drain.BlockedUntil, q.Detach.BlockedUntil)
	case q.End.IsZero():
		return lifecycle.Fact{}, "", time.Time{}
	default: // the drain may have lasted until the Node went
		since = lifecycle.Latest(since, q.End)
	}
	return order, "its deletion was requested", since
}

// lastPresent adds what Events show. The node controller tells of a Node's removal within seconds.
func (q *inquest) lastPresent() time.Time {
	present := q.PresentUntil
	for _, f := range q.Facts {
		switch f.Kind {
		case lifecycle.NotReady, lifecycle.Unknown, lifecycle.NodePresent, lifecycle.NodeGone:
			if f.Source.Kind == lifecycle.FromEvent && (q.End.IsZero() || !f.At.After(q.End)) {
				present = lifecycle.Latest(present, f.At)
			}
		}
	}
	return present
}

func isPresent(p *lifecycle.Pod) bool { return p.Left().IsZero() }
