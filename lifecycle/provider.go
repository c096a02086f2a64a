package lifecycle

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// This file has the clouds whose order of steps differs from that of Karpenter on AWS.

// Fargate is the [Traits.CapacityType] of a node that EKS makes for one pod, and removes after it.
const Fargate = "fargate"

// leastSilence is how long a node has been gone, at the least, when it turns Unknown.
const leastSilence = 30 * time.Second

// endsWithItsPod picks the end of a Fargate node whose pod no longer needed it.
func (l *life) endsWithItsPod(e *episode) bool {
	if l.traits.CapacityType != Fargate && (!l.node.seen.IsZero() || !strings.HasPrefix(l.Node, "fargate-ip-")) {
		return false
	}
	if !l.tracker.podsWatched && len(l.pods()) == 0 {
		return e.outcome == OutcomeTerminated
	}
	upUntil := e.opener.At.Add(Tolerance)
	if e.opener.Kind == Unknown {
		upUntil = e.opener.At.Add(-leastSilence)
	}
	return !slices.ContainsFunc(l.pods(), func(p Pod) bool {
		switch {
		case !p.Stopped().IsZero() && p.Stopped().Before(upUntil):
			return false
		case p.Seen.IsZero():
			return p.Stopped().IsZero() && p.AliveUntil.After(e.opener.At.Add(-Tolerance))
		}
		return p.Left().IsZero() || p.Left().After(e.opener.At)
	})
}

// isPreempted recognizes the only notice that a spot node on Google's cloud is sure to get: it is told to shut down.
func (d *Disruption) isPreempted() bool {
	first := d.Outages[0]
	return d.CapacityType == "spot" && strings.HasPrefix(d.ProviderID, "gce://") &&
		!first.Shutdown.IsZero() && first.Shutdown.Sub(first.Start) <= Tolerance
}

// addBlockingCall dates the terminate call of Karpenter's Azure provider. That call returns only when the machine
// is gone, and Karpenter writes nothing until then. It makes the call once the pods and the volumes have left.
func (d *Disruption) addBlockingCall() {
	if !strings.HasPrefix(d.ProviderID, "azure://") || !d.DrainedByKarpenter() || !d.Drain.Finished || d.Deleted().Kind == "" {
		return
	}
	detached, free := d.volumesLeft()
	call, shown := Latest(d.Drain.End, detached), d.Terminated().At
	if outage, wentDown := d.OutageAt(call); wentDown {
		// A write that had to be repeated is stamped anew, but not once the node reads as down.
		if call.After(outage.DownBy()) && call.Before(outage.Start) {
			call = Latest(cmp.Or(d.Emptied(), call), d.lastVolumeGone())
		}
		free = free && !call.After(outage.DownBy().Add(Tolerance))
		shown = Earliest(shown, outage.Start)
	}
	// Until the machine goes down or the call returns, nothing shows that Karpenter got that far.
	if free && shown.Sub(call) > Tolerance && shown.Sub(call) <= cloudTime {
		d.Facts = append(d.Facts, Fact{Kind: TerminateCalled, At: call, Inferred: true, Actor: Karpenter})
		sortFacts(d.Facts)
	}
}

// volumesLeft returns when Karpenter stopped waiting for volumes, which is zero if it never waited.
func (d *Disruption) volumesLeft() (at time.Time, free bool) {
	if detached := d.Facts.First(VolumesDetached); detached.Kind != "" || !d.Facts.Has(VolumesAwaited) {
		return detached.At, true
	}
	attached := slices.ContainsFunc(d.Volumes, func(v Volume) bool { return v.Gone.IsZero() })
	return d.lastVolumeGone(), len(d.Volumes) > 0 && !attached
}

func (d *Disruption) lastVolumeGone() (last time.Time) {
	if d.Facts.Has(VolumesAwaited) {
		for _, v := range d.Volumes {
			last = Latest(last, v.Gone)
		}
	}
	return last
}
