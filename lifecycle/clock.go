package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

const (
	// notableOffset is the offset of a kubelet's clock above which an obituary mentions it.
	notableOffset = 5 * time.Second
	// slowestRequest is how long a kubelet gives one renewal. A larger change of its offset is no slow request.
	slowestRequest = 10 * time.Second
	// mostResidue is how wrong a clock may be after its correction.
	mostResidue = 600 * time.Millisecond
	// halfSecond is what a stamp loses on average by being cut to the second.
	halfSecond = time.Second / 2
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

// learnClock takes the states of each Lease and each Node in the order of their watch.
func (t *Tracker) learnClock(o *Observation) {
	if o.Renewal == nil && o.Posted == nil {
		return
	}
	c := t.clocks[o.About.Node]
	if c == nil {
		c = &kubeletClock{}
		t.clocks[o.About.Node] = c
	}
	if o.Renewal != nil {
		c.learn(o.Renewal, o.Seen, t.delay)
		return
	}
	if o.Posted.IsFirst && o.Seen.Sub(c.arrived) > missedRenewal && !o.Posted.At.Equal(c.posted) { // another machine has the name
		*c = kubeletClock{}
	}
	c.learnFromStatus(o.Posted, o.Seen, t.delay)
}

// Posted is when a kubelet last posted its Node's status, by its own clock.
type Posted struct {
	At time.Time
	// IsFirst is true for a Node that was seen as it was created, and IsChange for any later state but a list's.
	IsFirst, IsChange bool
}

func (c *kubeletClock) learnFromStatus(status *Posted, seen time.Time, delay watchDelay) {
	isNew := status.IsFirst || status.IsChange && !c.posted.IsZero() && status.At.After(c.posted)
	c.posted = Latest(c.posted, status.At)
	sample := status.At.Sub(seen) + halfSecond
	if !isNew || c.guessed && sample < c.guess {
		return
	}
	c.guess, c.guessed = sample, true
	if !c.measured() {
		c.settle(delay.discount(sample))
	}
}

func (c *kubeletClock) learn(r *Renewal, seen time.Time, delay watchDelay) {
	if seen.Before(c.arrived) || r.At.Equal(c.stamp) {
		return
	}
	// A late watch leaves the stamps evenly spaced. A clock that was set, or a reboot, does not.
	uneven := !r.At.After(c.stamp) || r.At.Sub(c.stamp) > r.patience()
	c.stamp, c.arrived = r.At, seen
	sample, valid := r.sample(seen)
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
			highest = max(highest, c.guess-halfSecond)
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

// sample is not valid for a renewal that a list shows, which can be of any age, unless it lies in the future.
func (r *Renewal) sample(seen time.Time) (offset time.Duration, valid bool) {
	offset = r.At.Sub(seen)
	if r.Written.IsZero() {
		return offset, r.Fresh || r.At.After(seen)
	}
	if !r.Fresh || seen.Unix() != r.Written.Unix() { // an arrival in the same second is the finer time
		offset = r.At.Sub(r.Written) - halfSecond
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
	if rest := offset + d.least - halfSecond; d.least.Abs() >= Tolerance && rest.Abs() < offset.Abs() {
		return rest
	}
	return offset
}

// serverTime is the API server's time at an arrival, if its clock is ahead of ours.
func (d watchDelay) serverTime(seen time.Time) time.Time { return seen.Add(-min(d.least, 0)) }

// corrector dates the stamps of one change.
type corrector struct {
	offset time.Duration
	// arrived is when the change was seen. No stamp in it can be later.
	arrived time.Time
}

func (t *Tracker) correctorFor(node string, seen time.Time) corrector {
	c := corrector{arrived: t.delay.serverTime(seen)}
	if clock := t.clocks[node]; clock != nil {
		c.offset = clock.offset
	}
	return c
}

// ofKubelet dates a stamp that the kubelet wrote.
func (c corrector) ofKubelet(stamp time.Time) time.Time {
	if c.offset != 0 && !stamp.IsZero() {
		stamp = Refine(stamp.Truncate(time.Second).Add(-c.offset), c.arrived)
	}
	return c.capped(stamp)
}

// capped dates a stamp from the future by its arrival.
func (c corrector) capped(stamp time.Time) time.Time {
	if c.isFuture(stamp) {
		return c.arrived
	}
	return stamp
}

func (c corrector) isFuture(stamp time.Time) bool { return stamp.After(c.arrived) }

// redate corrects a fact of a watched Node, or of a kubelet's Event about it. A level keeps the stamp that
// its object shows, which is the same for every observer, and returns by how much that is off.
func (c corrector) redate(f *Fact) (offset time.Duration) {
	date := c.capped
	if f.Source.Kind == FromEvent || f.Kind == Ready || f.Kind == NotReady || f.Kind == Shutdown {
		date = c.ofKubelet
	}
	if f.level() == "" {
		f.At = date(f.At)
		return 0
	}
	if f.Since.IsZero() {
		return 0
	}
	return f.Since.Sub(date(f.Since).Truncate(time.Second)).Truncate(time.Second)
}

// redatePod corrects the stamps of a watched pod. Known is what the watch showed of it before.
func (c corrector) redatePod(p, known *Pod) {
	p.Finished, p.Killed.At = c.ofKubelet(p.Finished), c.ofKubelet(p.Killed.At)
	if p.Seen.IsZero() { // from a kubelet's Event
		p.Gone = c.ofKubelet(p.Gone)
		return
	}
	// A pod that still ran when it was asked to stop did not finish before that.
	if early := known.Stopped().Sub(p.Finished); !p.Finished.IsZero() && early > 0 {
		p.Finished = cmp.Or(known.Finished, Earliest(c.arrived, known.Stopped().Add(early)))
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
	if !wasReady && p.Unready.Sub(p.Created) <= Tolerance { // a new pod starts unready
		p.Unready = time.Time{}
	}
}

// readiness dates a pod's turn to ready or to unready. Same and opposite are the latest turns that are known.
func (c corrector) readiness(stamp, same, opposite time.Time, known *Pod, seen time.Time) time.Time {
	if c.offset != 0 {
		stamp = Refine(stamp.Truncate(time.Second), c.arrived)
	}
	switch {
	case seen.Before(known.Seen): // a state that is replayed
		return c.capped(stamp)
	case same.After(opposite) && (!stamp.After(known.Seen) || c.isFuture(stamp)): // no turn at all
		return same
	case stamp.After(opposite):
		return c.capped(stamp)
	case stamp.Unix() == opposite.Unix() && seen.Sub(opposite) <= Tolerance:
		return opposite.Add(time.Millisecond)
	}
	// A kubelet that comes back reports its pods with the stamps that they had before.
	return c.arrived
}

// notable is the offset as an obituary gives it.
func notable(offset time.Duration) float64 {
	if offset.Abs() <= notableOffset {
		return 0
	}
	return offset.Seconds()
}
