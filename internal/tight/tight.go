// Package tight grows the small slices of which a large cluster has tens of thousands. Doubling would leave a third of them empty.
package tight

import "slices"

// Insert is [slices.Insert] of one element, but a full slice grows by only an eighth, or by two.
func Insert[S ~[]E, E any](s S, i int, e E) S {
	if len(s) == cap(s) {
		s = append(slices.Grow(S(nil), len(s)+max(len(s)/8, 2)), s...)
	}
	return slices.Insert(s, i, e)
}
