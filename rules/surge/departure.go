package surge

import (
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/disruptor"
)

const (
	// retryTime is the longest that a disruptor takes to ask for a refused eviction again.
	retryTime = 10 * time.Second
	// autoscalerTime is within the 2 minutes after which Cluster Autoscaler gives up an eviction, and the node with it.
	autoscalerTime = 90 * time.Second
)

// Departure is what bounds the time that a leaving node has left. The zero one has no bound.
type Departure struct {
	// Deadline is when Karpenter terminates the node, drained or not.
	Deadline time.Time
	// Notice is the length of the cloud's notice, if the instance may be under one. Noticed is when that began, if it is known.
	Notice  time.Duration
	Noticed time.Time
	// ScaleDown is when Cluster Autoscaler tainted the node.
	ScaleDown time.Time
}

// DepartureOf takes any disruption of a spot node for a reclaim, unless it has another cause: the Event of a notice can be lost.
func DepartureOf(d *lifecycle.Disruption) Departure {
	departure := Departure{Deadline: d.Facts.LastUntil(lifecycle.Deadline)}
	for i := range d.Facts {
		switch f := &d.Facts[i]; {
		case f.Off || f.Kind == lifecycle.Flagged:
		case f.Cause == lifecycle.CauseSpotInterruption:
			departure.Noticed = lifecycle.Earliest(departure.Noticed, f.Since, f.At)
		case f.Kind == lifecycle.Tainted && f.Actor == lifecycle.ClusterAutoscaler:
			departure.ScaleDown = lifecycle.Earliest(f.Since, f.At)
		}
	}
	isUnexplained := d.Cause == "" || d.Cause == lifecycle.CauseUnknown || d.Cause == lifecycle.CauseManual
	if !departure.Noticed.IsZero() || d.Cause == lifecycle.CauseSpotInterruption || isUnexplained && d.CapacityType == "spot" {
		departure.Notice = disruptor.SpotNotice(d.ProviderID)
		departure.Noticed = lifecycle.Earliest(departure.Noticed, d.Deleted().At)
	}
	return departure
}

// Bound is the time at which a wait must end.
type Bound struct {
	At time.Time
	// Reason is a clause.
	Reason string
}

// Limit returns the earlier of own and the last time at which a pod can be let go and still get its whole grace period.
// A notice whose start is not known is counted from since.
func (d Departure) Limit(own Bound, since time.Time, grace time.Duration) Bound {
	earlier := func(at time.Time, reason string) {
		if at.Before(own.At) {
			own = Bound{at, reason}
		}
	}
	if !d.Deadline.IsZero() {
		earlier(d.Deadline.Add(-grace-retryTime), "the node's deadline leaves no more time")
	}
	if d.Notice > 0 {
		earlier(lifecycle.Earliest(d.Noticed, since).Add(d.Notice-grace-retryTime), "a spot notice leaves no more time")
	}
	if !d.ScaleDown.IsZero() {
		earlier(d.ScaleDown.Add(autoscalerTime), "Cluster Autoscaler waits no longer")
	}
	return own
}

// isPressed reports whether the node may not leave a hold of that length, which began when it was marked, all of its time.
func (d Departure) isPressed(marked time.Time, length time.Duration) bool {
	return d.Notice > 0 || !d.ScaleDown.IsZero() || !d.Deadline.IsZero() && d.Deadline.Sub(marked) < length
}
