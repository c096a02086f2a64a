package clock

import (
	"cmp"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// Corrector dates the stamps of one change.
type Corrector struct {
	offset time.Duration
	// arrived is when the change was seen. No stamp in it can be later.
	arrived time.Time
}

// ofKubelet dates a stamp that the kubelet wrote.
func (c Corrector) ofKubelet(stamp time.Time) time.Time {
	if c.offset != 0 && !stamp.IsZero() {
		stamp = lifecycle.Refine(stamp.Truncate(time.Second).Add(-c.offset), c.arrived)
	}
	return c.capped(stamp)
}

// capped dates a stamp from the future by its arrival.
func (c Corrector) capped(stamp time.Time) time.Time {
	if c.isFuture(stamp) {
		return c.arrived
	}
	return stamp
}

func (c Corrector) isFuture(stamp time.Time) bool { return stamp.After(c.arrived) }

// Fact corrects a fact of a watched Node, or of a kubelet's Event about it. A level keeps the stamp that
// its object shows, which is the same for every observer, and returns by how much that is off.
func (c Corrector) Fact(f *lifecycle.Fact) (offset time.Duration) {
	date := c.capped
	if f.Source.Kind == lifecycle.FromEvent || f.Kind == lifecycle.Ready || f.Kind == lifecycle.NotReady || f.Kind == lifecycle.Shutdown {
		date = c.ofKubelet
	}
	if f.Level() == "" {
		f.At = date(f.At)
		return 0
	}
	if f.Since.IsZero() {
		return 0
	}
	return f.Since.Sub(date(f.Since).Truncate(time.Second)).Truncate(time.Second)
}

// Pod corrects the stamps of a watched pod. Known is what the watch showed of it before.
func (c Corrector) Pod(p, known *lifecycle.Pod) {
	p.Finished, p.Killed.At = c.ofKubelet(p.Finished), c.ofKubelet(p.Killed.At)
	if p.Seen.IsZero() { // from a kubelet's Event
		p.Gone = c.ofKubelet(p.Gone)
		return
	}
	// A pod that still ran when it was asked to stop did not finish before that.
	if early := known.Stopped().Sub(p.Finished); !p.Finished.IsZero() && early > 0 {
		p.Finished = cmp.Or(known.Finished, lifecycle.Earliest(c.arrived, known.Stopped().Add(early)))
	}
	if !p.ReadySince.IsZero() {
		p.ReadySince = c.readiness(p.ReadySince.Add(-c.offset), known.ReadySince, known.Unready, known, p.Seen)
	}
	if !p.Unready.IsZero() {
		stamp := p.Unready.Add(-c.offset)
		// The node controller writes this too, by a clock that is right.
		isCloser := c.arrived.Sub(p.Unready).Abs() < c.arrived.Sub(stamp).Abs()
		if known.ReadySince.After(known.Unready) && isCloser || p.Unready.Unix() == known.Unready.Unix() {
			stamp = p.Unready
		}
		p.Unready = c.readiness(stamp, known.Unready, known.ReadySince, known, p.Seen)
	}
	wasReady := !known.ReadySince.IsZero() && !p.Seen.Before(known.Seen)
	if !wasReady && p.Unready.Sub(p.Created) <= lifecycle.Tolerance { // a new pod starts unready
		p.Unready = time.Time{}
	}
}

// readiness dates a pod's turn to ready or to unready. Same and opposite are the latest turns that are known.
func (c Corrector) readiness(stamp, same, opposite time.Time, known *lifecycle.Pod, seen time.Time) time.Time {
	if c.offset != 0 {
		stamp = lifecycle.Refine(stamp.Truncate(time.Second), c.arrived)
	}
	switch {
	case seen.Before(known.Seen): // a state that is replayed
		return c.capped(stamp)
	case same.After(opposite) && (!stamp.After(known.Seen) || c.isFuture(stamp)): // no turn at all
		return same
	case stamp.After(opposite):
		return c.capped(stamp)
	case stamp.Unix() == opposite.Unix() && seen.Sub(opposite) <= lifecycle.Tolerance:
		return opposite.Add(time.Millisecond)
	}
	// A kubelet that comes back reports its pods with the stamps that they had before.
	return c.arrived
}

// Renewal dates a renewal of the kubelet's Lease.
func (c Corrector) Renewal(stamp time.Time) time.Time { return c.capped(stamp.Add(-c.offset)) }
