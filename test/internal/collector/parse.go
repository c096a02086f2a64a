package collector

import (
	"fmt"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"
)

func parse(lines string) (spans []Span, err error) {
	for line := range strings.Lines(lines) {
		if !strings.HasSuffix(line, "\n") {
			break // The Collector is still writing it.
		}
		batch, err := new(ptrace.JSONUnmarshaler).UnmarshalTraces([]byte(line))
		if err != nil {
			return nil, fmt.Errorf("reading the Collector's file: %w", err)
		}
		for _, resource := range batch.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, received := range scope.Spans().All() {
					span := convert(received)
					span.Scope, span.Resource = scope.Scope().Name(), attributes(resource.Resource().Attributes())
					spans = append(spans, span)
				}
			}
		}
	}
	return spans, nil
}

func convert(s ptrace.Span) Span {
	span := Span{
		TraceID: s.TraceID().String(), SpanID: s.SpanID().String(), ParentID: s.ParentSpanID().String(),
		Name: s.Name(), Start: s.StartTimestamp().AsTime(), End: s.EndTimestamp().AsTime(), Attributes: attributes(s.Attributes()),
		Error: s.Status().Code() == ptrace.StatusCodeError,
	}
	for _, event := range s.Events().All() {
		span.Events = append(span.Events,
			Event{Name: event.Name(), Time: event.Timestamp().AsTime(), Attributes: attributes(event.Attributes())})
	}
	for _, link := range s.Links().All() {
		span.Links = append(span.Links,
			Link{TraceID: link.TraceID().String(), SpanID: link.SpanID().String(), Attributes: attributes(link.Attributes())})
	}
	return span
}

func attributes(values pcommon.Map) Attributes {
	texts := Attributes{}
	for key, value := range values.All() {
		texts[key] = value.AsString()
	}
	return texts
}
