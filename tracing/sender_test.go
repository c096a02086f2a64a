package tracing_test

import (
	"bytes"
	"context"
	"encoding/pem"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/nodeobit/nodeobit/tracing"
)

// endpoint notes each request, and has the test answer it. The first is number 0.
type endpoint struct {
	collectorpb.UnimplementedTraceServiceServer
	export func(number int) (*collectorpb.ExportTraceServiceResponse, error)

	mutex    sync.Mutex
	arrivals []time.Time
	spans    [][]string
}

func (e *endpoint) note(request *collectorpb.ExportTraceServiceRequest) int {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	var names []string
	for _, r := range request.GetResourceSpans() {
		for _, scope := range r.GetScopeSpans() {
			for _, s := range scope.GetSpans() {
				names = append(names, s.GetName())
			}
		}
	}
	e.arrivals, e.spans = append(e.arrivals, time.Now()), append(e.spans, names)
	return len(e.spans) - 1
}

func (e *endpoint) Export(_ context.Context, r *collectorpb.ExportTraceServiceRequest) (*collectorpb.ExportTraceServiceResponse, error) {
	number := e.note(r)
	return e.export(number)
}

func senderTo(t *testing.T, url string) *tracing.Sender {
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", url)
	sender, err := tracing.SenderFromEnvironment(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { sender.Close(context.WithoutCancel(t.Context())) })
	return sender
}

func overHTTP(t *testing.T, answer func(w http.ResponseWriter, number int)) (*tracing.Sender, *endpoint) {
	e := &endpoint{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/traces" {
			return // an empty 200, which passes for a success if the spans came with the request
		}
		var request collectorpb.ExportTraceServiceRequest
		body, _ := io.ReadAll(r.Body)
		assert.NoError(t, proto.Unmarshal(body, &request))
		number := e.note(&request)
		answer(w, number)
	}))
	t.Cleanup(server.Close)
	return senderTo(t, server.URL), e
}

func overGRPC(t *testing.T, export func(int) (*collectorpb.ExportTraceServiceResponse, error)) (*tracing.Sender, *endpoint) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	e, server := &endpoint{export: export}, grpc.NewServer()
	collectorpb.RegisterTraceServiceServer(server, e)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	t.Setenv("OTEL_EXPORTER_OTLP_PROTOCOL", "grpc")
	return senderTo(t, "http://"+listener.Addr().String()), e
}

func reply(w http.ResponseWriter, code int, contentType, body string) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(code)
	_, _ = io.WriteString(w, body)
}

func partial(rejected int64, message string) *collectorpb.ExportTraceServiceResponse {
	return &collectorpb.ExportTraceServiceResponse{
		PartialSuccess: &collectorpb.ExportTracePartialSuccess{RejectedSpans: rejected, ErrorMessage: message},
	}
}

func encoded(m proto.Message) string {
	text, _ := proto.Marshal(m)
	return string(text)
}

func wholeTrace() tracing.Trace {
	return tracing.Whole(judged(consolidation().At(2*time.Minute).Gone().At(time.Hour)), nil)
}

func TestOnlyAnOTLPResponseCountsAsDelivery(t *testing.T) {
	const protobuf, delivered, waits, rejected = "application/x-protobuf", "delivered", "waits", "rejected"
	for name, c := range map[string]struct {
		code                    int
		contentType, body, want string
	}{
		"a success":                      {200, protobuf, "", delivered},
		"an empty 202":                   {202, "", "", delivered},
		"a success in JSON":              {200, "application/json; charset=utf-8", `{"partialSuccess":{}}`, delivered},
		"a warning":                      {200, protobuf, encoded(partial(0, "(3 spans rejected) soon")), delivered},
		"a warning in JSON":              {200, "application/json", `{"partialSuccess":{"errorMessage":"old"}}`, delivered},
		"a redirect that keeps the body": {307, "", "", delivered},
		"a partial success":              {200, protobuf, encoded(partial(1, "")), rejected},
		"a partial success in JSON":      {200, "application/json", `{"partialSuccess":{"rejectedSpans":"2"}}`, rejected},
		"a sign-in page":                 {200, "text/html", "<html>Sign in</html>", waits},
		"an empty page":                  {200, "text/html", "", waits},
		"a page of another type":         {200, protobuf, "<html>Sign in</html>", waits},
		"plain text":                     {200, "text/plain", "Please sign in", waits},
		"other JSON":                     {200, "application/json", `{"error":"sign in"}`, waits},
		"a redirect to a sign-in page":   {302, "", "", waits},
		"an error that quotes a 400":     {503, "text/plain", "upstream: 400 Bad Request", waits},
		"wrong credentials":              {401, "", "", waits},
		"a refusal of everything":        {400, "", "", waits},
	} {
		t.Run(name, func(t *testing.T) {
			sender, _ := overHTTP(t, func(w http.ResponseWriter, _ int) {
				w.Header().Set("Location", "/elsewhere")
				reply(w, c.code, c.contentType, c.body)
			})
			var receipt tracing.Receipt
			err := sender.Try(t.Context(), wholeTrace().Seal(), &receipt)
			assert.Equal(t, c.want == waits, err != nil, err)
			assert.Equal(t, c.want == rejected, receipt.Rejected != nil, receipt.Rejected)
		})
	}
}

