package podstore

import (
	"time"
	"unique"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// storedFate is a [lifecycle.Fate] in a fraction of the memory. Apart from their times, most fates are alike.
type storedFate struct {
	shape unique.Handle[lifecycle.Fate]
	times [6]int64 // in Unix microseconds
	line  int
}

func timesOf(f *lifecycle.Fate) [6]*time.Time {
	return [...]*time.Time{&f.Evicted, &f.Deleted.At, &f.Killed.At, &f.Unready, &f.Finished, &f.Gone}
}

func packFate(f lifecycle.Fate, former storedFate) storedFate {
	if f == (lifecycle.Fate{}) {
		return storedFate{}
	}
	s := storedFate{line: f.Source.Line}
	for i, at := range timesOf(&f) {
		s.times[i], *at = at.UnixMicro(), time.Time{}
	}
	f.Source.Line = 0
	s.shape = remake(former.shape, f)
	return s
}

func (s *storedFate) isZero() bool    { return s.shape == unique.Handle[lifecycle.Fate]{} }
func (s *storedFate) isRemoved() bool { return !s.isZero() && s.shape.Value().Removed }

func (s *storedFate) unpack() (f lifecycle.Fate) {
	if s.isZero() {
		return f
	}
	f = s.shape.Value()
	for i, at := range timesOf(&f) {
		*at = time.UnixMicro(s.times[i]).UTC()
	}
	f.Source.Line = s.line
	return f
}
