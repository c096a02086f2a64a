package evidence

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

const (
	maxWrappers = 8
	// longestPrefix is how far into a line its content can begin.
	longestPrefix = 2048
)

var errTooWrapped = lost(fmt.Sprintf("a record inside more than %d wrappers", maxWrappers))

// scan reads a file, or the content of a wrapper.
func (f *file) scan(w *window, outer origin) {
	from := outer
	for line := w.peekLine(chunk); len(line) > 0; line = w.peekLine(chunk) {
		from.line = cmp.Or(outer.line, w.line)
		f.begin(from.line)
		text := bytes.TrimSpace(line)
		switch {
		// The short way does not look at a line's end, so it would not see that the last one is cut off.
		case len(text) == 0, text[0] == '{' && !isLast(w, line) && f.readPlainRecord(text, from):
			w.skipPeeked(line)
		case isOnlyStamp(text) && !isLast(w, line): // as when a log viewer's rows are copied
			from.stamp = lastStamp(text).within(outer.stamp)
			w.skipLine()
			continue
		case isJSONString(text): // as jq prints a field without -r
			f.unwrap(loosejson.Text(text), from)
			w.skipLine()
		case f.readPieces(w, from):
		case outer.wrappers == 0 && (f.readTable(w, from) || f.readYAML(w, from)):
		default:
			f.readLine(w, from)
		}
		from.stamp = outer.stamp
	}
}

// unwrap reads what a wrapper holds.
func (f *file) unwrap(content []byte, from origin) {
	if from.wrappers++; from.wrappers > maxWrappers {
		f.skip(errTooWrapped, from, nil)
		return
	}
	// Each wrapper holds a copy, so the limit is on all of them together.
	if from.wrapped += len(content); from.wrapped > maxRecord {
		f.skip(errTooLong, from, nil)
		return
	}
	f.scan(windowOn(tidy(bytes.Clone(content))), from)
}

// readPlainRecord is the short way for the two formats that come by the gigabyte.
func (f *file) readPlainRecord(line []byte, from origin) bool {
	if line[len(line)-1] != '}' {
		return false
	}
	return bytes.HasPrefix(line, []byte(`{"level":`)) && f.readPlainKarpenter(line, from) ||
		bytes.HasPrefix(line, []byte(`{"observedAt":`)) && f.readRecorded(line, from)
}

// readLine finds where a line's content begins. What comes before it, be that kubectl's, stern's,
// the journal's or a log viewer's, can only give a time and a host.
func (f *file) readLine(w *window, from origin) {
	line := w.peekLine(chunk)
	head := line[:min(len(line), longestPrefix)]
	json := jsonStart(head)
	if json >= 0 {
		head = head[:json]
	}
	klog, console := klogStart(head), consoleStart(head)
	if json >= 0 && klog < 0 && console < 0 {
		if from = from.behind(head); !f.readQuotedJSON(w, json, from) {
			w.advance(json)
			f.readJSONOfLine(w, from)
		}
		w.skipLine()
		return
	}
	if line = w.peekLine(maxRecord); len(line) < len(head) {
		return
	}
	var err error
	last := isLast(w, line)
	switch {
	case last && ((klog >= 0 || console >= 0) && leavesOpen(line) || klogStub.Match(line[max(0, len(line)-longestStamp):])):
		err = errCutLine
	case klog >= 0:
		err = f.readKlog(unquoted(line, klog), from.behind(line[:klog]))
	case console >= 0:
		err = f.readConsole(unquoted(line, console), from.behind(line[:console]))
	default:
		err = f.readBareLine(bytes.TrimSpace(line), from.behind(line[:len(head)]))
	}
	if last && errors.Is(err, errUnreadable) && (klog >= 0 || logOpening.Match(line) || f.table.beginsRow(line)) {
		err = errCutLine
	}
	if err != nil {
		f.skip(err, from, line)
	}
	w.skipLine()
}

// readJSONOfLine also reads the records behind further prefixes, as when a paste has lost its newlines.
func (f *file) readJSONOfLine(w *window, from origin) {
	for f.readJSON(w, from) {
		if len(w.rest) < longestPrefix {
			w.more()
		}
		head, _, _ := bytes.Cut(w.rest[:min(len(w.rest), longestPrefix)], []byte("\n"))
		next := bytes.Index(head, []byte(`{"`))
		if next < 0 {
			return
		}
		from = from.behind(head[:next])
		w.advance(next)
	}
}

