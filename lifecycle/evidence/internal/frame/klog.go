package frame

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/skip"
	"github.com/nodeobit/nodeobit/lifecycle/evidence/internal/stamp"
)

// MaxKlogLine bounds a line, in which every word could be a pod to remember.
const MaxKlogLine = 1 << 20

// ErrLongKlogLine is why a line over [MaxKlogLine] is skipped.
var ErrLongKlogLine = skip.Lost("a klog line of more than 1 MiB")

// leapYear is the year of a klog time until the true one is known.
const leapYear = "2000"

// KlogLine is `I1203 09:01:59.602338 2220 file.go:265] body`, as the kubelet and the controller managers write it.
type KlogLine struct {
	// Wall has neither a true year nor a zone.
	Wall              time.Time
	PID, Caller, Body string
}

func klogStart(line []byte) int {
	for i, b := range line {
		if (b == 'I' || b == 'W' || b == 'E' || b == 'F') && stamp.StartsLike(line[i+1:], "dddd dd:dd:dd.d") {
			return i
		}
	}
	return -1
}

// klogHeaderStart wants the whole header, whose padding can look like the space between two columns.
func klogHeaderStart(text []byte) int {
	start := klogStart(text)
	if start < 0 || bytes.IndexByte(text[start:], ']') < 0 {
		return -1
	}
	return start
}

func (s *scanner) readKlog(line []byte, from Origin) error {
	if len(line) > MaxKlogLine {
		return ErrLongKlogLine
	}
	header, body, whole := strings.Cut(string(line), "]")
	words := strings.Fields(header)
	if len(words) != 4 || !whole {
		return skip.ErrUnreadable
	}
	body = strings.TrimSpace(body)
	if strings.HasPrefix(body, "{") && json.Valid([]byte(body)) { // as eventrouter logs an Event
		s.unwrap([]byte(body), from)
		return nil
	}
	wall, err := time.Parse("2006 0102 15:04:05", leapYear+" "+words[0][1:]+" "+words[1])
	if err != nil {
		return skip.ErrNoTime
	}
	parsed := KlogLine{Wall: wall, PID: words[2], Caller: words[3], Body: body}
	return orOtherProgram(offer(s.formats, func(format *Format) Handler[KlogLine] { return format.Klog }, parsed, from))
}
