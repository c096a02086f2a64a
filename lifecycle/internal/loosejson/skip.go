package loosejson

import (
	"encoding/binary"
	"math/bits"
)

// Most of a large file is passed over, so that is done a word of eight bytes at a time.
const (
	wordSize = 8
	ones     = 0x0101010101010101
	highs    = 0x8080808080808080
)

// marks sets the high bit of each byte of the word that is b.
func marks(word uint64, b byte) uint64 {
	const lows = ^uint64(highs)
	differs := word ^ uint64(b)*ones
	return ^(differs&lows + lows | differs) & highs
}

// stringEnd finds the end of the string whose content starts at i.
func stringEnd(text []byte, i int) (int, error) {
	for i < len(text) {
		if i+wordSize <= len(text) {
			word := binary.LittleEndian.Uint64(text[i:])
			found := marks(word, '"') | marks(word, '\\') | marks(word, '\n')
			if found == 0 {
				i += wordSize
				continue
			}
			i += bits.TrailingZeros64(found) / 8
		}
		switch text[i] {
		case '"':
			return i + 1, nil
		case '\n':
			return i, ErrBroken
		case '\\':
			i++
		}
		i++
	}
	return len(text), ErrCutOff
}

// skipWords goes on until a word has an escape or a broken string, or could end the value or nest too deep.
func skipWords(text []byte, i, depth int) (next, nextDepth int, inString bool) {
	const braceBit = 0x20 * ones // turns [ and ] into { and }
	var begunInString uint64
	for ; i+wordSize <= len(text); i += wordSize {
		word := binary.LittleEndian.Uint64(text[i:])
		// The product counts the quotes up to each byte.
		quoted := ((marks(word, '"')>>7 + begunInString) * ones & ones) << 7
		opens := bits.OnesCount64(marks(word|braceBit, '{') &^ quoted)
		closes := bits.OnesCount64(marks(word|braceBit, '}') &^ quoted)
		if marks(word, '\\')|marks(word, '\n')&quoted != 0 || closes >= depth || depth+opens > MaxDepth {
			break
		}
		depth, begunInString = depth+opens-closes, quoted>>63
	}
	return i, depth, begunInString != 0
}

func (c *Cursor) skipNested() {
	text, i, depth := c.text, c.pos+1, 1
	var err error
	for depth > 0 && err == nil {
		var inString bool
		if i, depth, inString = skipWords(text, i, depth); inString {
			i, err = stringEnd(text, i)
		} else {
			i, depth, err = skipToken(text, i, depth)
		}
	}
	if c.pos = i; err != nil {
		c.fail(err)
	}
}

// skipToken moves past the next string or bracket.
func skipToken(text []byte, i, depth int) (next, nextDepth int, err error) {
	for i < len(text) && !isStructure[text[i]] {
		i++
	}
	switch {
	case i >= len(text):
		return i, depth, ErrCutOff
	case text[i] == '"':
		i, err = stringEnd(text, i+1)
		return i, depth, err
	case text[i] == '}' || text[i] == ']':
		return i + 1, depth - 1, nil
	case depth == MaxDepth:
		return i, depth, ErrTooDeep
	}
	return i + 1, depth + 1, nil
}
