package frame

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

const (
	// maxEntry bounds a line and a JSON entry. A list of them may be any size.
	maxEntry = 64 << 20
	chunk    = 128 << 10
	// A long text is read widestWindow at a time, which is worth sharing among the cores.
	widestWindow = 1 << 20
)

var errTooLong = skip.Lost(fmt.Sprintf("a line or entry of more than %d MiB", maxEntry>>20))

// window is the part of a text that is in memory. Slices of it last until the next call of more.
type window struct {
	source io.Reader
	buffer []byte
	rest   []byte // what is not read yet, at the end of buffer
	line   int    // where rest begins
	err    error  // why there is no more
	// filled is shown nil before rest moves, and rest once it has.
	filled func([]byte)
}

func newWindow(source io.Reader, filled func([]byte)) *window {
	return &window{source: source, line: 1, filled: filled}
}

func windowOn(text []byte) *window { return &window{rest: text, line: 1, err: io.EOF} }

// more lengthens rest, and reports whether it could.
func (w *window) more() bool {
	if w.err != nil || len(w.rest) >= maxEntry {
		return false
	}
	w.filled(nil)
	if need := min(max(2*len(w.rest), chunk, min(2*len(w.buffer), widestWindow)), maxEntry); len(w.buffer) < need {
		w.buffer = make([]byte, need)
	}
	had := copy(w.buffer, w.rest)
	filled := had
	for filled < len(w.buffer) && w.err == nil {
		var n int
		n, w.err = w.source.Read(w.buffer[filled:])
		filled += n
	}
	from := max(0, had-longestMark)
	w.rest = w.buffer[:from+len(tidy(w.buffer[from:filled]))]
	w.filled(w.rest)
	return filled > had
}

func (w *window) advance(n int) {
	w.line += bytes.Count(w.rest[:n], []byte("\n"))
	w.rest = w.rest[n:]
}

// peekLine returns the next line with its newline. Of a longer one it may return only the first
// atLeast bytes or more. It is empty at the end.
func (w *window) peekLine(atLeast int) []byte {
	for {
		if end := bytes.IndexByte(w.rest, '\n'); end >= 0 {
			return w.rest[:end+1]
		}
		if len(w.rest) >= maxEntry {
			w.refuse()
		}
		if len(w.rest) >= atLeast || !w.more() {
			return w.rest
		}
	}
}

func (w *window) skipLine() { w.skipPeeked(nil) }

// skipPeeked spares a second search for the end of the line that peekLine has just returned.
func (w *window) skipPeeked(line []byte) {
	if !bytes.HasSuffix(line, []byte("\n")) {
		line = w.peekLine(maxEntry)
	}
	w.rest = w.rest[len(line):]
	w.line++
}

func (w *window) refuse() { w.rest, w.err = nil, errTooLong }

// peekPast skips the bytes of the set, and returns the next one, or 0 at the end.
func (w *window) peekPast(set string) byte {
	for {
		w.advance(len(w.rest) - len(bytes.TrimLeft(w.rest, set)))
		if len(w.rest) > 0 {
			return w.rest[0]
		}
		if !w.more() {
			return 0
		}
	}
}

// peekJSON runs read at the start of rest, with more text for as long as it finds the text cut off.
func (w *window) peekJSON(read func(*loosejson.Cursor)) (length int, err error) {
	for {
		c := loosejson.At(w.rest)
		read(&c)
		if !errors.Is(c.Err(), loosejson.ErrCutOff) {
			return c.Offset(), c.Err()
		}
		if len(w.rest) >= maxEntry {
			return 0, errTooLong
		}
		if !w.more() {
			return 0, loosejson.ErrBroken
		}
	}
}
