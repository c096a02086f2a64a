package frame

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// aligned is the separator of kubectl's tables: two spaces or more.
const aligned = ' '

// maxRow bounds a row, whose cells are copied several times.
const maxRow = 8 << 20

var (
	errLongRow    = skip.Lost("a table's row of more than 8 MiB or 100,000 cells")
	errUnknownRow = errors.New("a table's row that has neither a log line nor an Event's reason, object and message")
)

var (
	columnName  = regexp.MustCompile(`^[@_A-Za-z][\w .@/()\[\]-]{0,79}$`)
	eventReason = regexp.MustCompile(`^[A-Z][a-zA-Z]*[a-z]`)
	columnBreak = regexp.MustCompile(`\s{2,}`)
)

// table is CSV, a Markdown table or kubectl's columns. Each row is read as the entry whose keys
// the header gives.
type table struct {
	separator byte
	columns   []string
}

// readTable reads a header, or a row under one. Other lines can come between them.
func (s *scanner) readTable(w *window, from Origin) bool {
	if header := s.headerOf(w.peekLine(chunk)); header != nil {
		s.table = header
		w.skipLine()
		return true
	}
	if s.table == nil {
		return false
	}
	row := s.table.peekRow(w)
	if bytes.HasPrefix(row, []byte("{")) {
		return false
	}
	if len(row) > maxRow || s.table.separator != aligned && bytes.Count(row, []byte{s.table.separator}) > loosejson.MaxValues {
		s.skip(errLongRow, from, row)
		w.advance(len(row))
		return true
	}
	cells := s.table.split(row, len(s.table.columns))
	if len(cells) != len(s.table.columns) || s.table.isLogLine(row, cells) {
		return false
	}
	var pairs [][]byte
	for i, cell := range cells {
		if strings.Trim(cell, "-: ") != "" && cell != "<none>" && cell != "<nil>" {
			pairs = append(pairs, pairOf(s.table.columns[i], quoted(cell)))
		}
	}
	if pairs != nil {
		s.readCells(pairs, row, from)
	}
	w.advance(len(row))
	return true
}

// readCells reads a row's cells as an entry's members.
func (s *scanner) readCells(pairs [][]byte, row []byte, from Origin) {
	err := s.readObject(s.parse(objectOf(pairs), from), from)
	if errors.Is(err, errUnknownJSON) {
		err = errUnknownRow
	}
	if err != nil {
		s.skip(err, from, row)
	}
}

// isLogLine tells a line that merely has as many parts as the table has columns. In a row, a log line is inside one cell.
func (t *table) isLogLine(row []byte, cells []string) bool {
	starts := []func([]byte) int{consoleStart, klogHeaderStart}
	if t.separator == aligned { // elsewhere JSON is quoted, or the line is no row
		starts = append(starts, JSONStart)
	}
	for _, start := range starts {
		if start(row[:min(len(row), longestPrefix)]) < 0 {
			continue
		}
		inCell := func(cell string) bool { return start([]byte(cell[:min(len(cell), longestPrefix)])) >= 0 }
		return !slices.ContainsFunc(cells, inCell) || !t.fitsEvents(cells)
	}
	return false
}

// fitsEvents is false if the table is of Events, and the cells are not an Event's.
func (t *table) fitsEvents(cells []string) bool {
	i := slices.IndexFunc(t.columns, func(name string) bool { return strings.EqualFold(name, "reason") })
	return i < 0 || t.separator != aligned || eventReason.MatchString(cells[i])
}

// beginsRow reports whether the line could be the start of a row. There may be no table.
func (t *table) beginsRow(line []byte) bool {
	return t != nil && t.separator != aligned && (bytes.IndexByte(line, t.separator) >= 0 || line[0] == '"')
}

func quoted(text string) []byte {
	raw, _ := json.Marshal(text) // a string always can be
	return raw
}

func (s *scanner) headerOf(line []byte) *table {
	if len(line) > longestPrefix || bytes.ContainsAny(line, "{:=") {
		return nil
	}
	for _, separator := range []byte{',', ';', '\t', '|', aligned} {
		if bytes.IndexByte(line, separator) < 0 {
			continue
		}
		t := &table{separator: separator}
		t.columns = t.split(line, -1)
		unnamed := func(c string) bool { return c != "" && !columnName.MatchString(c) }
		if len(t.columns) > 1 && slices.ContainsFunc(t.columns, s.isKnownColumn) && !slices.ContainsFunc(t.columns, unnamed) {
			return t
		}
	}
	return nil
}

func (s *scanner) isKnownColumn(name string) bool {
	return slices.ContainsFunc(s.formats, func(format Format) bool { return slices.Contains(format.Columns, name) }) ||
		slices.ContainsFunc(contentKeys, func(key string) bool { return strings.EqualFold(key, name) })
}

// peekRow returns the next line, or several while a quoted cell goes on.
func (t *table) peekRow(w *window) []byte {
	line := w.peekLine(maxEntry)
	if t.separator == aligned || t.separator == '|' || bytes.Count(line, []byte(`"`))%2 == 0 {
		return line
	}
	if len(w.rest) < chunk/2 {
		w.more()
	}
	open := false
	for i, b := range w.rest[:min(len(w.rest), chunk/2)] {
		open = open != (b == '"')
		if b == '\n' && !open {
			return w.rest[:i+1]
		}
	}
	return w.peekLine(maxEntry)
}

func (t *table) split(row []byte, columns int) []string {
	var cells []string
	text := strings.TrimRight(string(row), "\r\n")
	switch t.separator {
	case aligned:
		cells = columnBreak.Split(strings.Trim(text, " │┃|"), columns)
	case '|':
		cells = strings.SplitN(strings.Trim(text, " |"), "|", columns)
	default:
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma, reader.TrimLeadingSpace = rune(t.separator), t.separator != '\t'
		var err error
		cells, err = reader.Read()
		if err != nil {
			return nil
		}
	}
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	return cells
}
