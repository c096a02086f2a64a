package frame

import (
	"bytes"
	"slices"

	"github.com/nodeobit/nodeobit/internal/parallel"
)

// pieceSize is how much text one core takes at a time.
const pieceSize = 32 << 10

// Ahead parses a format's lines on all cores, before the scanner comes to them. What they mean is still read in order.
type Ahead[T any] struct {
	// Prefix is how the lines begin.
	Prefix string
	// Parse must depend on nothing but the line. It can use again what an earlier line has left in the result.
	Parse func(line []byte, into *T)

	text []byte
	// pieces are used again for each text. The next line is at that place in them.
	pieces       []*piece[T]
	piece, place int
	isUsed       bool
	alone        T
}

type piece[T any] struct {
	text    []byte
	lines   [][]byte
	results []T
}

// Look is for [Format.Ahead]. It does nothing unless the text before had such a line.
func (a *Ahead[T]) Look(text []byte) {
	wasUsed := a.isUsed
	a.text, a.pieces, a.piece, a.place, a.isUsed = text, a.pieces[:0], 0, 0, false
	for rest := text[:bytes.LastIndexByte(text, '\n')+1]; wasUsed && len(rest) > 0; {
		end := min(pieceSize, len(rest)-1)
		end += bytes.IndexByte(rest[end:], '\n') + 1
		next := len(a.pieces)
		if a.pieces = slices.Grow(a.pieces, 1)[:next+1]; a.pieces[next] == nil {
			a.pieces[next] = &piece[T]{}
		}
		a.pieces[next].text, rest = rest[:end], rest[end:]
	}
	parallel.Each(len(a.pieces), func(i int) { a.parse(a.pieces[i]) })
}

func (a *Ahead[T]) parse(p *piece[T]) {
	p.lines, p.results = p.lines[:0], p.results[:0]
	for rest := p.text; len(rest) > 0; {
		end := bytes.IndexByte(rest, '\n') + 1
		if line := bytes.TrimSpace(rest[:end]); a.takes(line) {
			p.lines, p.results = append(p.lines, line), slices.Grow(p.results, 1)[:len(p.lines)+1]
			a.Parse(line, &p.results[len(p.lines)-1])
		}
		rest = rest[end:]
	}
}

func (a *Ahead[T]) takes(line []byte) bool {
	return len(line) >= len(a.Prefix) && string(line[:len(a.Prefix)]) == a.Prefix
}

// Of lends what Parse makes of the line. It is nil for one without the prefix.
func (a *Ahead[T]) Of(line []byte) *T {
	if !a.takes(line) {
		return nil
	}
	if isPartOf(a.text, line) {
		a.isUsed = true
		if parsed := a.find(line); parsed != nil {
			return parsed
		}
	}
	a.Parse(line, &a.alone)
	return &a.alone
}

// isPartOf is false for a wrapper's content, which is a copy. Slices of one buffer end at the same byte.
func isPartOf(text, line []byte) bool {
	return cap(text) > 0 && &text[:cap(text)][cap(text)-1] == &line[:cap(line)][cap(line)-1]
}

// find passes over the lines that were read in another way. The later a line begins, the less of the buffer follows it.
func (a *Ahead[T]) find(line []byte) *T {
	for ; a.piece < len(a.pieces); a.piece, a.place = a.piece+1, 0 {
		for p := a.pieces[a.piece]; a.place < len(p.lines); a.place++ {
			switch known := p.lines[a.place]; {
			case cap(known) == cap(line) && len(known) == len(line):
				return &p.results[a.place]
			case cap(known) <= cap(line):
				return nil
			}
		}
	}
	return nil
}
