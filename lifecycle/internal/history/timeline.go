package history

import (
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// Timeline returns the moments, and for each level the start of each run, dated as well as the
// evidence allows. The last sample of an Off run stays too: it proves how long nothing held.
// It asks for an empty list with enough room.
func (h *History) Timeline(listFor func(room int) lifecycle.Facts) lifecycle.Facts {
	facts := listFor(len(h.moments) + len(h.samples))
	var changes []change
	keep := func(f lifecycle.Fact, from arrival) {
		facts = append(facts, f)
		if from.seen != 0 {
			changes = append(changes, change{&facts[len(facts)-1], from})
		}
	}
	for _, moment := range h.moments {
		keep(moment.fact(), moment.arrival)
	}
	var floor time.Time
	for i, sample := range h.samples {
		f := sample.fact()
		if i == 0 || lifecycle.LevelOf(h.samples[i-1].kind()) != f.Level() {
			floor = time.Time{}
		} else if !f.Off && h.samples[i-1].inRunWith(sample) {
			continue
		}
		stamp := f.Since.Add(-sample.offset)
		// A kubelet that comes back can report the stamp that it had before.
		isOld := sample.seen != 0 && f.Level() == lifecycle.Ready && stamp.Before(floor.Add(-lifecycle.Tolerance))
		if !f.Since.IsZero() && !isOld {
			f.At = lifecycle.Refine(stamp, f.At)
		}
		// Clocks differ, but the order in which one object's states were seen is certain.
		if !f.At.After(floor) {
			f.At = floor.Add(time.Millisecond)
		}
		floor = f.At
		keep(f, sample.arrival)
	}
	keepWatchOrder(changes)
	return facts
}

// change is a fact of a watched Node, with the state that first showed it.
type change struct {
	*lifecycle.Fact
	arrival
}

// keepWatchOrder dates the changes of one Node so that they follow one another as its states did.
func keepWatchOrder(changes []change) {
	slices.SortStableFunc(changes, func(a, b change) int { return a.compare(b.arrival) })
	boundByLaterStamps(changes)
	var floor, latest, wentDown time.Time
	for i, c := range changes {
		if i > 0 && c.arrival != changes[i-1].arrival {
			floor = latest
		}
		// In a tie, going down would be sorted after what followed it.
		if c.At.Before(floor) || c.At.Equal(floor) && c.At.Equal(wentDown) {
			c.At = floor.Add(time.Millisecond)
		}
		latest = lifecycle.Latest(latest, c.At)
		if c.IsDown() {
			wentDown = c.At
		}
	}
}

// boundByLaterStamps moves back what only a late arrival dates: it happened before the next change did.
func boundByLaterStamps(changes []change) {
	var ceiling, earliest time.Time
	for i, c := range slices.Backward(changes) {
		if i+1 < len(changes) && c.arrival != changes[i+1].arrival {
			ceiling = earliest
		}
		isUnstamped := c.Level() != "" && c.Since.IsZero()
		switch {
		case c.Level() == lifecycle.Ready, c.Kind == lifecycle.NodeDeleted:
			earliest = lifecycle.Earliest(earliest, c.At.Truncate(time.Second).Add(time.Second))
		case isUnstamped && !ceiling.IsZero() && c.At.After(ceiling) && c.At.Sub(ceiling) <= period.LongestLag:
			c.At = ceiling.Add(-period.Truncation)
		}
	}
}
