// Package frame finds the entries in a file, and offers each to the formats. What an entry means is not its concern.
//
//	bytes ─> text ─> lines ─┬─> JSON, YAML, a table's row ─> Format.Entry
//	gzip,    window         ├─> klog ──────────────────────> Format.Klog
//	tar, zip,               ├─> zap's console ─────────────> Format.Console
//	UTF-16                  ├─> logfmt, zerolog's console ─> Format.Pairs
//	                        └─> any other line ────────────> Format.Text
//
// A wrapper, be it a prefix, an envelope or a table's cell, hands its content back to the lines. So each format works in each wrapper.
package frame

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/nodeobit/nodeobit/internal/parallel"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
)

// ErrOtherFormat is a handler's answer to what is not in its format. It must then have done nothing.
var ErrOtherFormat = errors.New("in another format")

// Handler reads one entry. Any error but [ErrOtherFormat] is the reason why the entry is skipped.
type Handler[T any] func(T, Origin) error

// Format reads what one program or export writes. It sets a handler for each syntax in which that can come.
type Format struct {
	Entry   Handler[Entry]
	Klog    Handler[KlogLine]
	Console Handler[ConsoleLine]
	// Pairs gets a line of keys and values.
	Pairs Handler[Entry]
	// Text gets a line in none of the other syntaxes.
	Text Handler[[]byte]
	// Printed is for what kubectl prints for people, whose lines can look like any syntax. It gets the start of each line
	// of the file itself before that is parsed, and reports whether it has read it.
	Printed func([]byte, Origin) bool

	// JSONLines is a short way for a format that comes by the gigabyte, an [Ahead]. A line that it does not read goes the long way,
	// to Entry.
	JSONLines shortWay
	// Columns has names that show a line to be a table's header. The names for a message or a log line always do.
	Columns []string
	// End is called at the end of the text.
	End func()
}

// Sink is told where each entry begins, and what could not be read.
type Sink interface {
	Begin(line int)
	Skip(why error, line int, text []byte)
}

// scanner is the state of reading one text.
type scanner struct {
	sink    Sink
	formats []Format
	// jsonLines and printed have the formats' handlers of those names, which are asked for every line.
	jsonLines []shortWay
	printed   []func([]byte, Origin) bool
	table     *table
	writer    writer
	// members is reused by every entry, one for each level of wrapping.
	members [maxWrappers + 1][]Member
}

// Scan offers each entry of the text to the formats, in order. It fails only if the text cannot be read to its end.
func Scan(text io.Reader, formats []Format, sink Sink) error {
	ahead := parallel.ReadAhead(text)
	defer ahead.Close()
	s := &scanner{sink: sink, formats: formats}
	for _, format := range formats {
		if format.JSONLines != nil {
			s.jsonLines = append(s.jsonLines, format.JSONLines)
		}
		if format.Printed != nil {
			s.printed = append(s.printed, format.Printed)
		}
	}
	w := newWindow(ahead, func(text []byte) {
		for _, way := range s.jsonLines {
			way.look(text)
		}
	})
	s.scan(w, Origin{})
	w.filled(nil)
	for _, format := range formats {
		if format.End != nil {
			format.End()
		}
	}
	switch {
	case errors.Is(w.err, io.ErrUnexpectedEOF):
		sink.Skip(errCutArchive, w.line, nil)
	case errors.Is(w.err, errAfterArchive):
		sink.Skip(errAfterArchive, w.line, nil)
	case !errors.Is(w.err, io.EOF):
		return fmt.Errorf("line %d: %w", w.line, w.err)
	}
	return nil
}

// offer returns the answer of the first format that knows the entry.
func offer[T any](formats []Format, handlerOf func(*Format) Handler[T], entry T, from Origin) error {
	for i := range formats {
		read := handlerOf(&formats[i])
		if read == nil {
			continue
		}
		if err := read(entry, from); !errors.Is(err, ErrOtherFormat) {
			return err
		}
	}
	return ErrOtherFormat
}

// readShortWay reports whether a format's [Ahead] has read the line.
func (s *scanner) readShortWay(line []byte, number int) bool {
	return slices.ContainsFunc(s.jsonLines, func(way shortWay) bool { return way.readLine(line, number) })
}

// readPrinted is the same for [Format.Printed].
func (s *scanner) readPrinted(line []byte, from Origin) bool {
	return slices.ContainsFunc(s.printed, func(read func([]byte, Origin) bool) bool { return read(line, from) })
}

// orOtherProgram says why a log line that no format knows is skipped.
func orOtherProgram(err error) error {
	if errors.Is(err, ErrOtherFormat) {
		return skip.ErrOtherProgram
	}
	return err
}

func (s *scanner) skip(why error, from Origin, text []byte) { s.sink.Skip(why, from.Line, text) }
