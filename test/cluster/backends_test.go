package cluster_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/programs"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

// sendRecordings sends the traces of the recordings that match the pattern over OTLP/HTTP, as if they had just ended.
func sendRecordings(t *testing.T, pattern, address string) (sent int) {
	t.Helper()
	recordings, err := filepath.Glob(filepath.Join(programs.Root(t), "test/testdata/cases", pattern, "watch.jsonl.gz"))
	require.NoError(t, err)
	for _, recording := range recordings {
		result := process.Run(t, process.Spec{
			Path: programs.Nodeobit(t), Args: []string{"audit", "--send", "--shift-to-now", "-o", "json", recording},
			Env: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + address},
		})
		require.Zero(t, result.ExitCode, result.Stderr)
		var report struct{ Disruptions []struct{} }
		require.NoError(t, json.Unmarshal([]byte(result.Stdout), &report))
		sent += len(report.Disruptions)
	}
	require.Positive(t, sent)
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
