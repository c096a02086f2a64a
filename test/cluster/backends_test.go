package cluster_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

type sentTrace struct{ Node, NodeClaim string }

// sendRecordings sends the traces of the recordings that match the pattern over OTLP/HTTP, as if they had just ended.
func sendRecordings(t *testing.T, pattern, address string) (sent []sentTrace) {
	t.Helper()
	recordings, err := filepath.Glob(filepath.Join(programs.Root(t), "test/testdata/cases", pattern, "watch.jsonl.gz"))
	require.NoError(t, err)
	for _, recording := range recordings {
		result := process.Run(t, process.Spec{
			Path: programs.Nodeobit(t), Args: []string{"audit", "--send", "--shift-to-now", "-o", "json", recording},
			Env: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + address},
		})
		require.Zero(t, result.ExitCode, result.Stderr)
		var report struct{ Disruptions []sentTrace }
		require.NoError(t, json.Unmarshal([]byte(result.Stdout), &report))
		sent = append(sent, report.Disruptions...)
	}
	require.NotEmpty(t, sent)
	return sent
}

func TestExampleCollectorKeepsDisruptionsAndSamplesTheRest(t *testing.T) {
	t.Parallel()
	backend, direct := collector.Start(t), collector.Start(t)
	address := process.FreeAddress(t)
	process.Start(t, process.Spec{
		Path: programs.Collector.Path(t),
		Args: []string{
			"--config=file:" + filepath.Join(programs.Root(t), "deploy/collector.yaml"),
			"--config=file:" + writeTemporary(t, "ports.yaml", fmt.Sprintf(`
receivers: {otlp: {protocols: {grpc: {endpoint: %q}, http: {endpoint: %q}}}}
service: {telemetry: {metrics: {level: none}}}`, process.FreeAddress(t), address)),
		},
		Env:   []string{"TRACE_BACKEND=" + backend.GRPCAddress},
		Ready: func() bool { return postOrdinaryTraces(address, 0) },
	})

	const ordinary = 200
	require.True(t, postOrdinaryTraces(address, ordinary))
	sendRecordings(t, "watch-consolidation", address)
	sendRecordings(t, "watch-consolidation", direct.HTTPAddress)
	direct.Stop()

	kept := map[bool]int{}
	wait.Until(t, "every span of the disruption to pass the sampler", func() bool {
		clear(kept)
		for _, span := range backend.Spans() {
			kept[span.Name != "GET /"]++
		}
		return kept[true] == len(direct.Spans())
	})
	assert.Positive(t, kept[true])
	wait.Until(t, "every birth to pass it", func() bool { return len(backend.Births()) == len(direct.Births()) })
	assert.NotEmpty(t, backend.Births())
	assert.Less(t, kept[false], ordinary/10, "other traces are sampled")
}

func postOrdinaryTraces(address string, count int) bool {
	spans := make([]string, count)
	for i := range spans {
		spans[i] = fmt.Sprintf(`{"traceId": "%032x", "spanId": "%016[1]x", "name": "GET /"}`, i+1)
	}
	body := `{"resourceSpans": [{"scopeSpans": [{"spans": [` + strings.Join(spans, ",") + `]}]}]}`
	response, err := http.Post("http://"+address+"/v1/traces", "application/json", strings.NewReader(body))
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func writeTemporary(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

const jaegerConfig = `
receivers:
  otlp: {protocols: {http: {endpoint: %q}}}
exporters:
  jaeger_storage_exporter: {trace_storage: memory}
extensions:
  jaeger_storage: {backends: {memory: {memory: {max_traces: 1000}}}}
  jaeger_query: {storage: {traces: memory}, http: {endpoint: %q}, grpc: {endpoint: %q}, max_clock_skew_adjust: 1s, enable_tracing: false}
service:
  extensions: [jaeger_storage, jaeger_query]
  telemetry: {metrics: {level: none}}
  pipelines:
    traces: {receivers: [otlp], exporters: [jaeger_storage_exporter]}
`

type jaegerTrace struct {
	Warnings []string
	Spans    []struct {
		OperationName string
		Warnings      []string
	}
}

func TestJaegerFindsEachTraceByNodeAndHasNoWarnings(t *testing.T) {
	t.Parallel()
	path, err := exec.LookPath("jaeger")
	if err != nil {
		t.Skip("needs Jaeger 2 on PATH")
	}
	otlp, query := process.FreeAddress(t), process.FreeAddress(t)
	process.Start(t, process.Spec{
		Path: path,
		Args: []string{"--config=file:" + writeTemporary(t, "jaeger.yaml", fmt.Sprintf(jaegerConfig, otlp, query, process.FreeAddress(t)))},
		Ready: func() bool {
			return postOrdinaryTraces(otlp, 0) && process.HTTPReady("http://"+query+"/api/services")()
		},
	})

	sent := sendRecordings(t, "watch-*", otlp)
	for _, trace := range sent {
		tags := fmt.Sprintf(`{"k8s.node.name": %q}`, trace.Node)
		if trace.Node == "" {
			tags = fmt.Sprintf(`{"nodeobit.nodeclaim.name": %q}`, trace.NodeClaim)
		}
		found := searchJaeger(t, query, tags)
		assert.NotEmpty(t, found, tags)
		for _, trace := range found {
			assert.Empty(t, trace.Warnings, tags)
			for _, span := range trace.Spans {
				assert.Empty(t, span.Warnings, "%s of %s", span.OperationName, tags)
			}
		}
	}
	t.Logf("checked %d traces", len(sent))
}

func searchJaeger(t *testing.T, address, tags string) []jaegerTrace {
	t.Helper()
	query := url.Values{"service": {"nodeobit"}, "tags": {tags}, "start": {fmt.Sprint(time.Now().Add(-time.Hour).UnixMicro())}}
	response, err := http.Get("http://" + address + "/api/traces?" + query.Encode())
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	require.Equal(t, http.StatusOK, response.StatusCode)
	var answer struct{ Data []jaegerTrace }
	require.NoError(t, json.NewDecoder(response.Body).Decode(&answer))
	return answer.Data
}
