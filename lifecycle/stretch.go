package lifecycle

import (
	"slices"
	"sort"
	"time"
)

// stretch is the time from one moment until another.
type stretch struct{ from, until time.Time }

func (s stretch) length() time.Duration { return s.until.Sub(s.from) }

func (s stretch) overlaps(other stretch) bool {
	return !s.until.Before(other.from) && !other.until.Before(s.from)
}

// with returns the shortest stretch that holds both. The zero stretch holds nothing.
func (s stretch) with(other stretch) stretch {
	if s.from.IsZero() || !other.from.IsZero() && other.from.Before(s.from) {
		s.from = other.from
	}
	s.until = Latest(s.until, other.until)
	return s
}

// stretches are in order, and apart from one another.
type stretches []stretch

// after returns the index of the first that has not ended before that time.
func (all stretches) after(at time.Time) int {
	return sort.Search(len(all), func(i int) bool { return !all[i].until.Before(at) })
}

// add joins the stretch with those that are no further from it than near. The order of adding does not matter.
func (all *stretches) add(s stretch, near time.Duration) {
	first := all.after(s.from.Add(-near))
	end := first
	for end < len(*all) && !(*all)[end].from.After(s.until.Add(near)) {
		s = s.with((*all)[end])
		end++
	}
	*all = slices.Replace(*all, first, end, s)
}

// around returns the stretch that holds that time, or the zero one.
func (all stretches) around(at time.Time) stretch {
	if i := all.after(at); i < len(all) && !all[i].from.After(at) {
		return all[i]
	}
	return stretch{}
}

// breaks returns the times between two stretches that overlap the window. The last break lasts until now.
func (all stretches) breaks(window stretch, now time.Time) []stretch {
	var found []stretch
	for i := max(all.after(window.from)-1, 0); i < len(all) && !all[i].until.After(window.until); i++ {
		between := stretch{all[i].until, now}
		if i+1 < len(all) {
			between.until = all[i+1].from
		}
		if between.overlaps(window) {
			found = append(found, between)
		}
	}
	return found
}

// forgetBefore keeps the last stretch that ended before that time, since a break begins with it.
func (all *stretches) forgetBefore(at time.Time) {
	*all = slices.Delete(*all, 0, max(all.after(at)-1, 0))
}
