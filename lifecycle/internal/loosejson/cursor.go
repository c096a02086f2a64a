// Package loosejson reads JSON as people paste it: with repeated keys, values masked by hand,
// Markdown marks between members and numbers in quotes. It checks only that strings and brackets
// close, which also lets it pass over what is not wanted several times as fast as a validating parser.
package loosejson

import (
	"bytes"
	"encoding/json"
	"iter"
)

const (
	// MaxDepth is how deep a value may nest.
	MaxDepth = 200
	// MaxValues is how many elements and map entries one decoded value may have. Three bytes of text can take 300 of memory.
	MaxValues = 100_000
)

// Error says why a value could not be read.
type Error string

func (e Error) Error() string { return string(e) }

// The errors.
const (
	ErrCutOff  Error = "JSON that is cut off"
	ErrBroken  Error = "JSON that is cut off or broken"
	ErrTooDeep Error = "JSON nested more than 200 deep"
	ErrTooMany Error = "an entry of more than 100,000 values"
	ErrTime    Error = "an object with a time in a form that is not read: write it as 2025-01-31T09:00:00Z"
)

// Cursor is a position in a JSON text. After an error it yields nothing more.
type Cursor struct {
	text []byte
	pos  int
	err  error
	// recent and values are set while decoding.
	recent *recentStrings
	values int
}

// At returns a cursor at the start of the text.
func At(text []byte) Cursor { return Cursor{text: text} }

// Err is [ErrCutOff] if more text could have completed the value.
func (c *Cursor) Err() error { return c.err }

// Offset is how much has been read.
func (c *Cursor) Offset() int { return c.pos }

func (c *Cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.pos = len(c.text)
}

// Peek returns the first byte of the next value, or 0 at the end.
func (c *Cursor) Peek() byte {
	for ; c.pos < len(c.text); c.pos++ {
		if b := c.text[c.pos]; b > ' ' {
			return b
		}
	}
	return 0
}

// Raw reads the next value as it is written.
func (c *Cursor) Raw() []byte {
	first := c.Peek()
	start := c.pos
	switch first {
	case 0:
		c.fail(ErrCutOff)
	case '"':
		c.skipString()
	case '{', '[':
		c.skipNested()
	default:
		for c.pos++; c.pos < len(c.text) && !endsBareValue[c.text[c.pos]]; {
			c.pos++
		}
		return bytes.TrimSpace(c.text[start:c.pos])
	}
	if c.err != nil {
		return nil
	}
	return c.text[start:c.pos]
}

var (
	endsBareValue = [256]bool{',': true, '}': true, ']': true, '\n': true}
	isStructure   = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}
)

func (c *Cursor) skipString() {
	end, err := stringEnd(c.text, c.pos+1)
	c.pos = end
	if err != nil {
		c.fail(err)
	}
}

// enter steps into an object or an array, and over any other value.
func (c *Cursor) enter(bracket byte) bool {
	if c.Peek() != bracket {
		c.Raw()
		return false
	}
	c.pos++
	return true
}

// nextKey moves to the next member's value, or past the end of the object.
func (c *Cursor) nextKey() ([]byte, bool) {
	text, i := c.text, c.pos
	for i < len(text) && !isStructure[text[i]] {
		i++
	}
	c.pos = i
	switch {
	case i == len(text):
	case text[i] == '"':
		c.skipString()
		end := c.pos - 1
		if c.Peek() == ':' {
			c.pos++
			c.Peek()
			return text[i+1 : end], true
		}
	case text[i] == '}':
		c.pos++
		return nil, false
	}
	if c.pos == len(text) {
		c.fail(ErrCutOff)
	}
	c.fail(ErrBroken)
	return nil, false
}

// Key reads the key that the cursor is at, and moves to its value.
func (c *Cursor) Key() []byte {
	key, _ := c.nextKey()
	return key
}

// nextElement moves to the next element, or past the end of the array.
func (c *Cursor) nextElement() bool {
	for c.Peek() == ',' {
		c.pos++
	}
	switch c.Peek() {
	case ']':
		c.pos++
	case '}':
		c.fail(ErrBroken)
	case 0:
		c.fail(ErrCutOff)
	default:
		return true
	}
	return false
}

// Members yields an object's keys, with the cursor at each value. A value that is not read is skipped.
func (c *Cursor) Members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := c.enter('{'); more; {
			var key []byte
			key, more = c.nextKey()
			start := c.pos
			if !more || !yield(key) {
				return
			}
			if c.pos == start {
				c.Raw()
			}
		}
	}
}

// Elements yields the elements of an array.
func Elements(array []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		c := At(array)
		for more := c.enter('['); more && c.nextElement(); {
			element := c.Raw()
			more = element != nil && yield(element)
		}
	}
}

// Member returns the first value of that key in an object, or nil.
func Member(object []byte, key string) []byte {
	c := At(object)
	return c.Find(key)
}

// Find returns the first value of that key in the next object, without moving the cursor.
func (c *Cursor) Find(key string) []byte {
	ahead := *c
	for k := range ahead.Members() {
		if string(k) == key {
			return ahead.Raw()
		}
	}
	return nil
}

// Text returns a string's content, or a number or a masked value as written. It is nil for null,
// an object and an array, and may share the memory of raw.
func Text(raw []byte) []byte {
	switch {
	case len(raw) == 0 || raw[0] == '{' || raw[0] == '[' || string(raw) == "null":
		return nil
	case raw[0] != '"' || len(raw) < 2:
		return raw
	}
	content := raw[1 : len(raw)-1]
	if bytes.IndexByte(content, '\\') < 0 {
		return content
	}
	var unescaped string
	if json.Unmarshal(raw, &unescaped) != nil {
		return bytes.ReplaceAll(content, []byte(`\"`), []byte(`"`))
	}
	return []byte(unescaped)
}
