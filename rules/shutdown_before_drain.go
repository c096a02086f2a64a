package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// ShutdownBeforeDrain finds a terminate call or a shutdown while workload pods still ran.
const ShutdownBeforeDrain Name = "shutdown-before-drain"

var shutdownBeforeDrain = Rule{ShutdownBeforeDrain, Warning, func(e *evaluation) {
	end := e.Facts.First(lifecycle.TerminateCalled, lifecycle.RebootCalled, lifecycle.Shutdown)
	if end.Kind == "" {
		if e.Outcome == lifecycle.OutcomeTerminated && !e.Coverage.Pods && !e.Drain.Finished && !e.FailedFirst {
			e.cannotTell("whether the drain finished before the machine was shut down", collectPods)
		}
		return
	}
	isUnannounced := e.unannounced()
	if slices.ContainsFunc(e.Outages, func(o lifecycle.Outage) bool { return isUnannounced(o) && o.End.IsZero() }) {
		return
	}
	pods := e.workloadPods(func(p *lifecycle.Pod) bool {
		ranOn := p.Phase != lifecycle.PhasePending && p.Created.Before(end.At) && e.outlasted(p, end)
		ranOn = ranOn && !e.cameAfterReturn(p, end.At)
		return ranOn && (!p.Collected || !p.ReadySince.IsZero()) || !p.Killed.At.IsZero()
	})
	if len(pods) == 0 {
		if !e.Coverage.Pods && !e.Drain.Finished {
			e.cannotTell("whether workload pods still ran when the machine was shut down", collectPods)
		}
		return
	}
	what, step := "The terminate call was made", lifecycle.StepTerminate
	switch end.Kind {
	case lifecycle.Shutdown:
		what, step = "The kubelet announced a shutdown", lifecycle.StepNotReady
	case lifecycle.RebootCalled:
		what, step = "The reboot call was made", lifecycle.StepNotReady
	}
	f := Finding{
		Message: fmt.Sprintf("%s while %s still ran: %s.", what, phrase.Count(len(pods), "workload pod"), podNames(pods)),
		At:      end.At, Step: step, Objects: objectsOf(pods), Next: e.blockerOf(&pods[0], end.At).Next,
		Evidence: []Evidence{cite(end, "t"+what[1:])},
	}
	for i := range pods {
		p := &pods[i]
		f.Evidence = append(f.Evidence, e.blockerOf(p, end.At).cite(p, end.At))
		if !p.Killed.At.IsZero() {
			f.Evidence = append(f.Evidence, citePod(p, p.Killed.At, lifecycle.SaysKilled, "was killed by the shutdown"))
		}
	}
	e.report(f)
}}

// cameAfterReturn is true of a pod that nothing shows on the node before that was back. It can be older: it waited for a node.
func (e *evaluation) cameAfterReturn(p *lifecycle.Pod, wentDown time.Time) bool {
	i := slices.IndexFunc(e.Outages, func(o lifecycle.Outage) bool { return o.End.After(wentDown) })
	if i < 0 {
		return false
	}
	first := lifecycle.Earliest(p.ReadySince, p.Unready, p.Began())
	return !lifecycle.Precedes(first, e.Outages[i].End.Add(-lifecycle.Tolerance))
}

// longestLag is how far one watch can trail another and still be trusted.
const longestLag = 35 * time.Second

// outlasted reports whether the pod is shown to have run on after the end. Karpenter calls the cloud once it has
// seen the pods leave, so without a stamp to the contrary one that seems to stay may be a watch that lags.
func (e *evaluation) outlasted(p *lifecycle.Pod, end lifecycle.Fact) bool {
	unstamped := p.Watched && p.Finished.IsZero() && !p.Collected
	if !unstamped || p.Tolerates || end.Kind != lifecycle.TerminateCalled || !e.byKarpenter {
		return p.AliveUntil.After(end.At.Add(lifecycle.Tolerance))
	}
	// Around a gap, news can come later still, so only what was seen before it counts.
	alive := p.AliveUntil
	for _, gap := range e.gaps {
		if gap.Until.Add(longestLag).After(p.AliveUntil) {
			alive = lifecycle.Earliest(alive, gap.At)
		}
	}
	return alive.After(end.At.Add(longestLag))
}
