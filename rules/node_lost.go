package rules

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// NodeLost finds a node that went silent with workload pods on it, with no terminate call or shutdown first.
const NodeLost Name = "node-lost"

var nodeLost = Rule{NodeLost, Critical, func(e *evaluation) {
	isUnannounced, anyPodAt := e.unannounced(), e.workloadsRan()
	for _, outage := range slices.Backward(e.Outages) {
		// A pod's Event, or one with no source, says NotReady of a silent node too.
		if outage.Unknown.IsZero() && outage.Shutdown.IsZero() && outage.End.IsZero() && e.FailedFirst && !e.Coverage.Node {
			e.cannotTell("whether the node went silent", collectDrain)
		}
		if !isUnannounced(outage) {
			continue
		}
		if outage.SilenceUnproven {
			if outage.End.IsZero() && !e.LastHeard.After(outage.Unknown) {
				e.cannotTell("whether the kubelet is silent, since no renewal of its Lease could arrive", collectLease)
			}
			continue
		}
		if anyPodAt(outage.Unknown) {
			pods := e.workloadPods(func(p *lifecycle.Pod) bool {
				return p.Created.Before(outage.Unknown) && lastsUntil(p.AliveUntil, outage.Unknown)
			})
			e.report(e.lostWith(outage, pods))
			return
		}
		if !e.Coverage.Pods {
			e.cannotTell("whether workload pods were on the node when it went silent", collectPods)
			return
		}
	}
}}

func lastsUntil(aliveUntil, at time.Time) bool {
	return !aliveUntil.Before(at.Add(-lifecycle.Tolerance))
}

// workloadsRan returns a test of whether any workload pod ran at a time. A node that flaps asks it often.
func (e *evaluation) workloadsRan() func(time.Time) bool {
	if len(e.Outages) == 0 {
		return nil
	}
	pods := e.workloadPods(func(*lifecycle.Pod) bool { return true })
	slices.SortFunc(pods, func(a, b lifecycle.Pod) int { return a.Created.Compare(b.Created) })
	for i := 1; i < len(pods); i++ { // each now stands for all that were created before it
		pods[i].AliveUntil = lifecycle.Latest(pods[i].AliveUntil, pods[i-1].AliveUntil)
	}
	return func(at time.Time) bool {
		created := sort.Search(len(pods), func(i int) bool { return !pods[i].Created.Before(at) })
		return created > 0 && lastsUntil(pods[created-1].AliveUntil, at)
	}
}

// unannounced returns a test for the outages in which the node turned Unknown with nothing to explain it.
func (e *evaluation) unannounced() func(lifecycle.Outage) bool {
	terminated, rebooted := e.Terminated().At, e.Facts.First(lifecycle.RebootCalled).At
	if terminated.IsZero() && !e.Coverage.Claim && e.Facts.Has(lifecycle.DrainFinished) {
		terminated = e.Drain.End // the call follows, and only the NodeClaim shows it
	}
	return func(o lifecycle.Outage) bool {
		announced := !o.Shutdown.IsZero() && !o.Shutdown.After(o.Unknown) || e.isReboot(o, rebooted)
		return !o.Unknown.IsZero() && !announced && (terminated.IsZero() || terminated.After(o.SilentBy.Add(lifecycle.Tolerance)))
	}
}

// rebootTime is how long Karpenter waits for a node that it rebooted.
const rebootTime = 20 * time.Minute

// isReboot reports whether Karpenter's reboot call explains the outage. It does not if the node stays away.
func (e *evaluation) isReboot(o lifecycle.Outage, called time.Time) bool {
	return !called.IsZero() && !called.After(o.SilentBy.Add(lifecycle.Tolerance)) && e.Outcome != lifecycle.OutcomeTerminated &&
		cmp.Or(o.End, e.End, e.AsOf).Sub(called) <= rebootTime
}

func (e *evaluation) lostWith(o lifecycle.Outage, pods []lifecycle.Pod) Finding {
	f := Finding{
		Message: fmt.Sprintf("The node went silent with %s on it: %s.", phrase.Count(len(pods), "workload pod"), podNames(pods)),
		At:      o.Unknown, Step: lifecycle.StepUnknown, Objects: objectsOf(pods), Ongoing: e.ongoing(o.End) && e.End.IsZero(),
		Next: "Check the instance's state and console output in the cloud, and that its workloads are running elsewhere: " +
			kubectl("get pods -A --field-selector spec.nodeName=%s", e.Node),
	}
	for _, unknown := range e.Facts.All(lifecycle.Unknown) {
		if unknown.At.Equal(o.Unknown) {
			f.Evidence = append(f.Evidence, cite(unknown, "Ready turned Unknown, with no terminate call or shutdown before it"))
		}
	}
	if reboot := e.Facts.First(lifecycle.RebootCalled); reboot.Kind != "" {
		f.Evidence = append(f.Evidence, cite(reboot, "the reboot call was made"))
	}
	if !e.LastHeard.IsZero() && e.LastHeard.Before(o.Unknown) {
		f.Evidence = append(f.Evidence, Evidence{At: e.LastHeard, Text: "the kubelet last renewed its Lease"})
	}
	if !o.End.IsZero() {
		f.Evidence = append(f.Evidence, e.citeAt(o.End, "the node was Ready again", lifecycle.Ready))
		f.Next = "Read the node's kernel and kubelet logs for that time: it hung, or was cut off from the API server."
	}
	return f
}
