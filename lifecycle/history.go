package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

// maxRepeats bounds how often one live Event is kept for one object. A drain that is stuck repeats its Events for days.
const maxRepeats = 64

// history is the evidence about one Node or NodeClaim.
type history struct {
	Subject
	traits  Traits
	moments factStore // by second
	samples factStore // by level, then by time; of each run only the first and the last
	actions []Action
	pins    []pin
	// seen is when the object's own state was last observed.
	seen    time.Time
	watched bool
	// clockOffset is that of the kubelet when the Node was last seen.
	clockOffset time.Duration
	// retired is the end of the last episode that was handed over for good.
	retired time.Time
}

// pin fixes the trace ID of the episode that was open at that time.
type pin struct {
	at      time.Time
	traceID string
}

// add reports whether the fact was news.
func (h *history) add(f Fact) bool { return h.addStored(store(f)) }

func (h *history) addStored(s storedFact) bool {
	f := s.fact()
	if f.level() != "" {
		return h.addSample(s, f.level())
	}
	return h.addMoment(s, f)
}

func (h *history) addMoment(moment storedFact, f Fact) bool {
	second := f.At.Truncate(time.Second)
	for i, end := h.moments.from(second), h.moments.from(second.Add(time.Second)); i < end; i++ {
		before := h.moments[i]
		if known := before.fact(); known.saysSame(&f) && known.Stamp == f.Stamp {
			h.moments[i] = mergeMoments(before, moment)
			return h.moments[i] != before
		}
	}
	if f.Source == (Source{Kind: FromEvent, Watched: true}) {
		h.thinOut(moment)
	}
	h.moments = slices.Insert(h.moments, h.moments.from(second.Add(time.Second)), moment)
	return true
}

// mergeMoments joins two accounts of one moment.
func mergeMoments(a, b storedFact) storedFact {
	known, other := a.fact(), b.fact()
	until, inferred := Latest(known.Until, other.Until), known.Inferred && other.Inferred
	if precedes(other.At, known.At) {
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
func (h *history) thinOut(event storedFact) {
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

func (h *history) addSample(sample storedFact, level FactKind) bool {
	i, _ := slices.BinarySearchFunc(h.samples, sample, func(known, sample storedFact) int {
		// Never 0: of two samples of one instant, the later arrival is the later state.
		return cmp.Or(cmp.Compare(levelOf(known.kind()), level), cmp.Compare(known.at, sample.at), known.compareInstant(sample), -1)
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
	h.samples = slices.Insert(h.samples, i, sample)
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
	return a.saysSame(&b)
}

// forgetBefore drops what an episode that opens after that time cannot need.
func (h *history) forgetBefore(at time.Time) {
	h.moments.drop(func(f Fact) bool {
		switch f.Kind {
		case Created, ClaimCreated, Registered, Initialized, Replaces, LeftDrained:
			return false
		}
		return Latest(f.At, f.Until).Before(at)
	})
	kept := h.samples[:0]
	for i, sample := range h.samples {
		later := h.samples[i+1:]
		next := slices.IndexFunc(later, func(other storedFact) bool { return !other.inRunWith(sample) })
		if next < 0 || levelOf(later[next].kind()) != levelOf(sample.kind()) || later[next].at > at.UnixMicro() {
			kept = append(kept, sample)
		}
	}
	h.samples = kept
	h.actions = slices.DeleteFunc(h.actions, func(a Action) bool { return a.At.Before(at.Add(-actionMemory)) })
	h.pins = slices.DeleteFunc(h.pins, func(p pin) bool { return p.at.Before(at) })
}

func (h *history) first(kinds ...FactKind) Fact { return h.moments.of(kinds...).First(kinds...) }

// span returns the times of the first and the last evidence.
func (h *history) span() (first, last time.Time) {
	for _, facts := range []factStore{h.moments, h.samples} {
		for _, f := range facts {
			at := time.UnixMicro(f.at).UTC()
			first, last = Earliest(first, at), Latest(last, at)
		}
	}
	return first, Latest(last, h.seen)
}
