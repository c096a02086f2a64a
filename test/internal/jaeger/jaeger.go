// Package jaeger runs a real Jaeger, and searches it as its UI does.
package jaeger

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// Jaeger keeps its traces in memory.
type Jaeger struct {
	t                  testing.TB
	grpcAddress, query string
}

// Start runs one until the test ends.
func Start(t testing.TB) *Jaeger {
	t.Helper()
	j := &Jaeger{t: t, grpcAddress: process.FreeAddress(t), query: process.FreeAddress(t)}
	admin := process.FreeAddress(t)
	process.Start(t, process.Spec{
		Path: programs.Jaeger.Path(t),
		Args: []string{
			"--collector.otlp.http.host-port", process.FreeAddress(t), "--collector.otlp.grpc.host-port", j.grpcAddress,
			"--query.http-server.host-port", j.query, "--admin.http.host-port", admin,
			"--query.max-clock-skew-adjustment=1s", // so that a span outside its parent gets a warning
			// These cannot be turned off, and would take the same ports in every test.
			"--collector.grpc-server.host-port", process.FreeAddress(t), "--collector.http-server.host-port", process.FreeAddress(t),
			"--query.grpc-server.host-port", process.FreeAddress(t),
		},
		Env:   []string{"OTEL_TRACES_SAMPLER=always_off"}, // it would send traces of its own to the default port
		Ready: process.HTTPReady("http://" + admin),
	})
	return j
}

// CollectorOverlay has a test's Collector pass its spans on to Jaeger too.
func (j *Jaeger) CollectorOverlay() string {
	return fmt.Sprintf(`
exporters: {otlp_grpc: {endpoint: %q, tls: {insecure: true}}}
service: {pipelines: {traces: {exporters: [file, otlp_grpc]}}}`, j.grpcAddress)
}

// Trace is a trace as the UI gets it.
type Trace struct {
	TraceID  string
	Warnings []string
	Spans    []Span
}

// Span is one of its spans.
type Span struct {
	SpanID, OperationName string
	Warnings              []string
	References            []struct{ RefType, SpanID string }
}

// ParentID is empty for a root.
func (s Span) ParentID() string {
	for _, reference := range s.References {
		if reference.RefType == "CHILD_OF" {
			return reference.SpanID
		}
	}
	return ""
}

// AllWarnings has those of the trace and of its spans.
func (t Trace) AllWarnings() []string {
	all := t.Warnings
	for _, span := range t.Spans {
		for _, warning := range span.Warnings {
			all = append(all, span.OperationName+": "+warning)
		}
	}
	return all
}

// Search returns nodeobit's traces of the last hour that have a span with that attribute.
func (j *Jaeger) Search(attribute, value string) []Trace {
	j.t.Helper()
	query := url.Values{
		"service": {"nodeobit"}, "tag": {attribute + ":" + value}, "start": {fmt.Sprint(time.Now().Add(-time.Hour).UnixMicro())},
	}
	response, err := (&http.Client{Timeout: wait.Limit}).Get("http://" + j.query + "/api/traces?" + query.Encode())
	require.NoError(j.t, err)
	defer func() { _ = response.Body.Close() }()
	require.Equal(j.t, http.StatusOK, response.StatusCode)
	var answer struct{ Data []Trace }
	require.NoError(j.t, json.NewDecoder(response.Body).Decode(&answer))
	return answer.Data
}
