package clock

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

const (
	// slowestRequest is how long a kubelet gives one renewal. A larger change of its offset is no slow request.
	slowestRequest = 10 * time.Second
	// mostResidue is how wrong a clock may be after its correction.
	mostResidue = 600 * time.Millisecond
)

// kubeletClock measures how far a kubelet's clock is ahead, from the renewals of its Lease.
//
// A sample is the renewal's stamp less the time at which the API server wrote it. A recording may lack
// that time, and its arrival then stands in. Every delay makes a sample too low and none makes it too
// high, so the highest one counts: a late watch is not read as a slow clock.
type kubeletClock struct {
	// offset is in whole seconds, and does not follow small changes: one stamp must keep one meaning.
	offset time.Duration
	// samples are the latest few if they have the server's time. Otherwise the highest is kept.
	samples []time.Duration
	// stamp and arrived are those of the latest renewal.
	stamp, arrived time.Time
	// posted is the stamp of the Node's latest status, and guess the highest sample from those. They serve until
	// the first renewal, which a new node's pods often precede.
	posted  time.Time
	guess   time.Duration
	guessed bool
}

func (c *kubeletClock) measured() bool { return len(c.samples) > 0 }

func (c *kubeletClock) learnFromStatus(status *lifecycle.Posted, seen time.Time, delay watchDelay) {
	isNew := status.IsFirst || status.IsChange && !c.posted.IsZero() && status.At.After(c.posted)
	c.posted = lifecycle.Latest(c.posted, status.At)
	sample := status.At.Sub(seen) + period.Truncation
	if !isNew || c.guessed && sample < c.guess {
		return
	}
	c.guess, c.guessed = sample, true
	if !c.measured() {
		c.settle(delay.discount(sample))
	}
}

func (c *kubeletClock) learn(r *lifecycle.Renewal, seen time.Time, delay watchDelay) {
	if seen.Before(c.arrived) || r.At.Equal(c.stamp) {
		return
	}
	// A late watch leaves the stamps evenly spaced. A clock that was set, or a reboot, does not.
	uneven := !r.At.After(c.stamp) || r.At.Sub(c.stamp) > r.Patience()
	c.stamp, c.arrived = r.At, seen
	sample, valid := sampleOf(r, seen)
	if !valid {
		return
	}
	if c.measured() && uneven && slices.Max(c.samples)-sample > slowestRequest {
		c.samples, c.guessed = nil, false
	}
	c.samples = append(c.samples, sample)
	highest := slices.Max(c.samples)
	if r.Written.IsZero() {
		if c.guessed {
			highest = max(highest, c.guess-period.Truncation)
		}
		c.samples = append(c.samples[:0], highest)
		highest = delay.discount(highest)
	} else {
		c.samples = slices.Delete(c.samples, 0, max(len(c.samples)-3, 0))
	}
	c.settle(highest)
}

func (c *kubeletClock) settle(estimate time.Duration) {
	if (estimate - c.offset).Abs() > mostResidue {
		c.offset = estimate.Round(time.Second)
	}
}

// sampleOf is not valid for a renewal that a list shows, which can be of any age, unless it lies in the future.
func sampleOf(r *lifecycle.Renewal, seen time.Time) (offset time.Duration, valid bool) {
	offset = r.At.Sub(seen)
	if r.Written.IsZero() {
		return offset, r.Fresh || r.At.After(seen)
	}
	if !r.Fresh || seen.Unix() != r.Written.Unix() { // an arrival in the same second is the finer time
		offset = r.At.Sub(r.Written) - period.Truncation
	}
	return offset, true
}

// watchDelay is the least time that a change was seen to take from the API server's clock to ours.
// It is negative if our clock is behind.
type watchDelay struct {
	least time.Duration
	known bool
}

func (d *watchDelay) learn(written, seen time.Time) {
	if delay := seen.Sub(written); !d.known || delay < d.least {
		d.least, d.known = delay, true
	}
}

// discount takes out of a kubelet's offset what the API server's own stamps show too.
func (d watchDelay) discount(offset time.Duration) time.Duration {
	if rest := offset + d.least - period.Truncation; d.least.Abs() >= lifecycle.Tolerance && rest.Abs() < offset.Abs() {
		return rest
	}
	return offset
}

// serverTime is the API server's time at an arrival, if its clock is ahead of ours.
func (d watchDelay) serverTime(seen time.Time) time.Time { return seen.Add(-min(d.least, 0)) }