func TestASpanThatWasAnsweredIsNotSentAgain(t *testing.T) {
	sender, e := overHTTP(t, func(w http.ResponseWriter, number int) {
		switch number {
		case 0:
			w.WriteHeader(http.StatusRequestEntityTooLarge)
		case 1:
			reply(w, http.StatusOK, "application/x-protobuf", encoded(partial(1, "too old")))
		case 2:
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	require.ErrorIs(t, sender.Send(t.Context(), wholeTrace()), tracing.ErrRejected)
	require.Len(t, e.spans, 4)
	assert.Equal(t, e.spans[0], append(e.spans[1], e.spans[3]...))
}

func TestSendWaitsAsLongAsTheCollectorAsks(t *testing.T) {
	t.Run("Retry-After", func(t *testing.T) {
		sender, e := overHTTP(t, func(w http.ResponseWriter, number int) {
			if number == 0 {
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		require.NoError(t, sender.Send(t.Context(), wholeTrace()))
		assert.GreaterOrEqual(t, e.arrivals[1].Sub(e.arrivals[0]), time.Second)
	})
	t.Run("RetryInfo", func(t *testing.T) {
		busy, err := status.New(codes.ResourceExhausted, "busy").WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(time.Second)})
		require.NoError(t, err)
		sender, e := overGRPC(t, func(number int) (*collectorpb.ExportTraceServiceResponse, error) {
			if number == 0 {
				return nil, busy.Err()
			}
			return partial(0, ""), nil
		})
		require.NoError(t, sender.Send(t.Context(), wholeTrace()))
		assert.GreaterOrEqual(t, e.arrivals[1].Sub(e.arrivals[0]), time.Second)
	})
}

func TestALongPauseEndsSendAndHoldsEveryLaterRequest(t *testing.T) {
	for _, after := range []string{"600", time.Now().Add(10 * time.Minute).UTC().Format(http.TimeFormat), "99999999999999999999"} {
		sender, e := overHTTP(t, func(w http.ResponseWriter, _ int) {
			w.Header().Set("Retry-After", after)
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		require.ErrorContains(t, sender.Send(t.Context(), wholeTrace()), "it asks to be tried again in")
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		require.ErrorIs(t, sender.Try(ctx, wholeTrace().Seal(), &tracing.Receipt{}), context.DeadlineExceeded)
		cancel()
		assert.Len(t, e.spans, 1, after)
	}
}

func TestSendDoesNotRepeatWhatOTLPCallsFinal(t *testing.T) {
	sender, e := overHTTP(t, func(w http.ResponseWriter, _ int) { w.WriteHeader(http.StatusUnauthorized) })
	require.ErrorContains(t, sender.Send(t.Context(), wholeTrace()), "401 Unauthorized")
	assert.Len(t, e.spans, 1)

	sender, e = overGRPC(t, func(int) (*collectorpb.ExportTraceServiceResponse, error) {
		return nil, status.Error(codes.ResourceExhausted, "no quota left")
	})
	require.ErrorContains(t, sender.Send(t.Context(), wholeTrace()), "no quota left")
	assert.Len(t, e.spans, 1)
}

func TestAPartialSuccessOverGRPC(t *testing.T) {
	sender, e := overGRPC(t, func(number int) (*collectorpb.ExportTraceServiceResponse, error) {
		return partial(int64(number), "an attribute is deprecated"), nil
	})
	var log bytes.Buffer
	sender.Log = slog.New(slog.NewTextHandler(&log, nil))
	require.NoError(t, sender.Send(t.Context(), wholeTrace()))
	assert.Contains(t, log.String(), "an attribute is deprecated")
	require.ErrorIs(t, sender.Send(t.Context(), wholeTrace()), tracing.ErrRejected)
	assert.Len(t, e.spans, 2)
}

func TestTheVariablesForTLSAndTheTimeoutApplyToHTTP(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if r.Header.Get("Hang") != "" {
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	try := func() error { return senderTo(t, server.URL).Try(t.Context(), wholeTrace().Seal(), &tracing.Receipt{}) }
	require.ErrorContains(t, try(), "certificate")

	authority := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE", authority)
	require.NoError(t, try())

	t.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "Hang=yes")
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "50")
	require.ErrorIs(t, try(), context.DeadlineExceeded)
}

func TestAKubeletsClockOffsetIsOnTheRoot(t *testing.T) {
	o := judged(consolidation())
	for _, offset := range []float64{0, -300} {
		o.ClockOffsetSeconds = offset
		var text bytes.Buffer
		require.NoError(t, tracing.WriteJSON(&text, tracing.Whole(o, nil)))
		assert.Equal(t, offset != 0, bytes.Contains(text.Bytes(), []byte(`"nodeobit.clock_offset_seconds","value":{"doubleValue":-300}`)))
		assert.Equal(t, offset != 0, bytes.Contains(text.Bytes(), []byte("clock_offset")))
	}
}
