package metric

import "github.com/prometheus/client_golang/prometheus"

// Opts describes the metric to client_golang.
func (m Metric) Opts() prometheus.Opts { return prometheus.Opts{Name: m.Name, Help: m.Help} }

// NewCounters returns the metric as counters, registered.
func (m Metric) NewCounters(r prometheus.Registerer) *prometheus.CounterVec {
	counters := prometheus.NewCounterVec(prometheus.CounterOpts(m.Opts()), m.Labels)
	r.MustRegister(counters)
	return counters
}

// NewGauge returns a metric that has no labels as a gauge, registered.
func (m Metric) NewGauge(r prometheus.Registerer) prometheus.Gauge {
	gauge := prometheus.NewGauge(prometheus.GaugeOpts(m.Opts()))
	r.MustRegister(gauge)
	return gauge
}

// Results counts attempts, for a metric whose one label is the result.
type Results struct{ ok, failed prometheus.Counter }

// NewResults returns both counters at 0, registered.
func (m Metric) NewResults(r prometheus.Registerer) Results {
	counters := m.NewCounters(r)
	return Results{counters.WithLabelValues("ok"), counters.WithLabelValues("failed")}
}

// Count counts one attempt.
func (r Results) Count(err error) {
	if err != nil {
		r.failed.Inc()
	} else {
		r.ok.Inc()
	}
}
