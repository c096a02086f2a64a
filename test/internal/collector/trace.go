package collector

import (
	"fmt"
	"reflect"
	"slices"
	"time"
)

// Attributes has each value as text: true, 42, ["a","b"].
type Attributes map[string]string

// Span is a span as the Collector received it. IDs are in hex.
type Span struct {
	TraceID, SpanID, ParentID string
	Name, Scope               string
	Start, End                time.Time
	Resource, Attributes      Attributes
	Events                    []Event
	Links                     []Link
	// Error is whether the status is an error.
	Error bool
}

// Event is an event on a span.
type Event struct {
	Name       string
	Time       time.Time
	Attributes Attributes
}

// Link points from a span to another.
type Link struct {
	TraceID, SpanID string
	Attributes      Attributes
}

// Trace is the spans of one trace ID, by start time.
type Trace struct {
	ID    string
	Spans []Span
}

// Root is the span with no parent, or nil if it has not come.
func (t Trace) Root() *Span {
	if roots := t.where(func(s Span) bool { return s.ParentID == "" }); len(roots) > 0 {
		return &roots[0]
	}
	return nil
}

// Named returns the spans of that name.
func (t Trace) Named(name string) []Span { return t.where(func(s Span) bool { return s.Name == name }) }

// Children returns the spans directly under the parent.
func (t Trace) Children(parent Span) []Span {
	return t.where(func(s Span) bool { return s.ParentID == parent.SpanID })
}

// Names lists the name of every span.
func (t Trace) Names() (names []string) {
	for _, span := range t.Spans {
		names = append(names, span.Name)
	}
	return names
}

func (t Trace) isAbout(node string) bool {
	const key = "k8s.node.name"
	return slices.ContainsFunc(t.Spans, func(s Span) bool { return s.Attributes[key] == node || s.Resource[key] == node })
}

func (t Trace) where(matches func(Span) bool) []Span {
	return slices.DeleteFunc(slices.Clone(t.Spans), func(s Span) bool { return !matches(s) })
}

func group(spans []Span) (traces []Trace, err error) {
	seen, position := map[string]Span{}, map[string]int{}
	slices.SortStableFunc(spans, func(a, b Span) int { return a.Start.Compare(b.Start) })
	for _, span := range spans {
		if earlier, repeated := seen[span.TraceID+span.SpanID]; repeated {
			if !reflect.DeepEqual(earlier, span) {
				return nil, fmt.Errorf("a span was sent again with changes:\n%+v\n%+v", earlier, span)
			}
			continue
		}
		seen[span.TraceID+span.SpanID] = span
		if _, known := position[span.TraceID]; !known {
			position[span.TraceID] = len(traces)
			traces = append(traces, Trace{ID: span.TraceID})
		}
		trace := &traces[position[span.TraceID]]
		trace.Spans = append(trace.Spans, span)
	}
	return traces, nil
}
