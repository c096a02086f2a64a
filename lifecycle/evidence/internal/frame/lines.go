package frame

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

const (
	maxWrappers = 8
	// longestPrefix is how far into a line its content can begin.
	longestPrefix = 2048
)

var errTooWrapped = skip.Lost(fmt.Sprintf("an entry inside more than %d wrappers", maxWrappers))

// scan reads a file, or the content of a wrapper.
func (s *scanner) scan(w *window, outer Origin) {
	from := outer
	for line := w.peekLine(chunk); len(line) > 0; line = w.peekLine(chunk) {
		from.Line = cmp.Or(outer.Line, w.line)
		s.sink.Begin(from.Line)
		text := bytes.TrimSpace(line)
		switch {
		// The short way does not look at a line's end, so it would not see that the last one is cut off.
		case len(text) == 0, text[0] == '{' && !isLast(w, line) && s.readShortWay(text, from.Line),
			outer.wrappers == 0 && s.readPrinted(line, from):
			w.skipPeeked(line)
		case stamp.IsAlone(text) && !isLast(w, line): // as when a log viewer's rows are copied
			from.Stamp = stamp.Last(text).Within(outer.Stamp)
			w.skipLine()
			continue
		case isJSONString(text): // as jq prints a field without -r
			s.unwrap(loosejson.Text(text), from)
			w.skipLine()
		case s.readPieces(w, from):
		case outer.wrappers == 0 && (s.readTable(w, from) || s.readYAML(w, from)):
		default:
			s.readLine(w, from)
		}
		from.Stamp = outer.Stamp
		for _, way := range s.jsonLines {
			way.readParsed(w, s.sink)
		}
	}
}

// unwrap reads the content of a wrapper.
func (s *scanner) unwrap(content []byte, from Origin) {
	from.wrappers++
	if from.wrappers > maxWrappers {
		s.skip(errTooWrapped, from, nil)
		return
	}
	// Each wrapper has a copy, so the limit is on all of them together.
	from.wrapped += len(content)
	if from.wrapped > maxEntry {
		s.skip(errTooLong, from, nil)
		return
	}
	s.scan(windowOn(tidy(bytes.Clone(content))), from)
}

// readLine finds where a line's content begins. What comes before it, be that kubectl's, stern's,
// the journal's or a log viewer's, can only give a time and a host.
func (s *scanner) readLine(w *window, from Origin) {
	line := w.peekLine(chunk)
	head := line[:min(len(line), longestPrefix)]
	json := JSONStart(head)
	if json >= 0 {
		head = head[:json]
	}
	klog, console := klogStart(head), consoleStart(head)
	if s.readPairs(w, firstOf(len(head), klog, console), from) {
		return
	}
	line = w.peekLine(chunk) // the window may have moved
	head = line[:min(len(line), len(head))]
	if json >= 0 && klog < 0 && console < 0 && len(line) > json {
		from = s.behind(head, from)
		if !s.readQuotedJSON(w, json, from) {
			w.advance(json)
			s.readJSONOfLine(w, from)
		}
		w.skipLine()
		return
	}
	line = w.peekLine(maxEntry)
	if len(line) == 0 || len(line) < len(head) {
		return
	}
	var err error
	last := isLast(w, line)
	switch {
	case last && ((klog >= 0 || console >= 0) && leavesOpen(line) || klogStub.Match(line[max(0, len(line)-stamp.Longest):])):
		err = errCutLine
	case klog >= 0:
		err = s.readKlog(unquoted(line, klog), s.behind(line[:klog], from))
	case console >= 0:
		err = s.readConsole(unquoted(line, console), s.behind(line[:console], from))
	default:
		err = s.readBareLine(bytes.TrimSpace(line), s.behind(line[:len(head)], from))
	}
	if last && errors.Is(err, skip.ErrUnreadable) && (klog >= 0 || logOpening.Match(line) || s.table.beginsRow(line)) {
		err = errCutLine
	}
	if err != nil {
		s.skip(err, from, line)
	}
	w.skipLine()
}

// firstOf returns the first of the starts that were found, or else the end.
func firstOf(end int, starts ...int) int {
	for _, start := range starts {
		if start >= 0 {
			end = min(end, start)
		}
	}
	return end
}

// readJSONOfLine also reads the entries behind further prefixes, as when a paste has lost its newlines.
func (s *scanner) readJSONOfLine(w *window, from Origin) {
	for s.readJSON(w, from) {
		if len(w.rest) < longestPrefix {
			w.more()
		}
		head, _, _ := bytes.Cut(w.rest[:min(len(w.rest), longestPrefix)], []byte("\n"))
		next := bytes.Index(head, []byte(`{"`))
		if next < 0 {
			return
		}
		from = s.behind(head[:next], from)
		w.advance(next)
	}
}

// JSONStart finds an object that is not a set of Loki's labels, or an array that opens the line.
func JSONStart(line []byte) int {
	opens := func(i int, next string) bool {
		rest := bytes.TrimLeft(line[i+1:], " \t\r\n")
		return len(rest) == 0 || bytes.IndexByte([]byte(next), rest[0]) >= 0
	}
	if i := len(line) - len(bytes.TrimLeft(line, " \t")); i < len(line) && line[i] == '[' && opens(i, "{[]") {
		return i
	}
	for i, b := range line {
		if b == '{' && opens(i, `"\*`) {
			return i
		}
	}
	return -1
}

// furniture is what a paste has around its content: fences, rules and elisions.
var furniture = regexp.MustCompile("^(>\\s*)*(```.*|~~~.*|-- .* --|[-=|+:.…>\\s]*|sep=.)$")

// readBareLine reads a line in no known syntax: a message that a log viewer took the rest from,
// another program's line in a journal, or prose.
func (s *scanner) readBareLine(line []byte, from Origin) error {
	err := offer(s.formats, func(format *Format) Handler[[]byte] { return format.Text }, line, from)
	switch {
	case !errors.Is(err, ErrOtherFormat):
		return err
	// A unit's journal has systemd's lines about it.
	case from.Program == "systemd", furniture.Match(line[:min(len(line), longestPrefix)]):
		return nil
	case from.Program != "":
		return skip.ErrOtherProgram
	}
	return skip.ErrUnreadable
}
