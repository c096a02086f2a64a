// Package period has spans of time, sets of them, and times that take little memory.
package period

import (
	"slices"
	"sort"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// Period is the time from one moment until another.
type Period struct{ From, Until time.Time }

// Of returns the period between two times.
func Of(from, until time.Time) Period { return Period{from, until} }

// Length is how long it lasts.
func (s Period) Length() time.Duration { return s.Until.Sub(s.From) }

// Overlaps reports whether the two share a moment.
func (s Period) Overlaps(other Period) bool {
	return !s.Until.Before(other.From) && !other.Until.Before(s.From)
}

// With returns the shortest period that holds both. The zero period holds nothing.
func (s Period) With(other Period) Period {
	if s.From.IsZero() || !other.From.IsZero() && other.From.Before(s.From) {
		s.From = other.From
	}
	s.Until = lifecycle.Latest(s.Until, other.Until)
	return s
}

// Set has periods that are in order, and apart from one another.
type Set []Period

// After returns the index of the first that has not ended before that time.
func (all Set) After(at time.Time) int {
	return sort.Search(len(all), func(i int) bool { return !all[i].Until.Before(at) })
}

// Add joins the period with those that are no further from it than near. The order of adding does not matter.
func (all *Set) Add(s Period, near time.Duration) {
	first := all.After(s.From.Add(-near))
	end := first
	for end < len(*all) && !(*all)[end].From.After(s.Until.Add(near)) {
		s = s.With((*all)[end])
		end++
	}
	*all = slices.Replace(*all, first, end, s)
}

// Around returns the period that holds that time, or the zero one.
func (all Set) Around(at time.Time) Period {
	if i := all.After(at); i < len(all) && !all[i].From.After(at) {
		return all[i]
	}
	return Period{}
}

// Breaks returns the times between two periods that overlap the window. The last break lasts until now.
func (all Set) Breaks(window Period, now time.Time) []Period {
	var found []Period
	for i := max(all.After(window.From)-1, 0); i < len(all) && !all[i].Until.After(window.Until); i++ {
		between := Period{all[i].Until, now}
		if i+1 < len(all) {
			between.Until = all[i+1].From
		}
		if between.Overlaps(window) {
			found = append(found, between)
		}
	}
	return found
}

// ForgetBefore keeps the last period that ended before that time, since a break begins with it.
func (all *Set) ForgetBefore(at time.Time) {
	*all = slices.Delete(*all, 0, max(all.After(at)-1, 0))
}
