package tracing

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/nodeobit/nodeobit/internal/version"
	"github.com/nodeobit/nodeobit/rules"
)

// recorder makes the SDK use our IDs, and keeps the spans that it ends.
type recorder struct {
	next  trace.SpanContext
	ended []sdktrace.ReadOnlySpan
}

func (r *recorder) NewIDs(context.Context) (trace.TraceID, trace.SpanID) {
	return r.next.TraceID(), r.next.SpanID()
}
func (r *recorder) NewSpanID(context.Context, trace.TraceID) trace.SpanID { return r.next.SpanID() }
func (r *recorder) OnStart(context.Context, sdktrace.ReadWriteSpan)       {}
func (r *recorder) OnEnd(s sdktrace.ReadOnlySpan)                         { r.ended = append(r.ended, s) }
func (r *recorder) Shutdown(context.Context) error                        { return nil }
func (r *recorder) ForceFlush(context.Context) error                      { return nil }

// record runs the trace through the SDK, each span under the scope of the controller that owns it.
func (t Trace) record(ctx context.Context) []sdktrace.ReadOnlySpan {
	spans, idOf := t.layOut()
	if len(spans) == 0 {
		return nil
	}
	r := &recorder{}
	// A sampler from the environment is meant for requests, and is often set for a whole cluster.
	provider := sdktrace.NewTracerProvider(sdktrace.WithSampler(sdktrace.AlwaysSample()), sdktrace.WithIDGenerator(r),
		sdktrace.WithSpanProcessor(r), sdktrace.WithResource(t.resource()))
	at := func(moment time.Time) trace.SpanEventOption { return trace.WithTimestamp(moment.Add(t.shift)) }
	root := t.spanContext(t.ownID(), rootName)
	for _, s := range spans {
		options := []trace.SpanStartOption{at(s.start), trace.WithAttributes(s.attributes...)}
		for _, l := range s.links {
			about := attributes{attribute.String("nodeobit.relation", string(l.Relation)), attribute.String("k8s.node.name", l.Node)}
			options = append(options, trace.WithLinks(trace.Link{SpanContext: t.spanContext(l.TraceID, rootName), Attributes: about}))
		}
		parent := trace.SpanContext{}
		if s.parent != "" {
			parent = root.WithSpanID(idOf(s.parent))
		}
		r.next = root.WithSpanID(idOf(s.key))
		_, started := provider.Tracer(string(s.step.Name.Owner())).Start(trace.ContextWithSpanContext(ctx, parent), s.name, options...)
		if s.failure != "" {
			started.SetStatus(codes.Error, s.failure)
		}
		for _, w := range s.waits {
			started.AddEvent("waiting", at(w.From), trace.WithAttributes(waitAttributes(w)...))
		}
		// The last status counts and a full span drops its first events, so the worst comes last.
		for i := range s.findings {
			f := s.findings[len(s.findings)-1-i]
			started.AddEvent(string(f.Rule), at(f.At), trace.WithAttributes(findingAttributes(f)...))
			if f.Severity.AtLeast(rules.Warning) {
				started.SetStatus(codes.Error, f.Message)
				started.SetAttributes(attribute.String("error.type", string(f.Rule)))
			}
		}
		started.End(at(s.end))
	}
	return r.ended
}

// resource names no replica, as several may share a trace. The environment wins.
func (t Trace) resource() *resource.Resource {
	own := attributes{attribute.String("service.name", "nodeobit"), attribute.String("service.version", version.String())}
	own.text("k8s.cluster.name", t.cluster())
	return resource.NewSchemaless(append(own, resource.Environment().Attributes()...)...)
}
