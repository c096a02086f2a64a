package history

import (
	"cmp"
	"slices"
	"sort"
	"time"
	"unique"

	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// storedFact is a [lifecycle.Fact] in a quarter of the memory: but for their times, most are the same on every machine.
type storedFact struct {
	shape            unique.Handle[lifecycle.Fact]
	at, since, until int64 // in Unix microseconds
	// arrival is that of the first watched state that showed it. It is zero for other evidence.
	arrival
	line int32
	// offset is by how much since is wrong.
	offset time.Duration
}

// arrival orders the states of one watched object.
type arrival struct {
	seen    period.Millis
	version uint32 // the end of its resourceVersion, for the states of one millisecond
}

func (a arrival) compare(other arrival) int {
	return cmp.Or(cmp.Compare(a.seen, other.seen), int(int32(a.version-other.version)))
}

func store(f lifecycle.Fact) storedFact {
	s := storedFact{at: f.At.UnixMicro(), since: f.Since.UnixMicro(), until: f.Until.UnixMicro(), line: int32(f.Source.Line)}
	f.At, f.Since, f.Until, f.Source.Line = time.Time{}, time.Time{}, time.Time{}, 0
	s.shape = unique.Make(f)
	return s
}

func (s storedFact) kind() lifecycle.FactKind { return s.shape.Value().Kind }

func (s storedFact) fact() lifecycle.Fact {
	f := s.shape.Value()
	f.At, f.Since, f.Until = time.UnixMicro(s.at).UTC(), time.UnixMicro(s.since).UTC(), time.UnixMicro(s.until).UTC()
	f.Source.Line = int(s.line)
	return f
}

type factStore []storedFact

// of returns the facts of those kinds or, given none, all.
func (facts factStore) of(kinds ...lifecycle.FactKind) lifecycle.Facts {
	var found lifecycle.Facts
	for _, s := range facts {
		if len(kinds) == 0 || slices.Contains(kinds, s.kind()) {
			found = append(found, s.fact())
		}
	}
	return found
}

// from returns the index of the first fact at or after that time, of facts that are in order.
func (facts factStore) from(at time.Time) int {
	micros := at.UnixMicro()
	return sort.Search(len(facts), func(i int) bool { return facts[i].at >= micros })
}

func (facts *factStore) drop(unwanted func(lifecycle.Fact) bool) {
	*facts = slices.DeleteFunc(*facts, func(s storedFact) bool { return unwanted(s.fact()) })
}
