package frame

import (
	"bytes"
	"slices"

	"github.com/nodeobit/nodeobit/internal/parallel"
)

// pieceSize is how much text one core takes at a time.
const pieceSize = 32 << 10

// Ahead parses a format's lines on all cores, before the scanner comes to them. What they mean is still read in order.
// It takes the lines that begin with the prefix and end with a brace.
type Ahead[T any] struct {
	Prefix string
	// Parse must depend on nothing but the line. It can use again what an earlier line has left in the result.
	Parse func(line []byte, into *T)
	// Read is lent the result, and reports whether it has read the line. If not, it must have emitted nothing.
	Read func(result *T, line int) bool

	text    []byte
	parsing parallel.Work
	// pieces are used again for each text. The next line is at that place in them, and the first few are known to be parsed.
	pieces               []*piece[T]
	piece, place, parsed int
	isUsed               bool
	alone                T
}

// shortWay is an [Ahead] of any type.
type shortWay interface {
	look(text []byte)
	readLine(line []byte, number int) bool
	readParsed(w *window, sink Sink)
}

type piece[T any] struct {
	text  []byte
	lines []parsedLine[T]
}

type parsedLine[T any] struct {
	// left tells where it begins: the later that is, the less of the buffer is left. Its length counts its newline.
	left, length int
	result       T
}

// look does nothing unless the text before had such a line. The text must stay as it is until the next look, which can be at nil.
func (a *Ahead[T]) look(text []byte) {
	a.parsing.Stop()
	a.text, a.pieces, a.piece, a.place, a.parsed = text, a.pieces[:0], 0, 0, 0
	if text == nil || !a.isUsed {
		return
	}
	a.isUsed = false
	for rest := text[:bytes.LastIndexByte(text, '\n')+1]; len(rest) > 0; {
		end := min(pieceSize, len(rest)-1)
		end += bytes.IndexByte(rest[end:], '\n') + 1
		next := len(a.pieces)
		if a.pieces = slices.Grow(a.pieces, 1)[:next+1]; a.pieces[next] == nil {
			a.pieces[next] = &piece[T]{}
		}
		a.pieces[next].text, rest = rest[:end], rest[end:]
	}
	a.parsing.Start(len(a.pieces), func(i int) { a.parse(a.pieces[i]) })
}

func (a *Ahead[T]) parse(p *piece[T]) {
	p.lines = p.lines[:0]
	for rest := p.text; len(rest) > 0; {
		end := bytes.IndexByte(rest, '\n') + 1
		if line := bytes.TrimSpace(rest[:end]); a.takes(line) {
			p.lines = slices.Grow(p.lines, 1)[:len(p.lines)+1]
			next := &p.lines[len(p.lines)-1]
			next.left, next.length = cap(rest), end
			a.Parse(line, &next.result)
		}
		rest = rest[end:]
	}
}

func (a *Ahead[T]) takes(line []byte) bool {
	return len(line) > len(a.Prefix) && string(line[:len(a.Prefix)]) == a.Prefix && line[len(line)-1] == '}'
}

// readLine is for a line that was not parsed ahead.
func (a *Ahead[T]) readLine(line []byte, number int) bool {
	if !a.takes(line) {
		return false
	}
	a.isUsed = a.isUsed || isPartOf(a.text, line)
	a.Parse(line, &a.alone)
	return a.Read(&a.alone, number)
}

// readParsed reads the parsed lines that come next in the window, and does not touch their text again.
func (a *Ahead[T]) readParsed(w *window, sink Sink) {
	if len(w.rest) == 0 || !isPartOf(a.text, w.rest) {
		return
	}
	for line := a.lineAt(cap(w.rest)); line != nil; line = a.lineAt(cap(w.rest)) {
		a.isUsed = true
		sink.Begin(w.line)
		if !a.Read(&line.result, w.line) {
			return
		}
		w.rest, w.line = w.rest[line.length:], w.line+1
	}
}

// isPartOf is false for a wrapper's content, which is a copy. Slices of one buffer end at the same byte.
func isPartOf(text, line []byte) bool {
	return cap(text) > 0 && &text[:cap(text)][cap(text)-1] == &line[:cap(line)][cap(line)-1]
}

// lineAt is nil if no parsed line begins there. It passes over those that were read in another way.
func (a *Ahead[T]) lineAt(left int) *parsedLine[T] {
	for ; a.piece < len(a.pieces); a.piece, a.place = a.piece+1, 0 {
		if a.parsed == a.piece {
			a.parsing.Await(a.piece)
			a.parsed++
		}
		for lines := a.pieces[a.piece].lines; a.place < len(lines); a.place++ {
			switch line := &lines[a.place]; {
			case line.left == left:
				return line
			case line.left < left:
				return nil
			}
		}
	}
	return nil
}
