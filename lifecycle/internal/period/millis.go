package period

import "time"

// Millis is a time in a third of the memory. Zero stands for the zero time.
type Millis int64

// ToMillis cuts a time to the millisecond.
func ToMillis(t time.Time) Millis {
	if t.IsZero() {
		return 0
	}
	return Millis(t.UnixMilli())
}

// Time is the inverse of [ToMillis].
func (m Millis) Time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}
