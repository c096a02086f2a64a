package cli_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sendTwoTraces has the collector give its first answer as told, and accept the rest. It returns when each request came.
func sendTwoTraces(t *testing.T, first func(http.ResponseWriter)) (audited, []time.Time) {
	var mutex sync.Mutex
	var arrivals []time.Time
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		if arrivals = append(arrivals, time.Now()); len(arrivals) == 1 {
			first(w)
		}
	}))
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.URL)
	result := runAudit(t, append(evidenceOf(t, "watch-consolidation", "watch-drift"), "--send", "--cause", "underutilized,drifted")...)
	server.Close()
	return result, arrivals
}

func answerWith(contentType, body string) func(http.ResponseWriter) {
	return func(w http.ResponseWriter) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	}
}

func TestSendSaysWhatTheCollectorTook(t *testing.T) {
	for name, c := range map[string]struct {
		first          func(http.ResponseWriter)
		requests, sent int
		failure        string
	}{
		"a sign-in page": {answerWith("text/html", "<html>Sign in</html>"), 1, 0, "is a sign-in page in the way?"},
		"a warning":      {answerWith("application/json", `{"partialSuccess":{"errorMessage":"old"}}`), 2, 2, ""},
		"rejected spans": {answerWith("application/json", `{"partialSuccess":{"rejectedSpans":"1"}}`), 2, 1, "the collector rejected spans"},
	} {
		t.Run(name, func(t *testing.T) {
			result, arrivals := sendTwoTraces(t, c.first)
			assert.Len(t, arrivals, c.requests)
			assert.Equal(t, c.sent, strings.Count(result.stderr, "sent the trace of"), result.stderr)
			assert.Contains(t, result.stderr, c.failure)
			assert.Equal(t, c.failure != "", result.status == 2, result.stderr)
		})
	}
}

func TestSendKeepsToRetryAfter(t *testing.T) {
	result, arrivals := sendTwoTraces(t, func(w http.ResponseWriter) {
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	require.Len(t, arrivals, 3, result.stderr)
	assert.GreaterOrEqual(t, arrivals[1].Sub(arrivals[0]), time.Second)
}
