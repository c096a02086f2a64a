package rules

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/phrase"
	"github.com/nodeobit/nodeobit/lifecycle"
)

// NodeLost finds a node that went silent with workload pods on it, with no terminate call or shutdown first.
const NodeLost Name = "node-lost"

var nodeLost = Rule{NodeLost, Critical, func(q *inquest) {
	isUnannounced := q.unannounced()
	for _, outage := range slices.Backward(q.Outages) {
		if !isUnannounced(outage) {
			continue
		}
		if outage.SilenceUnproven {
			if outage.End.IsZero() && !q.LastHeard.After(outage.Unknown) {
				q.cannotTell("whether the kubelet is silent, since no renewal of its Lease could arrive", collectLease)
			}
			continue
		}
		pods := q.workloadPods(func(p *lifecycle.Pod) bool {
			return p.Created.Before(outage.Unknown) && !p.AliveUntil.Before(outage.Unknown.Add(-lifecycle.Tolerance))
		})
		if len(pods) > 0 {
			q.report(q.lostWith(outage, pods))
			return
		}
		if !q.Coverage.Pods {
			q.cannotTell("whether workload pods were on the node when it went silent", collectPods)
			return
		}
	}
}}

// unannounced returns a test for the outages in which the node turned Unknown with nothing to explain it.
func (q *inquest) unannounced() func(lifecycle.Outage) bool {
	terminated, rebooted := q.Terminated().At, q.Facts.First(lifecycle.RebootCalled).At
	if terminated.IsZero() && !q.Coverage.Claim && q.Facts.Has(lifecycle.DrainFinished) {
		terminated = q.Drain.End // the call follows, and only the NodeClaim shows it
	}
	return func(o lifecycle.Outage) bool {
		announced := !o.Shutdown.IsZero() && !o.Shutdown.After(o.Unknown) || q.isReboot(o, rebooted)
		return !o.Unknown.IsZero() && !announced && (terminated.IsZero() || terminated.After(o.SilentBy.Add(lifecycle.Tolerance)))
	}
}

// rebootTime is how long Karpenter waits for a node that it rebooted.
const rebootTime = 20 * time.Minute

// isReboot reports whether Karpenter's reboot call explains the outage. It does not if the node stays away.
func (q *inquest) isReboot(o lifecycle.Outage, called time.Time) bool {
	return !called.IsZero() && !called.After(o.SilentBy.Add(lifecycle.Tolerance)) && q.Outcome != lifecycle.OutcomeTerminated &&
		cmp.Or(o.End, q.End, q.AsOf).Sub(called) <= rebootTime
}

func (q *inquest) lostWith(o lifecycle.Outage, pods []lifecycle.Pod) Finding {
	f := Finding{
		Message: fmt.Sprintf("The node went silent with %s on it: %s.", phrase.Count(len(pods), "workload pod"), podNames(pods)),
		At:      o.Unknown, Step: lifecycle.StepUnknown, Objects: objectsOf(pods), Ongoing: q.ongoing(o.End) && q.End.IsZero(),
		Next: "Check the instance's state and console output in the cloud, and that its workloads are running elsewhere: " +
			kubectl("get pods -A --field-selector spec.nodeName=%s", q.Node),
	}
	for _, unknown := range q.Facts.All(lifecycle.Unknown) {
		if unknown.At.Equal(o.Unknown) {
			f.Evidence = append(f.Evidence, cite(unknown, "Ready turned Unknown, with no terminate call or shutdown before it"))
		}
	}
	if reboot := q.Facts.First(lifecycle.RebootCalled); reboot.Kind != "" {
		f.Evidence = append(f.Evidence, cite(reboot, "the reboot call was made"))
	}
	if !q.LastHeard.IsZero() && q.LastHeard.Before(o.Unknown) {
		f.Evidence = append(f.Evidence, Evidence{At: q.LastHeard, Text: "the kubelet last renewed its Lease"})
	}
	if !o.End.IsZero() {
		f.Evidence = append(f.Evidence, Evidence{At: o.End, Text: "the node was Ready again"})
		f.Next = "Read the node's kernel and kubelet logs for that time: it hung, or was cut off from the API server."
	}
	return f
}
