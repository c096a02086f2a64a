package rules

import (
	"fmt"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// GracePeriodCut finds a workload pod that got less than its grace period at its first deletion or kill.
const GracePeriodCut Name = "grace-period-cut"

var gracePeriodCut = Rule{GracePeriodCut, Warning, func(e *evaluation) {
	pods := e.workloadPods(func(p *lifecycle.Pod) bool {
		stop := e.firstStop(p)
		return stop.Known && p.Phase != lifecycle.PhasePending && stop.At.After(e.Start.Add(-lifecycle.Tolerance)) &&
			time.Duration(p.Grace-stop.Granted)*time.Second > e.settings.ForNamespace(p.Namespace).GraceSlack
	})
	for _, ofNamespace := range podsByNamespace(pods) {
		e.report(e.cutShort(ofNamespace))
	}
}}

func (e *evaluation) cutShort(pods []lifecycle.Pod) Finding {
	first, stop := &pods[0], e.firstStop(&pods[0])
	f := Finding{
		Message: fmt.Sprintf("%s got %d of its %d seconds to stop.", first.Key(), stop.Granted, first.Grace),
		At:      stop.At, Step: lifecycle.StepDrain, Objects: objectsOf(pods),
		Next: "Find who deleted it with a shorter grace period in the API server's audit log.",
	}
	if len(pods) > 1 {
		f.Message = fmt.Sprintf("%d pods got less than their grace period to stop: %s.", len(pods), podNames(pods))
	}
	switch {
	case e.Cause == lifecycle.CauseRepair:
		f.Next = "Repair grants no grace period: check that the workload survives a sudden stop, and two copies at once."
	case !first.ForcedBy.IsZero():
		f.Next = fmt.Sprintf("Raise the NodePool's terminationGracePeriod above %d seconds, or shorten the pod's.", first.Grace)
	case stop.At.Equal(first.Killed.At):
		f.Step, f.Next = lifecycle.StepNotReady, "Have the pod drained before the shutdown, or raise the kubelet's shutdownGracePeriod."
	}
	for i := range pods {
		p, stop, by, says := &pods[i], e.firstStop(&pods[i]), "deleted", lifecycle.SaysDeleted
		if !p.ForcedBy.IsZero() {
			by = "deleted for the node's deadline"
		} else if stop.At.Equal(p.Killed.At) {
			by, says = "killed by the shutdown", lifecycle.SaysKilled
		}
		f.Evidence = append(f.Evidence, citePod(p, stop.At, says, fmt.Sprintf("was %s with %ds of its %ds", by, stop.Granted, p.Grace)))
	}
	return f
}

func (e *evaluation) firstStop(p *lifecycle.Pod) lifecycle.Stop {
	if !p.Deleted.At.IsZero() && (p.Killed.At.IsZero() || p.Deleted.At.Before(p.Killed.At)) {
		// An earlier eviction means that this deletion is a later one, and the first was not seen.
		if !p.Evicted.IsZero() && p.Deleted.At.Sub(p.Evicted) > lifecycle.Tolerance {
			return lifecycle.Stop{}
		}
		return p.Deleted
	}
	// The API does not say what a shutdown granted, but SIGKILL shows where that ended.
	if !p.Killed.Known && !p.Killed.At.IsZero() && p.Overran && !e.shutdown.Inferred {
		granted := p.Finished.Sub(e.shutdown.At).Round(time.Second)
		return lifecycle.Stop{At: p.Killed.At, Granted: int64(granted.Seconds()), Known: true}
	}
	return p.Killed
}
