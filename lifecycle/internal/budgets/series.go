package budgets

import (
	"slices"
	"sort"

	"github.com/nodeobit/nodeobit/lifecycle/internal/period"
)

// series is a value over time, oldest first. Of each run it keeps the first and the last sample, so that
// one that arrives late finds its place.
type series[T comparable] []reading[T]

type reading[T comparable] struct {
	at    period.Millis
	value T
}

// index returns the sample that holds at that time, or -1.
func (s series[T]) index(at period.Millis) int {
	return sort.Search(len(s), func(i int) bool { return s[i].at > at }) - 1
}

func (s series[T]) with(at period.Millis, value T) series[T] {
	i := s.index(at) + 1
	same := func(j int) bool { return j >= 0 && j < len(s) && s[j].value == value }
	switch {
	case same(i-1) && (same(i) || s[i-1].at == at):
	case same(i-1) && same(i-2):
		s[i-1].at = at
	case same(i) && same(i+1):
		s[i].at = at
	default:
		return slices.Insert(s, i, reading[T]{at, value})
	}
	return s
}

// since drops the samples that say nothing about that time or later.
func (s series[T]) since(at period.Millis) series[T] { return slices.Delete(s, 0, max(s.index(at), 0)) }

// interval includes both of its ends.
type interval struct{ from, to period.Millis }

// last returns the last part of the interval in which the value passes the test.
func (s series[T]) last(within interval, passes func(T) bool) (found interval, ok bool) {
	to := within.to
	for i := s.index(to); i >= 0 && to >= within.from; i-- {
		switch {
		case passes(s[i].value):
			found, ok = interval{max(s[i].at, within.from), max(found.to, to)}, true
		case ok:
			return found, true
		}
		to = s[i].at - 1
	}
	return found, ok
}
