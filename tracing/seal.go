package tracing

import (
	"context"
	"errors"
	"slices"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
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
	span     *tracepb.Span
}

// ID is unique within the trace.
func (s Span) ID() trace.SpanID { return trace.SpanID(s.span.GetSpanId()) }

// parentID is not valid for the root, nor for the zero Span.
func (s Span) parentID() (id trace.SpanID) {
	copy(id[:], s.span.GetParentSpanId())
	return id
}

// Seal gives the spans their final form.
func (t Trace) Seal() []Span {
	ctx, client := context.Background(), &sealer{}
	exporter := otlptrace.NewUnstarted(client)
	// Given many spans, the exporter would order their scopes at random.
	for _, s := range t.record(ctx) {
		_ = exporter.ExportSpans(ctx, []sdktrace.ReadOnlySpan{s}) // a sealer cannot fail
	}
	return client.spans
}

// sealer keeps what an exporter would send.
type sealer struct{ spans []Span }

func (*sealer) Start(context.Context) error { return nil }
func (*sealer) Stop(context.Context) error  { return nil }

func (c *sealer) UploadTraces(_ context.Context, resources []*tracepb.ResourceSpans) error {
	c.spans = append(c.spans, ungroup(resources)...)
	return nil
}

func ungroup(resources []*tracepb.ResourceSpans) (spans []Span) {
	for _, r := range resources {
		for _, scope := range r.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				spans = append(spans, Span{r.GetResource(), scope.GetScope(), s})
			}
		}
	}
	return spans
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

// Unmarshal is the inverse of [Marshal].
func Unmarshal(encoded []byte) ([]Span, error) {
	var data tracepb.TracesData
	if err := proto.Unmarshal(encoded, &data); err != nil {
		return nil, err
	}
	spans := ungroup(data.GetResourceSpans())
	if slices.ContainsFunc(spans, func(s Span) bool { return len(s.span.GetSpanId()) != len(trace.SpanID{}) }) {
		return nil, errors.New("a span has no valid ID")
	}
	return spans, nil
}
