package tracing

import (
	"errors"
	"fmt"
	"time"

	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
)

// The exporters give their errors no public types, and take any 200 for a success. So the transports in
// http.go and grpc.go read each response themselves, and return one of these two errors.

// failure is a response that accepts nothing.
type failure struct {
	message string
	// retryable is true if OTLP says that the same request may succeed later.
	retryable  bool
	retryAfter time.Duration
	// badRequest blames the spans themselves. Wrong credentials or a wrong path do not: those can be mended.
	badRequest bool
}

func (f *failure) Error() string { return f.message }

// partialSuccess is only a warning if it rejects no spans.
type partialSuccess struct {
	rejected int64
	message  string
}

func (p *partialSuccess) Error() string {
	return fmt.Sprintf("a partial success, with %d rejected: %.200q", p.rejected, p.message)
}

// PartialSuccessOf is the error with which a client tells the [Sender] of a partial success. It is nil for a full one.
func PartialSuccessOf(response *collectorpb.ExportTraceServiceResponse) error {
	partial := response.GetPartialSuccess()
	if partial.GetRejectedSpans() == 0 && partial.GetErrorMessage() == "" {
		return nil
	}
	return &partialSuccess{partial.GetRejectedSpans(), partial.GetErrorMessage()}
}

func blamesRequest(err error) bool {
	failed, ok := errors.AsType[*failure](err)
	return ok && failed.badRequest
}

// isRetryable is also true if there was no response at all.
func isRetryable(err error) bool {
	failed, ok := errors.AsType[*failure](err)
	return !ok || failed.retryable
}
