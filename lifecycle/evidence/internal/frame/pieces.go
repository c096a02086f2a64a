package frame

import (
	"bytes"
	"regexp"
)

// shortestPiece is far below the 16 KiB at which container runtimes cut a line.
const shortestPiece = 1 << 10

var runtimePrefix = regexp.MustCompile(`^\d{4}-\S+ (stdout|stderr) ([PF]) `)

// readPieces joins a line that the container runtime wrote in pieces, as it does with most obituaries.
func (s *scanner) readPieces(w *window, from Origin) bool {
	var whole []byte
	for stream := ""; ; {
		line := w.peekLine(chunk)
		if whole == nil && (len(line) < shortestPiece || line[0] != '2') {
			return false
		}
		prefix := runtimePrefix.FindSubmatch(line)
		if whole == nil && (prefix == nil || prefix[2][0] == 'F') {
			return false
		}
		if prefix == nil || whole != nil && string(prefix[1]) != stream || len(whole) > maxEntry {
			break
		}
		last := prefix[2][0] == 'F'
		stream, from = string(prefix[1]), s.behind(prefix[0], from)
		whole = append(whole, bytes.TrimRight(w.peekLine(maxEntry)[len(prefix[0]):], "\r\n")...)
		w.skipLine()
		if last {
			break
		}
	}
	s.unwrap(whole, from)
	return true
}
