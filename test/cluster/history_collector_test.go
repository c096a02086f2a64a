package cluster_test

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodeobit/nodeobit/test/internal/collector"
	"github.com/nodeobit/nodeobit/test/internal/kubelet"
	"github.com/nodeobit/nodeobit/test/internal/process"
	"github.com/nodeobit/nodeobit/test/internal/rig"
	"github.com/nodeobit/nodeobit/test/internal/wait"
)

func TestHistoryWithAFaultyCollector(t *testing.T) {
	t.Parallel()
	c := rig.Start(t, rig.Options{NodeMonitorGracePeriod: neverUnknown})
	spans := collector.Start(t)
	front := startFaultyFront(t, spans.HTTPAddress)
	nodeobit := c.StartNodeobit(rig.Run{Args: []string{"--settle", "1s", "--drained-after", "1h"},
		Env: []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + front.url}})
	disrupt := func(name string) func() { return func() { c.Delete(bareNode(c, name)) } }
	dropped := func(reason string) float64 {
		return nodeobit.Metrics().Sum("nodeobit_traces_dropped_total", "reason", reason)
	}

	// Without the CRD, an orderly stop sends what waits in memory.
	assert.Contains(t, nodeobit.Stderr(), "the NodeDisruption CRD is not installed")
	assert.Contains(t, c.Exec("list").Stderr, "CRD is not installed")
	front.failWith(t, answering(http.StatusServiceUnavailable), disrupt("in-memory"))
	front.fault.Store(nil)
	require.Zero(t, nodeobit.Stop())
	spans.WaitTrace("in-memory")
	nodeobit.Start()
	c.InstallRecordCRD()
	wait.Until(t, "the CRD to be found", func() bool { return nodeobit.Metrics().Sum("nodeobit_records_available") == 1 })
	watching := process.Start(t, c.Command("list", "--watch"))

	spans.Stop()
	const waiting = 30
	for i := range waiting {
		disrupt(fmt.Sprint("waiting-", i))()
	}
	wait.Until(t, "the traces to wait", func() bool { return nodeobit.Metrics().Sum("nodeobit_traces_waiting") == waiting })
	nodeobit.Kill()
	spans.Start()
	front.failWith(t, answering(http.StatusTooManyRequests), nodeobit.Start)
	front.failWith(t, answering(http.StatusServiceUnavailable), func() {})

	// While it hangs, a drain is judged, suppressed and recorded.
	front.failWith(t, hanging, func() {})
	worker := c.BootNodes(kubelet.Config{Name: "worker"})[0]
	c.Deploy(rig.App{Name: "web", On: worker})
	c.BootNode("spare")
	worker.Drain()
	waitSuppressed(t, nodeobit, worker.Name)
	c.WaitRecord(worker.Name, "open")
	assert.Zero(t, nodeobit.Metrics().Sum("nodeobit_traces_sent_total"))
	front.fault.Store(nil)
	nodeobit.Restart() // which spares the test the pause between attempts
	wait.Until(t, "the outbox to empty", func() bool { return nodeobit.Metrics().Sum("nodeobit_traces_sent_total") == waiting })

	// What refuses everything, as a port that wants TLS does, has refused no trace for good.
	front.failWith(t, answering(http.StatusBadRequest), disrupt("misdirected"))
	wait.Until(t, "the failure", func() bool { return nodeobit.Metrics().Sum("nodeobit_trace_send_failures_total") > 0 })
	front.fault.Store(nil)
	c.WaitRecord("misdirected", "done")
	assert.Zero(t, dropped("rejected"))

	// A sign-in page is no delivery, and the collector's Retry-After is kept.
	front.failWith(t, func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
		_, _ = w.Write([]byte("<html><body>Sign in</body></html>"))
		return true
	}, disrupt("signed-out"))
	var throttled atomic.Pointer[time.Time]
	front.failWith(t, func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
		if !throttled.CompareAndSwap(nil, new(time.Now())) {
			assert.GreaterOrEqual(t, time.Since(*throttled.Load()), 6*time.Second)
			return false
		}
		w.Header().Set("Retry-After", "6")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	}, func() {})
	c.WaitRecord("signed-out", "done")
	spans.WaitTrace("signed-out")

	// A request that is refused for one span costs only that span.
	front.failWith(t, func(w http.ResponseWriter, r *http.Request, body []byte) bool {
		return bytes.Contains(body, []byte("lease GC")) && answering(http.StatusBadRequest)(w, r, body)
	}, func() {
		worker.PowerOff()
		worker.Delete()
	})
	c.WaitRecord(worker.Name, "done")
	assert.EqualValues(t, 1, dropped("rejected"))

	front.failWith(t, func(w http.ResponseWriter, _ *http.Request, _ []byte) bool {
		w.Header().Set("Content-Type", "application/x-protobuf")
		_, _ = w.Write([]byte{0x0a, 0x02, 0x08, 0x01}) // partial_success {rejected_spans: 1}
		return true
	}, disrupt("partly-rejected"))
	hits := front.hits.Load()
	c.WaitRecord("partly-rejected", "done")
	assert.Equal(t, hits, front.hits.Load(), "OTLP forbids sending it again")
	assert.EqualValues(t, 2, dropped("rejected"))

	trace := spans.WaitTrace(worker.Name)
	assert.Subset(t, trace.Names(), []string{"drain", "evict"})
	assert.Empty(t, trace.Named("lease GC"))
	assert.Len(t, spans.Traces(), 1+waiting+3)
	assert.Equal(t, waiting, strings.Count(watching.Stdout(), " waiting-"))
	assert.Regexp(t, `(?s)worker +manual +in-progress.*worker +manual +terminated`, watching.Stdout())

	// Retention takes the trace that still waits last.
	front.failWith(t, answering(http.StatusServiceUnavailable), disrupt("unsent"))
	require.Zero(t, nodeobit.Stop())
	nodeobit.Args = append(nodeobit.Args, "--leader-elect", "--max-records", "1")
	nodeobit.Start()
	wait.Until(t, "all records but one to go", func() bool { return nodeobit.Metrics().Sum("nodeobit_records_dropped_total") == waiting+4 })
	assert.Len(t, c.Records("unsent"), 1)
	require.Zero(t, nodeobit.Stop())
	nodeobit.Args = append(nodeobit.Args, "--retention", "1s")
	nodeobit.Start()
	wait.Until(t, "the last record to expire, and be counted", func() bool {
		return nodeobit.Metrics().Sum("nodeobit_records_dropped_total", "held", "unsent") == 1
	})
	assert.Empty(t, c.Records())
}
