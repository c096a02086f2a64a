// Package podkey splits a pod's name and UID into a part that its siblings share, and a part that has no pointer. A store of
// 150,000 pods then holds no string for each, and the garbage collector has little to visit.
package podkey

import (
	"bytes"
	"encoding/hex"
)

// Stem is the start of the name, which a controller gives all its pods. It also has a UID that is no UUID.
type Stem struct {
	name, uid  string
	tailLength int8
	isUUID     bool
}

// Tail is the end of the name, and the UUID.
type Tail struct {
	name [8]byte
	uuid [16]byte
}

const uuidLength = 36

// uuidGroups are the ends of a UUID's groups, in bytes.
var uuidGroups = [...]int{4, 6, 8, 10, 16}

// Split takes any two strings.
func Split(name, uid string) (stem Stem, tail Tail) {
	stem.name = name[:max(len(name)-len(tail.name), 0)]
	stem.tailLength = int8(copy(tail.name[:], name[len(stem.name):]))
	if tail.uuid, stem.isUUID = parseUUID(uid); !stem.isUUID {
		stem.uid = uid
	}
	return stem, tail
}

// parseUUID takes only the spelling that the API server writes, so that it can be written again.
func parseUUID(text string) (uuid [16]byte, ok bool) {
	if len(text) != uuidLength {
		return uuid, false
	}
	var buffer [uuidLength]byte
	copy(buffer[:], text)
	from := 0
	for dashes, until := range uuidGroups {
		_, _ = hex.Decode(uuid[from:until], buffer[2*from+dashes:2*until+dashes]) // a fault shows below
		from = until
	}
	if string(appendUUID(buffer[:0], uuid)) != text {
		return [16]byte{}, false
	}
	return uuid, true
}

func appendUUID(text []byte, uuid [16]byte) []byte {
	from := 0
	for _, until := range uuidGroups {
		if from > 0 {
			text = append(text, '-')
		}
		text, from = hex.AppendEncode(text, uuid[from:until]), until
	}
	return text
}

// Join is the inverse of [Split].
func (s Stem) Join(tail Tail) (name, uid string) {
	text := append(append(make([]byte, 0, 128), s.name...), tail.name[:s.tailLength]...)
	if !s.isUUID {
		return string(text), s.uid
	}
	both := string(appendUUID(text, tail.uuid))
	return both[:len(text)], both[len(text):]
}

// CutUID takes out a UID that is no UUID, which no sibling would share. [Stem.WithUID] puts it back.
func (s Stem) CutUID() (shared Stem, uid string) { return s.WithUID(""), s.uid }

// WithUID returns the stem with a UID that [Stem.CutUID] took out.
func (s Stem) WithUID(uid string) Stem {
	s.uid = uid
	return s
}

// Name is the name alone.
func (s Stem) Name(tail Tail) string { return s.name + string(tail.name[:s.tailLength]) }

// SameName reports whether two pods whose tails [Tail.CompareNames] finds equal have the same name.
func (s Stem) SameName(other Stem) bool {
	return s.name == other.name && s.tailLength == other.tailLength
}

// CompareNames orders the ends of the names.
func (t Tail) CompareNames(other Tail) int { return bytes.Compare(t.name[:], other.name[:]) }
