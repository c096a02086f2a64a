package rules

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// longestSilence allows for one missed Lease renewal.
const longestSilence = 25 * time.Second

// keepsItsLeaseOwned is the first kubelet that does not recreate its Lease once its Node is gone.
var keepsItsLeaseOwned = version.MajorMinor(1, 29)

// ReleaseNode removes Karpenter's finalizer from a Node that is drained and whose instance is
// terminating. Too early means a termination with no drain, so whatever is not shown counts against it.
var ReleaseNode = Action{
	Name: "release-node", Step: lifecycle.StepTerminate, What: "remove Karpenter's finalizer from the Node",
	Due: func(o *Obituary, s Settings) Due {
		terminated := acceptedCall(o)
		seen := o.Coverage.Node && o.Coverage.Claim && o.Coverage.Pods
		deleted := o.Facts.Has(lifecycle.NodeDeleted) && o.Facts.Has(lifecycle.ClaimDeleted)
		if terminated.IsZero() || !seen || !deleted || !o.Planned || failedBefore(o, terminated) {
			return Due{}
		}
		if leaksItsLease(o.KubeletVersion) && !s.enforces(CollectLeases.Name) {
			return Due{}
		}
		emptied, empty := emptiedAt(o)
		detached, free := detachedAt(o)
		since := lifecycle.Latest(terminated, emptied, detached)
		if !empty || !free || !o.outlasted(since) {
			return Due{}
		}
		return Due{Since: since, Now: o.Outcome == lifecycle.OutcomeInProgress}
	},
}

// acceptedCall is when Karpenter said that the cloud had accepted its call. One that is only inferred is not enough.
func acceptedCall(o *Obituary) time.Time {
	calls := slices.DeleteFunc(o.Facts.All(lifecycle.TerminateCalled), func(f lifecycle.Fact) bool { return f.Inferred })
	return calls.First(lifecycle.TerminateCalled).At
}

// BlocksRelease reports whether such a pod must have finished before its node is released. A workload
// pod must, even if Karpenter's drain skips it.
func BlocksRelease(p lifecycle.Profile) bool {
	return p.Role != lifecycle.RoleStatic && (p.Role != lifecycle.RoleDaemonSet || !p.Tolerates)
}

// failedBefore reports whether the node was down, or silent and not yet called Unknown, at the terminate call.
func failedBefore(o *Obituary, terminated time.Time) bool {
	silent := !o.LastHeard.IsZero() && terminated.Sub(o.LastHeard) > longestSilence
	return silent || slices.ContainsFunc(o.Outages, func(outage lifecycle.Outage) bool {
		limit := terminated.Add(lifecycle.Tolerance)
		if outage.Shutdown.Equal(outage.Start) { // only an announced shutdown gets the benefit of differing clocks
			limit = terminated.Add(-lifecycle.Tolerance)
		}
		return !outage.WasFalse() && outage.DownBy().Before(limit) && (outage.End.IsZero() || outage.End.After(terminated))
	})
}

func leaksItsLease(kubelet string) bool {
	v, err := version.ParseGeneric(kubelet)
	return err != nil || v.LessThan(keepsItsLeaseOwned)
}

func emptiedAt(o *Obituary) (at time.Time, empty bool) {
	for i := range o.Pods {
		p := &o.Pods[i]
		if p.Rejected || p.Seen.IsZero() || !BlocksRelease(p.Profile) { // an Event alone puts no pod on a node
			continue
		}
		if p.Left().IsZero() {
			return at, false
		}
		at = lifecycle.Latest(at, p.Left())
	}
	return at, true
}

func detachedAt(o *Obituary) (at time.Time, free bool) {
	detached := o.Facts.All(lifecycle.VolumesDetached)
	gaveUp := slices.ContainsFunc(detached, func(f lifecycle.Fact) bool { return f.Detail != "" })
	// Karpenter before 1.6 has no condition, and ends its wait with the terminate call.
	waiting := len(detached) == 0 && slices.ContainsFunc(o.Facts.All(lifecycle.VolumesAwaited), func(f lifecycle.Fact) bool {
		return f.Source.Kind == lifecycle.FromState
	})
	for _, v := range o.Volumes {
		waiting = waiting || !v.Seen.IsZero() && v.Gone.IsZero()
		at = lifecycle.Latest(at, v.Gone)
	}
	return at, !gaveUp && !waiting
}
