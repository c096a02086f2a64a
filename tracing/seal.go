package tracing

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/trace"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// Span is a sealed span: all that the collector gets of it, its resource included. It never changes.
type Span struct {
	resource *resourcepb.Resource
	scope    *commonpb.InstrumentationScope
	// span has only unknown fields if it was stored: it is sent as it was encoded, and never decoded whole.
	span *tracepb.Span
	*head
}

// head is what a sealed span is recognized by.
type head struct {
	// parent is not valid for the root.
	id, parent trace.SpanID
	about      subject
	start, end time.Time
}

// ID is unique within the trace.
func (s Span) ID() trace.SpanID { return s.id }

func headOf(s *tracepb.Span) *head {
	h := &head{about: subject{name: s.GetName()}, start: timeOf(s.GetStartTimeUnixNano()), end: timeOf(s.GetEndTimeUnixNano())}
	copy(h.id[:], s.GetSpanId())
	copy(h.parent[:], s.GetParentSpanId())
	for _, a := range s.GetAttributes() {
		if part := h.about.partIn(a.GetKey()); part != nil {
			*part = a.GetValue().GetStringValue()
		}
	}
	return h
}

func timeOf(unixNano uint64) time.Time { return time.Unix(0, int64(unixNano)) }

// Seal gives the spans their final form.
func (t Trace) Seal() []Span {
	ctx, client := context.Background(), &sealer{}
	exporter := otlptrace.NewUnstarted(client)
	// Given several scopes, the exporter would order them at random.
	for ended := t.record(ctx); len(ended) > 0; {
		n := 1
		for n < len(ended) && ended[n].InstrumentationScope().Name == ended[0].InstrumentationScope().Name {
			n++
		}
		_ = exporter.ExportSpans(ctx, ended[:n]) // a sealer cannot fail
		ended = ended[n:]
	}
	return client.spans
}

// sealer keeps what an exporter would send.
type sealer struct{ spans []Span }

func (*sealer) Start(context.Context) error { return nil }
func (*sealer) Stop(context.Context) error  { return nil }

func (c *sealer) UploadTraces(_ context.Context, resources []*tracepb.ResourceSpans) error {
	for _, r := range resources {
		for _, scope := range r.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				c.spans = append(c.spans, Span{r.GetResource(), scope.GetScope(), s, headOf(s)})
			}
		}
	}
	return nil
}

// group keeps the spans in order. Neighbours share their resource and their scope.
func group(spans []Span) (resources []*tracepb.ResourceSpans) {
	var resource *tracepb.ResourceSpans
	var scope *tracepb.ScopeSpans
	for _, s := range spans {
		if resource == nil || !proto.Equal(resource.GetResource(), s.resource) {
			resource, scope = &tracepb.ResourceSpans{Resource: s.resource}, nil
			resources = append(resources, resource)
		}
		if scope == nil || !proto.Equal(scope.GetScope(), s.scope) {
			scope = &tracepb.ScopeSpans{Scope: s.scope}
			resource.ScopeSpans = append(resource.ScopeSpans, scope)
		}
		scope.Spans = append(scope.Spans, s.span)
	}
	return resources
}

// Marshal returns the spans, in their order, as an OTLP TracesData message.
func Marshal(spans []Span) ([]byte, error) {
	return proto.Marshal(&tracepb.TracesData{ResourceSpans: group(spans)})
}
