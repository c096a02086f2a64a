package tracing

import (
	"bytes"
	"slices"
	"sync"

	"go.opentelemetry.io/otel/trace"
)

// Receipt is what the collector has said of a trace's spans so far. A span that was answered is not sent again.
// Its methods are safe for concurrent use.
type Receipt struct {
	// Rejected says why spans were refused for good, and is nil if none was. Only the caller of [Sender.Try] may read it.
	Rejected error

	mutex sync.Mutex
	// answered is in order. A mass rotation has a thousand receipts, and a map would take twice the memory.
	answered []trace.SpanID
}

// Note marks the spans as answered.
func (r *Receipt) Note(spans []Span) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var fresh []trace.SpanID
	for _, s := range spans {
		if !r.isAnswered(s) {
			fresh = append(fresh, s.ID())
		}
	}
	if len(fresh) > 0 {
		r.answered = slices.Concat(r.answered, fresh)
		slices.SortFunc(r.answered, compareIDs)
	}
}

// Answered counts the spans before the first one that is still to be sent.
func (r *Receipt) Answered(spans []Span) int {
	if i := slices.IndexFunc(spans, func(s Span) bool { return !r.has(s) }); i >= 0 {
		return i
	}
	return len(spans)
}

func (r *Receipt) has(s Span) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.isAnswered(s)
}

func (r *Receipt) isAnswered(s Span) bool {
	_, found := slices.BinarySearchFunc(r.answered, s.ID(), compareIDs)
	return found
}

func compareIDs(a, b trace.SpanID) int { return bytes.Compare(a[:], b[:]) }
