package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// maxRepeats bounds how often one live Event is kept for one object. A drain that is stuck repeats its Events for days.
const maxRepeats = 64

// Add reports whether the fact was news.
func (h *History) Add(f lifecycle.Fact) bool { return h.add(store(f)) }

// AddWatched adds a fact whose [lifecycle.Fact.Since] is wrong by the offset. If it is of a Node's state, that state's
// arrival orders it.
func (h *History) AddWatched(f lifecycle.Fact, offset time.Duration, o *lifecycle.Observation) bool {
	s := store(f)
	s.offset = offset
	if o.StateOf == lifecycle.ObjectNode {
		s.arrival = arrival{period.ToMillis(o.Seen), uint32(o.Version)}
	}
	return h.add(s)
}

// Restore adds a stored fact. An end that was seen replaces one that a list only bounded.
func (h *History) Restore(f lifecycle.Fact) {
	if f.Kind == lifecycle.NodeGone || f.Kind == lifecycle.ClaimGone {
		known := h.First(f.Kind)
		if known.Source.Kind == lifecycle.FromState && (!known.Inferred || !f.At.Before(known.At)) {
			return
		}
		h.moments.drop(func(known lifecycle.Fact) bool { return known.Kind == f.Kind && known.Inferred })
	}
	s := store(f)
	if !f.Since.IsZero() { // its writer has dated it already
		s.offset = f.Since.Sub(f.At)
	}
	h.add(s)
}

func (h *History) add(s storedFact) bool {
	f := s.fact()
	if f.Level() != "" {
		return h.addSample(s, f.Level())
	}
	return h.addMoment(s, f)
}

func (h *History) addMoment(moment storedFact, f lifecycle.Fact) bool {
	second := f.At.Truncate(time.Second)
	for i, end := h.moments.from(second), h.moments.from(second.Add(time.Second)); i < end; i++ {
		before := h.moments[i]
		if known := before.fact(); known.SaysSame(&f) && known.Stamp == f.Stamp {
			h.moments[i] = mergeMoments(before, moment)
			return h.moments[i] != before
		}
	}
	if f.Source == (lifecycle.Source{Kind: lifecycle.FromEvent, Watched: true}) {
		h.thinOut(moment)
	}
	h.moments = slices.Insert(h.moments, h.moments.from(second.Add(time.Second)), moment)
	return true
}

// mergeMoments joins two reports of one moment.
func mergeMoments(a, b storedFact) storedFact {
	known, other := a.fact(), b.fact()
	until, inferred := lifecycle.Latest(known.Until, other.Until), known.Inferred && other.Inferred
	if lifecycle.Precedes(other.At, known.At) {
		known = other
	}
	known.Until, known.Inferred = until, inferred
	merged := store(known)
	merged.arrival = a.arrival
	if a.seen != 0 && b.seen != 0 && b.compare(a.arrival) < 0 {
		merged.arrival = b.arrival
	}
	return merged
}

// thinOut makes room for one more repeat of a live Event. The first half and the latest half stay.
func (h *History) thinOut(event storedFact) {
	var repeats []int
	for i, known := range h.moments {
		if known.shape == event.shape {
			repeats = append(repeats, i)
		}
	}
	if len(repeats) >= maxRepeats {
		h.moments = slices.Delete(h.moments, repeats[maxRepeats/2], repeats[maxRepeats/2]+1)
	}
}

func (h *History) addSample(sample storedFact, level lifecycle.FactKind) bool {
	i, _ := slices.BinarySearchFunc(h.samples, sample, func(known, sample storedFact) int {
		// Never 0: of two samples of one instant, the later arrival is the later state.
		return cmp.Or(cmp.Compare(lifecycle.LevelOf(known.kind()), level), cmp.Compare(known.at, sample.at), known.compareInstant(sample), -1)
	})
	inRun := func(j int) bool { return j >= 0 && j < len(h.samples) && h.samples[j].inRunWith(sample) }
	switch {
	case inRun(i-1) && (inRun(i) || h.samples[i-1].at == sample.at):
		return false
	case inRun(i-1) && inRun(i-2):
		h.samples[i-1] = sample
		return false
	case inRun(i) && inRun(i+1):
		h.samples[i] = sample
		return true
	}
	news := !inRun(i - 1)
	h.samples = tight.Insert(h.samples, i, sample)
	return news
}

// compareInstant orders two samples of one instant, if both are of a watched Node.
func (s storedFact) compareInstant(other storedFact) int {
	if s.seen == 0 || other.seen == 0 {
		return 0
	}
	return s.compare(other.arrival)
}

func (s storedFact) inRunWith(other storedFact) bool {
	if s.since != other.since || s.shape == other.shape {
		return s.since == other.since
	}
	a, b := s.shape.Value(), other.shape.Value()
	return a.SaysSame(&b)
}
