// Package tight keeps slices and maps from holding on to room that they do not use, and equal values from being stored twice.
package tight

import (
	"maps"
	"slices"
)

// Insert is [slices.Insert] of one element, but a full slice grows by only an eighth, or by two. A large cluster has tens of
// thousands of small slices, and doubling would leave a third of them empty.
func Insert[S ~[]E, E any](s S, i int, e E) S {
	if len(s) == cap(s) {
		s = append(slices.Grow(S(nil), len(s)+max(len(s)/8, 2)), s...)
	}
	return slices.Insert(s, i, e)
}

// Slice returns a copy of a slice that is over half empty, and any other as it is.
func Slice[S ~[]E, E any](s S) S {
	if len(s) >= cap(s)/2 {
		return s
	}
	return slices.Clone(s)
}

// cheapToCopy is a number of entries.
const cheapToCopy = 256

// Map returns a copy of a small map, and a large one as it is. A map keeps the room of its largest size, such as in a rotation.
func Map[M ~map[K]V, K comparable, V any](m M) M {
	if len(m) > cheapToCopy {
		return m
	}
	return maps.Collect(maps.All(m))
}
