package births

import (
	"slices"
	"sort"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// mostSamples bounds a birth whose messages change for days. The first half and the latest half stay.
const mostSamples = 32

// half is the evidence about a Node, or about a NodeClaim.
type half struct {
	source                 lifecycle.Source
	created, deleted, seen time.Time
	// lastSource has the state that was seen last.
	lastSource lifecycle.Source
	// midway is true if it may have joined before it was first seen.
	midway bool
	// holdups has each change of what it waits on, oldest first.
	holdups []sample

	launched, registered, initialized time.Time

	// firstSince is the stamp of the Node's first NotReady, and notReady when that was last seen.
	firstSince, notReady time.Time
	// ready is when the Node was first Ready, and joined when nothing else held it up.
	ready, joined, down time.Time
}

type sample struct {
	at time.Time
	lifecycle.Holdup
}

func newHalf(o *lifecycle.Observation, began time.Time) *half {
	j := o.Joining
	h := &half{source: o.Source, created: j.Created, midway: !j.Unfinished && !isNew(o, began)}
	if j.Unfinished {
		h.firstSince = j.Since
	}
	return h
}

func (h *half) observe(o *lifecycle.Observation) {
	j := o.Joining
	h.created, h.deleted = lifecycle.Earliest(h.created, j.Created), lifecycle.Earliest(h.deleted, j.Deleted)
	h.launched = lifecycle.Earliest(h.launched, j.Launched)
	h.registered = lifecycle.Earliest(h.registered, j.Registered)
	h.initialized = lifecycle.Earliest(h.initialized, j.Initialized)
	if o.StateOf == lifecycle.ObjectNode {
		h.observeReadiness(j, o.Seen)
	}
	if !o.Seen.Before(h.seen) {
		h.seen, h.lastSource = o.Seen, o.Source
	}
	h.addHoldup(sample{o.Seen, j.Holdup})
}

func (h *half) observeReadiness(j *lifecycle.Joining, seen time.Time) {
	switch {
	case j.Ready:
		at := h.dated(j.Since, seen)
		wasHeldUp := !h.ready.IsZero()
		h.ready = lifecycle.Earliest(h.ready, at)
		if wasHeldUp && seen.After(h.seen) {
			at = seen
		}
		if j.Holdup.On == "" {
			h.joined = lifecycle.Earliest(h.joined, at)
		}
	// Another stamp means that the status has changed, even if we missed it.
	case j.Lost, !j.Unfinished && !j.Since.Equal(h.firstSince), !h.ready.IsZero() && !seen.Before(h.seen):
		h.down = lifecycle.Earliest(h.down, seen)
	default:
		h.notReady = lifecycle.Latest(h.notReady, seen)
	}
}

// dated trusts a kubelet's stamp only between the states that were seen around it.
func (h *half) dated(stamp, seen time.Time) time.Time {
	after := lifecycle.Latest(h.created, h.notReady)
	if stamp.After(seen) || stamp.Before(after.Add(-lifecycle.Tolerance)) && !h.notReady.IsZero() {
		return seen
	}
	return lifecycle.Latest(lifecycle.Refine(stamp, seen), after)
}

func (h *half) addHoldup(s sample) {
	i := h.samplesUntil(s.at)
	if i > 0 && h.holdups[i-1].Holdup == s.Holdup {
		return
	}
	h.holdups = slices.Insert(h.holdups, i, s)
	if len(h.holdups) > mostSamples {
		h.holdups = slices.Delete(h.holdups, mostSamples/2, mostSamples/2+1)
	}
}

func (h *half) samplesUntil(at time.Time) int {
	return sort.Search(len(h.holdups), func(i int) bool { return h.holdups[i].at.After(at) })
}

// holdupAt is not known for a nil half, nor before the first sample.
func (h *half) holdupAt(at time.Time) (holdup lifecycle.Holdup, known bool) {
	if h == nil || h.samplesUntil(at) == 0 {
		return holdup, false
	}
	return h.holdups[h.samplesUntil(at)-1].Holdup, true
}
