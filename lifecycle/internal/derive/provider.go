package derive

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// This file has the clouds whose order of steps differs from that of Karpenter on AWS.

// leastSilence is how long a node has been gone, at the least, when it turns Unknown.
const leastSilence = 30 * time.Second

// endsWithItsPod picks the end of a Fargate node whose pod no longer needed it.
func endsWithItsPod(d *draft) bool {
	l := d.life
	if l.traits.CapacityType != lifecycle.Fargate && (!l.node.Seen.IsZero() || !strings.HasPrefix(l.Node, "fargate-ip-")) {
		return false
	}
	if !l.in.Watch.HasPods && len(l.pods()) == 0 {
		return d.Outcome == lifecycle.OutcomeTerminated
	}
	upUntil := d.opener.At.Add(lifecycle.Tolerance)
	if d.opener.Kind == lifecycle.Unknown {
		upUntil = d.opener.At.Add(-leastSilence)
	}
	return !slices.ContainsFunc(l.pods(), func(p lifecycle.Pod) bool {
		switch {
		case !p.Stopped().IsZero() && p.Stopped().Before(upUntil):
			return false
		case p.Seen.IsZero():
			return p.Stopped().IsZero() && p.AliveUntil.After(d.opener.At.Add(-lifecycle.Tolerance))
		}
		return p.Left().IsZero() || p.Left().After(d.opener.At)
	})
}

// isPreempted recognizes the only notice that a spot node on Google's cloud is sure to get: it is told to shut down.
func isPreempted(d *lifecycle.Disruption) bool {
	first := d.Outages[0]
	return d.CapacityType == "spot" && strings.HasPrefix(d.ProviderID, "gce://") &&
		!first.Shutdown.IsZero() && first.Shutdown.Sub(first.Start) <= lifecycle.Tolerance
}

// inferBlockingCall dates the terminate call of Karpenter's Azure provider. That call returns only when the machine
// is gone, and Karpenter writes nothing until then. It makes the call once the pods and the volumes have left.
func inferBlockingCall(d *draft) {
	if !strings.HasPrefix(d.ProviderID, "azure://") || !d.DrainedByKarpenter() || !d.Drain.Finished || d.Deleted().Kind == "" {
		return
	}
	detached, free := volumesLeft(d.Disruption)
	call, shown := lifecycle.Latest(d.Drain.End, detached), d.Terminated().At
	if outage, wentDown := d.OutageAt(call); wentDown {
		// A write that had to be repeated is stamped anew, but not once the node reads as down.
		if call.After(outage.DownBy()) && call.Before(outage.Start) {
			call = lifecycle.Latest(cmp.Or(d.Emptied(), call), lastVolumeGone(d.Disruption))
		}
		free = free && !call.After(outage.DownBy().Add(lifecycle.Tolerance))
		shown = lifecycle.Earliest(shown, outage.Start)
	}
	// Until the machine goes down or the call returns, nothing shows that Karpenter got that far.
	if free && shown.Sub(call) > lifecycle.Tolerance && shown.Sub(call) <= cloudTime {
		d.infer(lifecycle.Fact{Kind: lifecycle.TerminateCalled, At: call, Inferred: true, Actor: lifecycle.Karpenter})
	}
}

// volumesLeft returns when Karpenter stopped waiting for volumes, which is zero if it never waited.
func volumesLeft(d *lifecycle.Disruption) (at time.Time, free bool) {
	if detached := d.Facts.First(lifecycle.VolumesDetached); detached.Kind != "" || !d.Facts.Has(lifecycle.VolumesAwaited) {
		return detached.At, true
	}
	attached := slices.ContainsFunc(d.Volumes, func(v lifecycle.Volume) bool { return v.Gone.IsZero() })
	return lastVolumeGone(d), len(d.Volumes) > 0 && !attached
}

func lastVolumeGone(d *lifecycle.Disruption) (last time.Time) {
	if d.Facts.Has(lifecycle.VolumesAwaited) {
		for _, v := range d.Volumes {
			last = lifecycle.Latest(last, v.Gone)
		}
	}
	return last
}
