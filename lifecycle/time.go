package lifecycle

import "time"

// Tolerance is how far apart two times must be to prove an order. They come from different
// clocks, most in whole seconds.
const Tolerance = 2 * time.Second

// Refine sharpens a whole-second stamp with the time it was seen at, if that lies in the same
// second. The result never contradicts the stamp.
func Refine(stamp, seen time.Time) time.Time {
	if isWhole(stamp) && seen.Unix() == stamp.Unix() {
		return seen.UTC()
	}
	return stamp.UTC()
}

// Earliest returns the first of the times that are set. Within one second a refined time wins over
// a whole one, which only says "during this second".
func Earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if Precedes(t, first) {
			first = t
		}
	}
	return first
}

// Latest returns the last of the times.
func Latest(times ...time.Time) time.Time {
	var last time.Time
	for _, t := range times {
		if t.After(last) {
			last = t
		}
	}
	return last
}

// Precedes is the order of [Earliest].
func Precedes(a, b time.Time) bool {
	switch {
	case a.IsZero() || b.IsZero():
		return !a.IsZero()
	case a.Unix() == b.Unix() && isWhole(a) != isWhole(b):
		return isWhole(b)
	}
	return a.Before(b)
}

// LastMomentOf returns the latest time that t can stand for. A whole second stands for any moment during it.
func LastMomentOf(t time.Time) time.Time {
	if isWhole(t) {
		return t.Add(time.Second - time.Nanosecond)
	}
	return t
}

func isWhole(t time.Time) bool { return t.Nanosecond() == 0 }

// Undated is the moment that ages count back from when nothing gives them a date. It lies before any cluster's
// time, so that it cannot be taken for one.
var Undated = time.Date(1971, time.January, 1, 0, 0, 0, 0, time.UTC)

// OldestAge keeps such times within 1970. An older Event counts as that old.
const OldestAge = 364 * 24 * time.Hour

// AgeOf returns how long before [Undated] the time lies, and whether it is such a relative time. A deadline can lie after it.
func AgeOf(t time.Time) (age time.Duration, isRelative bool) {
	age = Undated.Sub(t)
	return age, age <= OldestAge && age >= -OldestAge
}
