// Package collector runs a real OpenTelemetry Collector and reads back the spans that it received.
package collector

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

const config = `
receivers:
  otlp:
    protocols:
      grpc: {endpoint: %q}
      http: {endpoint: %q}
exporters:
  file: {path: %q, append: true, flush_interval: 50ms}
service:
  telemetry:
    metrics: {level: none}
  pipelines:
    traces: {receivers: [otlp], exporters: [file]}
`

// Collector keeps its ports and its spans when it is stopped and started again. Stop flushes; Kill may lose the last 50 ms.
type Collector struct {
	*process.Process
	// GRPCAddress and HTTPAddress are the OTLP receivers, as host:port.
	GRPCAddress, HTTPAddress string

	t     testing.TB
	spans string
}

// Start runs a Collector. Each overlay is YAML that is merged over its configuration, say to add a processor.
func Start(t testing.TB, overlays ...string) *Collector {
	t.Helper()
	dir := process.Dir(t, "spans")
	c := &Collector{t: t, GRPCAddress: process.FreeAddress(t), HTTPAddress: process.FreeAddress(t),
		spans: filepath.Join(dir, "spans.jsonl")}
	var args []string
	for i, text := range append([]string{fmt.Sprintf(config, c.GRPCAddress, c.HTTPAddress, c.spans)}, overlays...) {
		path := filepath.Join(dir, fmt.Sprintf("config-%d.yaml", i))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		args = append(args, "--config=file:"+path)
	}
	c.Process = process.Start(t, process.Spec{
		Path: programs.Collector.Path(t), Args: args,
		Ready: func() bool { return listens(c.GRPCAddress) && listens(c.HTTPAddress) },
	})
	return c
}

// GRPCEnv is the standard variables that send spans here over gRPC.
func (c *Collector) GRPCEnv() []string {
	return []string{"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + c.GRPCAddress, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc"}
}

// HTTPEnv is the standard variables that send spans here over HTTP.
func (c *Collector) HTTPEnv() []string {
	return []string{"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + c.HTTPAddress, "OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"}
}

// Raw is everything received so far, as lines of OTLP JSON.
func (c *Collector) Raw() string {
	c.t.Helper()
	content, err := os.ReadFile(c.spans)
	if !errors.Is(err, fs.ErrNotExist) {
		require.NoError(c.t, err)
	}
	return string(content)
}

// Spans is every span received so far but those of births, in order of arrival and with any repeats.
func (c *Collector) Spans() []Span {
	c.t.Helper()
	return c.spansOf(false)
}

// Births groups the spans of births by trace.
func (c *Collector) Births() []Trace {
	c.t.Helper()
	traces, err := group(c.spansOf(true))
	require.NoError(c.t, err)
	return traces
}

func (c *Collector) spansOf(births bool) []Span {
	c.t.Helper()
	spans, err := parse(c.Raw())
	require.NoError(c.t, err)
	return slices.DeleteFunc(spans, func(s Span) bool { return births != (s.Attributes["nodeobit.birth"] == "true") })
}

// Traces groups the spans by trace. A span that came twice is listed once, and fails the test if the copies differ.
func (c *Collector) Traces() []Trace {
	c.t.Helper()
	traces, err := group(c.Spans())
	require.NoError(c.t, err)
	return traces
}

// TracesOf returns the traces that name the node in k8s.node.name.
func (c *Collector) TracesOf(node string) (traces []Trace) {
	c.t.Helper()
	for _, trace := range c.Traces() {
		if trace.isAbout(node) {
			traces = append(traces, trace)
		}
	}
	return traces
}

// WaitTrace waits for a trace of the node that has its root span.
func (c *Collector) WaitTrace(node string) (found Trace) {
	c.t.Helper()
	wait.Until(c.t, "the trace of "+node, func() bool {
		for _, found = range c.TracesOf(node) {
			if found.Root() != nil {
				return true
			}
		}
		return false
	})
	return found
}

// WaitBirth waits for the trace of the node's birth.
func (c *Collector) WaitBirth(node string) (found Trace) {
	c.t.Helper()
	wait.Until(c.t, "the birth of "+node, func() bool {
		for _, found = range c.Births() {
			if found.isAbout(node) && found.Root() != nil {
				return true
			}
		}
		return false
	})
	return found
}

func listens(address string) bool {
	conn, err := net.Dial("tcp", address)
	return err == nil && conn.Close() == nil
}
