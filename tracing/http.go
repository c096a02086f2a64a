package tracing

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/common/config"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	collectorpb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	statuspb "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

const (
	defaultTimeout  = 10 * time.Second
	largestResponse = 4 << 20
)

// newHTTPClient reads the variables for TLS and the timeout, which the exporter ignores once it is given a client.
func newHTTPClient() (otlptrace.Client, error) {
	milliseconds, err := strconv.ParseUint(cmp.Or(setting("TIMEOUT"), "0"), 10, 31)
	if err != nil {
		return nil, fmt.Errorf("the OTLP timeout is %q: give it in milliseconds, such as 10000", setting("TIMEOUT"))
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig, err = config.NewTLSConfig(&config.TLSConfig{
		CAFile: setting("CERTIFICATE"), CertFile: setting("CLIENT_CERTIFICATE"), KeyFile: setting("CLIENT_KEY"),
	})
	if err != nil {
		return nil, fmt.Errorf("reading the OTLP certificates: %w", err)
	}
	client := &http.Client{
		Transport: responseReader{transport},
		Timeout:   cmp.Or(time.Duration(milliseconds)*time.Millisecond, defaultTimeout),
	}
	return otlptracehttp.NewClient(otlptracehttp.WithHTTPClient(client), otlptracehttp.WithRetry(otlptracehttp.RetryConfig{})), nil
}

// responseReader lets only a full success, or a redirect that keeps the spans, reach the exporter.
type responseReader struct{ next http.RoundTripper }

func (r responseReader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := r.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, largestResponse))
	_ = response.Body.Close()
	if err != nil {
		return nil, err
	}
	response.Body = http.NoBody
	switch code := response.StatusCode; {
	case code == http.StatusTemporaryRedirect, code == http.StatusPermanentRedirect:
	case code/100 == 2:
		err = readSuccess(response, body)
	default:
		err = readFailure(response, body)
	}
	if err != nil {
		return nil, err
	}
	return response, nil
}

func readSuccess(response *http.Response, body []byte) error {
	var answer collectorpb.ExportTraceServiceResponse
	if err := decode(response, body, &answer); err != nil {
		return &failure{message: fmt.Sprintf("the endpoint answered %d with %.60q, which is not an OTLP response: is a sign-in page in the way?",
			response.StatusCode, response.Header.Get("Content-Type"))}
	}
	return PartialSuccessOf(&answer)
}

func readFailure(response *http.Response, body []byte) error {
	code := response.StatusCode
	failed := &failure{message: fmt.Sprint("the endpoint answered ", code, " ", http.StatusText(code))}
	var status statuspb.Status
	if decode(response, body, &status) == nil && status.GetMessage() != "" {
		failed.message += fmt.Sprintf(": %.200q", status.GetMessage())
	} else if mediaType(response) != "text/html" && len(body) > 0 {
		failed.message += fmt.Sprintf(": %.200q", body)
	}
	switch code {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		failed.retryable, failed.retryAfter = true, retryAfter(response.Header.Get("Retry-After"))
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge:
		failed.badRequest = true
	}
	return failed
}

func mediaType(response *http.Response) string {
	name, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return name
}

// decode also takes JSON and an empty body, with which some backends answer protobuf.
func decode(response *http.Response, body []byte, into proto.Message) error {
	switch kind := mediaType(response); {
	case len(body) == 0 && kind != "text/html":
		return nil
	case kind == "application/x-protobuf", kind == "application/protobuf":
		return proto.Unmarshal(body, into)
	case kind == "application/json":
		return protojson.Unmarshal(body, into)
	}
	return errors.New("the body is not OTLP")
}

// retryAfter reads a number of seconds or a date. It is not positive if there is neither.
func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseUint(header, 10, 31) // which gives the largest value for one that is out of range
	return time.Duration(seconds) * time.Second
}
