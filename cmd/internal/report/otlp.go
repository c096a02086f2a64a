package report

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/nodeobit/nodeobit/internal/plain"
	"github.com/nodeobit/nodeobit/tracing"
)

const (
	// tracesPerLine bounds memory, and keeps a request of usual traces under the 20 MiB that a collector takes.
	tracesPerLine    = 500
	skippedAttribute = "nodeobit.skipped"
)

// writeOTLP writes one request on each line, as OTLP's file format does.
func writeOTLP(w io.Writer, r Report) error {
	traces := r.Traces()
	first := min(len(traces), tracesPerLine)
	if err := writeFirstRequest(w, traces[:first], r.Skipped); err != nil {
		return err
	}
	for batch := range slices.Chunk(traces[first:], tracesPerLine) {
		if err := tracing.WriteJSON(w, batch...); err != nil {
			return err
		}
	}
	return nil
}

// Traces returns those of the disruptions, and then those of the births.
func (r Report) Traces() []tracing.Trace {
	traces := make([]tracing.Trace, 0, len(r.Obituaries)+len(r.Births))
	for i := range r.Obituaries {
		traces = append(traces, tracing.Whole(&r.Obituaries[i], nil).Shifted(r.Shift))
	}
	for i := range r.Births {
		traces = append(traces, tracing.OfBirth(&r.Births[i]).Shifted(r.Shift))
	}
	return traces
}

// writeFirstRequest says what was skipped in a resource with no spans, which adds no trace to a backend.
func writeFirstRequest(w io.Writer, traces []tracing.Trace, skipped []string) error {
	if len(skipped) == 0 {
		return tracing.WriteJSON(w, traces...)
	}
	var line bytes.Buffer
	if err := tracing.WriteJSON(&line, traces...); err != nil {
		return err
	}
	var request struct {
		ResourceSpans []json.RawMessage `json:"resourceSpans"`
	}
	if err := json.Unmarshal(line.Bytes(), &request); err != nil {
		return err
	}
	resource, err := protojson.Marshal(skippedResource(skipped))
	if err != nil {
		return err
	}
	request.ResourceSpans = append(request.ResourceSpans, []byte(`{"resource":`+string(resource)+`,"scopeSpans":[]}`))
	return json.NewEncoder(w).Encode(request)
}

func skippedResource(skipped []string) *resourcepb.Resource {
	list := &commonpb.ArrayValue{}
	for _, sentence := range skipped {
		// Protobuf takes only valid UTF-8, and a file's name can be any bytes.
		list.Values = append(list.Values, &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: plain.Text(sentence)}})
	}
	value := &commonpb.AnyValue{Value: &commonpb.AnyValue_ArrayValue{ArrayValue: list}}
	return &resourcepb.Resource{Attributes: []*commonpb.KeyValue{{Key: skippedAttribute, Value: value}}}
}
