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

var terminationStalled = Rule{TerminationStalled, Warning, func(e *evaluation) {
	order, what, since := e.dueToGo()
	present := e.lastPresent()
	if order.Kind == "" || present.Sub(since) <= e.settings.TerminationStall {
		return
	}
	left := Object{Kind: string(lifecycle.ObjectNode), Name: e.Node}
	nodeGone := e.Facts.First(lifecycle.NodeGone).At
	if e.Node == "" || !nodeGone.IsZero() && nodeGone.Before(since.Add(e.settings.TerminationStall)) {
		left = Object{Kind: string(lifecycle.ObjectClaim), Name: e.Claim}
	}
	f := Finding{
		Message: fmt.Sprintf("The %s was still there %s after it was due to go.", left.Kind, phrase.Span(present.Sub(since))),
		At:      since.Add(e.settings.TerminationStall), Step: lifecycle.StepTerminate, Objects: []Object{left},
		Ongoing:  !e.Closed && (e.PresentUntil.Equal(e.AsOf) || e.End.IsZero() && present.Equal(e.AsOf)),
		Evidence: []Evidence{cite(order, what), {At: present, Text: "the " + left.Kind + " still existed"}},
		Next: "Check in the cloud whether the instance still exists, and remove no finalizer until it is gone: " +
			kubectl("describe "+left.Kind+" %s", left.Name),
	}
	if e.Drain.Finished {
		source := e.Facts.First(lifecycle.DrainFinished).Source
		f.Evidence = append(f.Evidence, Evidence{At: e.Drain.End, Text: "the drain finished", Source: source})
	}
	e.report(f)
}}

// dueToGo returns what ordered the node's end, and since when nothing has blocked it. The fact is zero if that is not shown.
func (e *evaluation) dueToGo() (order lifecycle.Fact, what string, since time.Time) {
	if call := e.Terminated(); call.Kind != "" {
		return call, "the terminate call was made", call.At
	}
	order = e.Deleted()
	chosenAsEmpty := false
	for _, f := range e.Facts.All(lifecycle.Chosen) {
		if f.Source.Kind == lifecycle.FromEvent && f.Actor == lifecycle.Karpenter { // it is sent after the deletion
			order, chosenAsEmpty = cmp.Or(order, f), e.Cause == lifecycle.CauseEmpty
		}
	}
	// Without the NodeClaim, the call shows in the cloud's echo of it.
	if echo := e.Facts.First(lifecycle.InstanceDown); order.Kind != "" && echo.Kind != "" && !e.Coverage.Claim {
		return echo, "the cloud said that the instance was terminating", lifecycle.Latest(order.At, echo.At, e.Drain.BlockedUntil)
	}
	// Time that pods or volumes took is another rule's finding.
	since = lifecycle.Latest(order.At, e.Drain.End, e.Detach.BlockedUntil)
	switch {
	case e.Drain.Finished:
	case e.Drain.Start.IsZero() && (e.Node == "" || e.Coverage.Pods && len(e.workloadPods(isPresent)) == 0):
	case chosenAsEmpty && !e.Coverage.Pods: // had a pod blocked it after all, the Events would go on saying so
		since = lifecycle.Latest(order.At, e.Drain.BlockedUntil, e.Detach.BlockedUntil)
	case e.End.IsZero():
		return lifecycle.Fact{}, "", time.Time{}
	default: // the drain may have lasted until the Node went
		since = lifecycle.Latest(since, e.End)
	}
	if order.Source.Kind == lifecycle.FromLog { // no line tells of the request, only of what follows it
		return order, "its termination had begun", since
	}
	return order, "its deletion was requested", since
}

// lastPresent adds what Events show. The node controller tells of a Node's removal within seconds.
func (e *evaluation) lastPresent() time.Time {
	present := e.PresentUntil
	for _, f := range e.Facts {
		switch f.Kind {
		case lifecycle.NotReady, lifecycle.Unknown, lifecycle.NodePresent, lifecycle.NodeGone:
			if f.Source.Kind == lifecycle.FromEvent && (e.End.IsZero() || !f.At.After(e.End)) {
				present = lifecycle.Latest(present, f.At)
			}
		}
	}
	return present
}

func isPresent(p *lifecycle.Pod) bool { return p.Left().IsZero() }
