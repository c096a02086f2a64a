package frame

import (
	"bytes"
	"errors"

	"github.com/go-logfmt/logfmt"

	"github.com/nodeobit/nodeobit/lifecycle/internal/loosejson"
)

// maxPairsLine bounds a line of keys and values, which is copied several times.
const maxPairsLine = 1 << 20

// readPairs reads a line of logfmt or of zerolog's console, if that begins before the limit and a format knows it.
func (s *scanner) readPairs(w *window, limit int, from Origin) bool {
	line := w.peekLine(chunk)
	start, split := logfmtStart(line[:min(len(line), longestPrefix)], limit), splitLogfmt
	if start < 0 {
		start, split = zerologStart(line[:limit]), splitZerolog
	}
	if start < 0 {
		return false
	}
	line = w.peekLine(maxPairsLine)
	if len(line) <= start || len(line) >= maxPairsLine || isLast(w, line) && leavesOpen(line) {
		return false
	}
	entry := s.parse(objectOf(split(unquoted(line, start))), from)
	err := offer(s.formats, func(format *Format) Handler[Entry] { return format.Pairs }, entry, s.behind(line[:start], from))
	if errors.Is(err, ErrOtherFormat) {
		return false
	}
	if err != nil {
		s.skip(err, from, line)
	}
	w.skipLine()
	return true
}

// firstKeys are those that logrus, slog and Grafana Alloy begin a line with.
var firstKeys = [][]byte{[]byte("time="), []byte("level="), []byte("name=")}

// logfmtStart looks for a first key before the limit. It passes over Loki's labels, which are in braces.
func logfmtStart(head []byte, limit int) int {
	if bytes.IndexByte(head[:limit], '=') < 0 {
		return -1
	}
	inLabels := false
	for i := range min(limit, bytes.Index(head, []byte(" msg="))) {
		inLabels = head[i] == '{' || inLabels && head[i] != '}'
		if inLabels || i > 0 && bytes.IndexByte([]byte(" \t\",;|"), head[i-1]) < 0 {
			continue
		}
		for _, key := range firstKeys {
			if bytes.HasPrefix(head[i:], key) {
				return i
			}
		}
	}
	return -1
}

// splitLogfmt returns the pairs before any fault: a log viewer can put more columns after the line.
func splitLogfmt(text []byte) (pairs [][]byte) {
	decoder := logfmt.NewDecoderSize(bytes.NewReader(text), len(text)+1)
	decoder.ScanRecord()
	for len(pairs) < loosejson.MaxValues && decoder.ScanKeyval() {
		pairs = append(pairs, pairOf(string(decoder.Key()), quoted(string(decoder.Value()))))
	}
	return pairs
}

func pairOf(key string, value []byte) []byte { return append(append(quoted(key), ':'), value...) }
