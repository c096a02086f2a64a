package archive

import (
	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/nodeobit/nodeobit/alerts/metric"
)

// Only the leader moves the counters.
var (
	tracesSent       = metric.TracesSent.NewCounters(metrics.Registry).WithLabelValues()
	traceFailures    = metric.TraceFailures.NewCounters(metrics.Registry).WithLabelValues()
	tracesDropped    = metric.TracesDropped.NewCounters(metrics.Registry)
	tracesWaiting    = metric.TracesWaiting.NewGauge(metrics.Registry)
	recordsKept      = metric.Records.NewGauge(metrics.Registry)
	recordsAvailable = metric.RecordsAvailable.NewGauge(metrics.Registry)
	recordWrites     = metric.RecordWrites.NewCounters(metrics.Registry)
	recordsDropped   = metric.RecordsDropped.NewCounters(metrics.Registry)
)

// The values of the labels.
const (
	droppedRejected = "rejected"
	droppedFull     = "outbox-full"
	droppedLost     = "record-lost"

	writeDone   = "done"
	writeFailed = "failed"

	hadNothing  = "plain"
	hadFindings = "findings"
	hadUnsent   = "unsent"
)

// A counter that starts at its first event hides that event from increase().
func init() {
	for counter, values := range map[*prometheus.CounterVec][]string{
		tracesDropped:  {droppedRejected, droppedFull, droppedLost},
		recordWrites:   {writeDone, writeFailed},
		recordsDropped: {hadNothing, hadFindings, hadUnsent},
	} {
		for _, value := range values {
			counter.WithLabelValues(value)
		}
	}
}
