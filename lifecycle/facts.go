package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

// Facts is a timeline, oldest first.
type Facts []Fact

// usualOrder breaks ties between facts of the same instant.
var usualOrder = []FactKind{
	ClaimCreated, Created, Replacing, Replaces, Registered, Initialized, Consolidatable, Drifted, Flagged, LeftDrained,
	Warned, InstanceDown, Interrupted, Cordoned, Tainted, Chosen, RebootRequested, ClaimDeleted, NodeDeleted, Deadline,
	Draining, EvictionHeld, PodEvicted, DrainFinished, VolumesAwaited, VolumesDetached, TerminateCalled, RebootCalled,
	Shutdown, Booted, NotReady, Ready, Unknown, RebootSucceeded, Abandoned,
	NodeUnnamed, NodePresent, NodeGone, ClaimGone, LeaseGone, LeaseOwnerless, Unobserved,
}

// Sort puts the oldest first.
func (facts Facts) Sort() {
	slices.SortStableFunc(facts, func(a, b Fact) int {
		if byTime := a.At.Compare(b.At); byTime != 0 {
			return byTime
		}
		return cmp.Or(
			cmp.Compare(slices.Index(usualOrder, a.Kind), slices.Index(usualOrder, b.Kind)),
			cmp.Compare(b.Source.Kind, a.Source.Kind), // state first
			cmp.Compare(a.Cause, b.Cause), cmp.Compare(a.Actor, b.Actor), cmp.Compare(a.Detail, b.Detail))
	})
}

// First returns the earliest fact of one of the kinds that is not [Fact.Off], or the zero Fact.
// An exact time wins over an inferred one, which is only a bound.
func (facts Facts) First(kinds ...FactKind) Fact {
	first := &Fact{}
	for i := range facts {
		f := &facts[i]
		if f.Off || !slices.Contains(kinds, f.Kind) {
			continue
		}
		if Precedes(f.At, first.At) || first.Inferred && !f.Inferred && f.At.Sub(first.At) <= Tolerance {
			first = f
		}
	}
	return *first
}

// Has reports whether there is a fact of one of the kinds.
func (facts Facts) Has(kinds ...FactKind) bool {
	for i := range facts {
		if f := &facts[i]; !f.Off && slices.Contains(kinds, f.Kind) && !f.At.IsZero() {
			return true
		}
	}
	return false
}

// All returns the facts of that kind that are not [Fact.Off].
func (facts Facts) All(kind FactKind) Facts {
	var found Facts
	for i := range facts {
		if f := &facts[i]; f.Kind == kind && !f.Off {
			found = append(found, *f)
		}
	}
	return found
}

// LevelAt returns the fact that began the level's run at that time, if the level holds then.
func (facts Facts) LevelAt(at time.Time, kinds ...FactKind) Fact {
	last := &Fact{}
	for i := range facts {
		if f := &facts[i]; !f.At.After(at) && slices.Contains(kinds, f.Kind) {
			last = f
		}
	}
	if last.Off {
		return Fact{}
	}
	return *last
}

// LastUntil returns the latest [Fact.Until] of that kind.
func (facts Facts) LastUntil(kind FactKind) time.Time {
	var last time.Time
	for i := range facts {
		if f := &facts[i]; f.Kind == kind && !f.Off {
			last = Latest(last, f.Until)
		}
	}
	return last
}
