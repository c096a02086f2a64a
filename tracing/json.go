package tracing

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
)

// WriteJSON writes the traces as one line of OTLP/JSON, which a collector takes as a request or a file.
func WriteJSON(w io.Writer, traces ...Trace) error {
	var spans []Span
	for _, t := range traces {
		spans = append(spans, t.Seal()...)
	}
	for _, sealed := range spans {
		s := sealed.span
		s.TraceId, s.SpanId, s.ParentSpanId = asHex(s.GetTraceId()), asHex(s.GetSpanId()), asHex(s.GetParentSpanId())
		for _, l := range s.GetLinks() {
			l.TraceId, l.SpanId = asHex(l.GetTraceId()), asHex(l.GetSpanId())
		}
	}
	text, err := protojson.MarshalOptions{UseEnumNumbers: true}.Marshal(&tracepb.TracesData{ResourceSpans: group(spans)})
	if err != nil {
		return fmt.Errorf("encoding OTLP: %w", err)
	}
	var line bytes.Buffer
	if err := json.Compact(&line, text); err != nil { // protojson varies its spacing on purpose
		return err
	}
	line.WriteByte('\n')
	_, err = line.WriteTo(w)
	return err
}

// asHex returns the bytes whose base64, which protojson writes, is the hex that OTLP/JSON wants.
func asHex(id []byte) []byte {
	decoded, _ := base64.StdEncoding.DecodeString(hex.EncodeToString(id)) // 16 or 32 hex digits always decode
	return decoded
}
