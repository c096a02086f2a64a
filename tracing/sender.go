package tracing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/nodeobit/nodeobit/internal/delay"
	"github.com/nodeobit/nodeobit/internal/weburl"
)

const (
	// spansPerRequest keeps a request far below the 4 MiB that collectors accept by default.
	spansPerRequest = 512
	// Send makes this many attempts, and doubles the pause after each.
	attempts   = 6
	firstPause = 250 * time.Millisecond
	// patience is the longest that Send waits because the collector asks it to.
	patience = 2 * time.Minute
	// longestThrottle keeps one wrong Retry-After from stopping all traces for good.
	longestThrottle = time.Hour
)

// ErrRejected means that the collector refused spans for good: sending them again would not help.
var ErrRejected = errors.New("the collector rejected spans")

// Sender delivers spans to a collector.
type Sender struct {
	// Log takes the warnings that a collector attaches to a success.
	Log *slog.Logger

	client otlptrace.Client
	// resume is the time before which the collector asked for no requests.
	resume atomic.Pointer[time.Time]
}

// SenderFromEnvironment follows the OTEL_* variables. It returns nil if they name no collector, or
// turn tracing off.
func SenderFromEnvironment(ctx context.Context) (*Sender, error) {
	exporter, endpoint := strings.ToLower(os.Getenv("OTEL_TRACES_EXPORTER")), setting("ENDPOINT")
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "" && endpoint == "":
		return nil, nil
	case exporter != "" && exporter != "otlp":
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q: use otlp or none", exporter)
	}
	if _, ok := weburl.Parse(endpoint); endpoint != "" && !ok {
		return nil, errors.New("the OTLP endpoint must be a URL such as http://collector:4318") // it may hold a password
	}
	var client otlptrace.Client
	var err error
	switch protocol := setting("PROTOCOL"); protocol {
	case "grpc":
		client = newGRPCClient()
	case "", "http/protobuf":
		client, err = newHTTPClient()
	default:
		err = fmt.Errorf("the OTLP protocol is %q: use grpc or http/protobuf", protocol)
	}
	if err != nil {
		return nil, err
	}
	if err := client.Start(ctx); err != nil {
		return nil, fmt.Errorf("starting the OTLP exporter: %w", err)
	}
	return NewSender(client), nil
}

// NewSender sends through a client that has been started, and that does not retry.
func NewSender(client otlptrace.Client) *Sender { return &Sender{Log: slog.Default(), client: client} }

func setting(name string) string {
	return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
}

// Send returns nil once the collector has accepted the whole trace. It tries again for a short while
// after the failures that OTLP calls retryable.
func (s *Sender) Send(ctx context.Context, t Trace) error {
	spans, pause := t.Seal(), firstPause
	var receipt Receipt
	for attempt := 1; ; attempt++ {
		err := s.Try(ctx, spans, &receipt)
		switch {
		case err == nil:
			return receipt.Rejected
		case ctx.Err() != nil, attempt == attempts, !isRetryable(err):
			return err
		case s.throttled() > patience:
			return fmt.Errorf("%w; it asks to be tried again in %s", err, s.throttled().Round(time.Second))
		}
		delay.For(ctx, wait.Jitter(pause, 0.25))
		pause *= 2
	}
}

// Try makes one attempt, after any pause that the collector has asked for. It returns nil once every span
// has been accepted or refused for good. After an error, try again with the same receipt.
func (s *Sender) Try(ctx context.Context, spans []Span, receipt *Receipt) error {
	left := slices.DeleteFunc(slices.Clone(spans), func(s Span) bool { return receipt.has(s) })
	return s.sendEach(ctx, left, spansPerRequest, receipt)
}

// sendEach sends the spans in requests of that size. It halves one that is refused, so that one span
// at fault, or a low limit on size, costs no others.
func (s *Sender) sendEach(ctx context.Context, all []Span, size int, receipt *Receipt) error {
	for spans := range slices.Chunk(all, size) {
		err := s.request(ctx, spans)
		switch {
		case err == nil:
		case blamesRequest(err) && len(spans) > 1:
			if err := s.sendEach(ctx, spans, (len(spans)+1)/2, receipt); err != nil {
				return err
			}
		case blamesRequest(err) && s.request(ctx, nil) != nil:
			return err // what refuses even no spans is no collector, or wants TLS, and that can be mended
		case blamesRequest(err), errors.As(err, new(*partialSuccess)): // OTLP forbids sending either again
			receipt.Rejected = fmt.Errorf("%w: %w", ErrRejected, err)
		default:
			return err
		}
		receipt.Note(spans)
	}
	return nil
}

func (s *Sender) request(ctx context.Context, spans []Span) error {
	delay.For(ctx, s.throttled())
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err := s.client.UploadTraces(ctx, group(spans))
	if partial, ok := errors.AsType[*partialSuccess](err); ok {
		if partial.rejected > 0 {
			return partial
		}
		s.Log.Warn("the collector accepted every span, with a warning", "warning", partial.message)
		return nil
	}
	if failed, ok := errors.AsType[*failure](err); ok {
		s.resume.Store(new(time.Now().Add(min(failed.retryAfter, longestThrottle))))
		return failed
	}
	return err
}

func (s *Sender) throttled() time.Duration {
	if resume := s.resume.Load(); resume != nil {
		return time.Until(*resume)
	}
	return 0
}

// Close ends the connection. Nothing is buffered, so nothing can be lost.
func (s *Sender) Close(ctx context.Context) { _ = s.client.Stop(ctx) }
