package tracing

import (
	"slices"
	"sync"

	"go.opentelemetry.io/otel/trace"
)

// Receipt is what the collector has said of a trace's spans so far. A span that was answered is not sent again.
// Its methods are safe for concurrent use.
type Receipt struct {
	// Rejected says why spans were refused for good, and is nil if none was. Only the caller of [Sender.Try] may read it.
	Rejected error

	mutex    sync.Mutex
	answered map[trace.SpanID]bool
}

// Note marks the spans as answered.
func (r *Receipt) Note(spans []Span) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.answered == nil {
		r.answered = map[trace.SpanID]bool{}
	}
	for _, s := range spans {
		r.answered[s.ID()] = true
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
	return r.answered[s.ID()]
}