// jsonStart finds an object that is not a set of Loki's labels, or an array that opens the line.
func jsonStart(line []byte) int {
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

// readQuotedJSON reads JSON that a line holds as a string, in CSV's manner or in JSON's own.
func (f *file) readQuotedJSON(w *window, start int, from origin) bool {
	if rest := w.rest[start:]; !bytes.HasPrefix(rest, []byte(`{""`)) && !bytes.HasPrefix(rest, []byte(`{\"`)) {
		return false
	}
	if line := w.peekLine(maxRecord); len(line) > start {
		f.unwrap(unquote(line[start:], line[start+1]), from)
	}
	return true
}

// unquoted returns the line from start on, without the escapes of a quote that opens just before.
func unquoted(line []byte, start int) []byte {
	content := bytes.TrimSpace(line[start:])
	if first := bytes.IndexByte(content, '"'); first > 0 && bytes.IndexByte(line[:start], '"') >= 0 {
		if content[first-1] == '\\' {
			return unquote(content, '\\')
		}
		if bytes.HasPrefix(content[first:], []byte(`""`)) {
			return unquote(content, '"')
		}
	}
	return content
}

// unquote removes one level of escapes, up to the closing quote.
func unquote(text []byte, escape byte) []byte {
	plain := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		if text[i] == escape && i+1 < len(text) && (text[i+1] == '"' || text[i+1] == escape) {
			i++
		} else if text[i] == '"' {
			break
		}
		plain = append(plain, text[i])
	}
	return plain
}

var journalPrefix = regexp.MustCompile(`\d\d:\d\d:\d\d\S* (?:[A-Z]{3,4} |[-+]\d{2,4} )?(\S+) ([\w./@()-]+)(?:\[\d+\])?: `)

// behind adds what a prefix says.
func (o origin) behind(prefix []byte) origin {
	o.stamp = lastStamp(prefix).within(o.stamp)
	if bytes.Contains(prefix, []byte(": ")) {
		if m := journalPrefix.FindSubmatch(prefix); m != nil {
			o.host, o.program = string(m[1]), string(m[2])
		}
	}
	return o
}

func isJSONString(line []byte) bool {
	c := loosejson.At(line)
	return line[0] == '"' && len(c.Raw()) == len(line) && bytes.IndexByte(line, '\\') >= 0
}

func isOnlyStamp(line []byte) bool {
	if len(line) > longestStamp {
		return false
	}
	_, length := stampAt(line)
	rest := line[length:]
	if length > 0 { // an offset can be followed by its zone's name
		rest = rest[len(zoneName.Find(rest)):]
	}
	return len(bytes.Trim(rest, "0123456789-:.+ TZUC")) == 0 && (length > 0 || startsLike(line, "dddd-dd-dd"))
}

var (
	furniture = regexp.MustCompile("^(>\\s*)*(```.*|~~~.*|-- .* --|[-=|+:.…>\\s]*|sep=.)$")
	// The rows of `kubectl get events` and `kubectl describe`, and the heads of their tables.
	relativeAge = regexp.MustCompile(`(?:Normal|Warning)\s+\w+\s+(?:\d+[smhd]|<unknown>)|\d[smhd]\)?\s+(?:Normal|Warning)\s|` +
		`^(?:NAME|LAST SEEN)\b.*\s(?:AGE|REASON)\b|^(?:API Version|Roles):\s\s`)
)

// readBareLine reads a line that has no format of its own: a message that a log viewer took the
// rest from, another program's line in a journal, or prose.
func (f *file) readBareLine(line []byte, from origin) error {
	for _, read := range []func([]byte, origin) error{f.readBareKarpenter, f.readBareKubelet} {
		if err := read(line, from); !errors.Is(err, errUnreadable) {
			return err
		}
	}
	switch line = line[:min(len(line), longestPrefix)]; {
	// A unit's journal has systemd's lines about it, and the further lines of the kubelet's own messages.
	case from.program == "systemd", strings.Contains(from.program, "kubelet"), furniture.Match(line):
		return nil
	case from.program != "":
		return errOtherProgram
	case relativeAge.Match(line):
		return errRelative
	}
	return errUnreadable
}
