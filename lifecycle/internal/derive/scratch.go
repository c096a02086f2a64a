package derive

import "github.com/nodeobit/nodeobit/lifecycle"

// Scratch lends the lists of facts that one derivation needs, and those of its disruptions. They would be most of its garbage.
type Scratch struct {
	facts lifecycle.Facts
	used  int
}

// Facts returns an empty list with room for that many.
func (s *Scratch) Facts(room int) lifecycle.Facts {
	const size = 256
	if room > size-s.used {
		return make(lifecycle.Facts, 0, room)
	}
	if s.facts == nil {
		s.facts = make(lifecycle.Facts, size)
	}
	s.used += room
	return s.facts[s.used-room : s.used-room : s.used]
}

// Reset takes back all that was lent.
func (s *Scratch) Reset() { s.used = 0 }
