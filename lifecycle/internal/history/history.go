// Package history keeps the facts about one Node or NodeClaim as a set, so that order and duplicates cannot matter.
package history

import (
	"slices"
	"time"
	"unique"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// History is the evidence about one Node or NodeClaim.
type History struct {
	Summary
	// Number is its place among all that were made.
	Number int32
	// Joined counts the Nodes that a NodeClaim was joined with, and FirstJoined names the first.
	Joined      int32
	FirstJoined string
	moments     factStore // by second
	samples     factStore // by level, then by time; of each run only the first and the last
}

// Summary is all of a [History] but its facts.
type Summary struct {
	lifecycle.Subject
	traits  unique.Handle[lifecycle.Traits]
	Actions []lifecycle.Action
	Pins    []Pin
	// Seen is when the object's own state was last observed.
	Seen    time.Time
	Watched bool
	// ClockOffset is that of the kubelet when the Node was last seen.
	ClockOffset time.Duration
	// Retired is the end of the last disruption that was handed over for good.
	Retired period.Millis
}

// Traits are all that were learnt.
func (s *Summary) Traits() lifecycle.Traits {
	if s.traits == (unique.Handle[lifecycle.Traits]{}) {
		return lifecycle.Traits{}
	}
	return s.traits.Value()
}

// LearnTraits joins them with those that are known.
func (s *Summary) LearnTraits(traits lifecycle.Traits) {
	known := s.Traits()
	if joined := known.JoinedWith(traits); joined != known {
		s.traits = unique.Make(joined)
	}
}

// Pin fixes the trace ID of the disruption that was open at that time.
type Pin struct {
	At      time.Time
	TraceID string
}

// Moments returns the moments of those kinds.
func (h *History) Moments(kinds ...lifecycle.FactKind) lifecycle.Facts { return h.moments.of(kinds...) }

// First returns the earliest of them, or the zero Fact.
func (h *History) First(kinds ...lifecycle.FactKind) lifecycle.Fact {
	return h.Moments(kinds...).First(kinds...)
}

// Has reports whether a fact that is not [lifecycle.Fact.Off] is of a kind that the function picks.
func (h *History) Has(picks func(lifecycle.FactKind) bool) bool {
	isPicked := func(f storedFact) bool { return picks(f.kind()) && !f.shape.Value().Off }
	return slices.ContainsFunc(h.moments, isPicked) || slices.ContainsFunc(h.samples, isPicked)
}

// Span is from the first evidence to the last.
func (h *History) Span() period.Period {
	var first, last time.Time
	for _, facts := range []factStore{h.moments, h.samples} {
		for _, f := range facts {
			at := time.UnixMicro(f.at).UTC()
			first, last = lifecycle.Earliest(first, at), lifecycle.Latest(last, at)
		}
	}
	return period.Of(first, lifecycle.Latest(last, h.Seen))
}

// DropBefore drops every moment and action before that time.
func (h *History) DropBefore(at time.Time) {
	h.moments.drop(func(f lifecycle.Fact) bool { return f.At.Before(at) })
	h.Actions = slices.DeleteFunc(h.Actions, func(a lifecycle.Action) bool { return a.At.Before(at) })
}

// ForgetBefore drops what a disruption that opens after that time cannot need.
func (h *History) ForgetBefore(at time.Time) {
	h.moments.drop(func(f lifecycle.Fact) bool {
		switch f.Kind {
		case lifecycle.Created, lifecycle.ClaimCreated, lifecycle.Registered, lifecycle.Initialized, lifecycle.Replaces, lifecycle.LeftDrained:
			return false
		}
		return lifecycle.Latest(f.At, f.Until).Before(at)
	})
	kept := h.samples[:0]
	for i, sample := range h.samples {
		later := h.samples[i+1:]
		next := slices.IndexFunc(later, func(other storedFact) bool { return !other.inRunWith(sample) })
		if next < 0 || lifecycle.LevelOf(later[next].kind()) != lifecycle.LevelOf(sample.kind()) || later[next].at > at.UnixMicro() {
			kept = append(kept, sample)
		}
	}
	h.samples = kept
	h.Actions = slices.DeleteFunc(h.Actions, func(a lifecycle.Action) bool { return a.At.Before(at.Add(-period.ActionLead)) })
	h.Pins = slices.DeleteFunc(h.Pins, func(p Pin) bool { return p.At.Before(at) })
}
