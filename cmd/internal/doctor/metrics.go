package doctor

import (
	"bytes"
	"context"
	"net"
	"slices"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodeobit/nodeobit/alerts/metric"
)

// metrics is one replica's, by name. They show what only the pod can know: whether its own requests succeed.
// Many clusters do not let the API server reach that port, so no check may depend on them alone. Nil has no series.
type metrics map[string]*dto.MetricFamily

// sum adds up the series that have all these label values.
func (m metrics) sum(family metric.Metric, values ...string) (sum int) {
	for _, series := range m[family.Name].GetMetric() {
		lacks := func(value string) bool {
			return !slices.ContainsFunc(series.GetLabel(), func(l *dto.LabelPair) bool { return l.GetValue() == value })
		}
		if !slices.ContainsFunc(values, lacks) {
			sum += int(series.GetGauge().GetValue() + series.GetCounter().GetValue())
		}
	}
	return sum
}

// readLeader returns the leader's metrics, or nil. Only the leader sends traces and keeps silences.
func (e *exam) readLeader(ctx context.Context) metrics {
	_, _ = e.livingLeader() // one may be about to take over; the check of the leader reports it
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	pods, _ := e.pods() // the check of the pods reports it
	for _, pod := range pods {
		if pod.Status.Phase != corev1.PodRunning {
			continue
		}
		if m, err := e.readMetrics(ctx, pod.Name); err == nil && m.sum(metric.Leader) == 1 {
			return m
		}
	}
	return nil
}

func (e *exam) readMetrics(ctx context.Context, pod string) (metrics, error) {
	_, port, err := net.SplitHostPort(e.settings.MetricsAddress)
	if err != nil {
		return nil, err
	}
	text, err := e.client.CoreV1().Pods(e.namespace()).ProxyGet("http", pod, port, "metrics", nil).DoRaw(ctx)
	if err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	return parser.TextToMetricFamilies(bytes.NewReader(text))
}
