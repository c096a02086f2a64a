package alerts

import (
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

// mostPools keeps pools that come and go from adding series for ever.
const mostPools = 100

var durationBuckets = []float64{1, 2.5, 5, 10, 20, 30, 45, 60, 90, 120, 300, 600, 1800, 3600, 4 * 3600, 24 * 3600}

// totals are the long-lived counters. They are not safe for concurrent use.
type totals struct {
	disruptions, findings, actions *prometheus.CounterVec
	durations, steps               *prometheus.HistogramVec
	pools                          map[string]bool
	costs                          []*workloadCounter
	leaving, births                *prometheus.CounterVec
	birthDurations, birthSteps     *prometheus.HistogramVec
}

func newTotals(r prometheus.Registerer) *totals {
	histograms := func(m metric.Metric, buckets []float64) *prometheus.HistogramVec {
		h := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: m.Name, Help: m.Help, Buckets: buckets}, m.Labels)
		r.MustRegister(h)
		return h
	}
	t := &totals{
		metric.Disruptions.NewCounters(r), metric.Findings.NewCounters(r), metric.Actions.NewCounters(r),
		histograms(metric.DisruptionDuration, durationBuckets), histograms(metric.StepDuration, durationBuckets), map[string]bool{},
		newWorkloadCounters(r), metric.Leaving.NewCounters(r), metric.Births.NewCounters(r),
		histograms(metric.BirthDuration, birthBuckets), histograms(metric.BirthStepDuration, birthBuckets),
	}
	for _, rule := range rules.All() {
		t.findings.WithLabelValues(string(rule.Name), string(rule.Severity))
	}
	for _, name := range lifecycle.StepNames() {
		if !(lifecycle.Step{Name: name}).IsMark() {
			t.steps.WithLabelValues(string(name))
		}
	}
	return t
}

// announce starts an open disruption's counters at 0, since increase() misses a series that appears at 1.
func (t *totals) announce(o *rules.Obituary) {
	outcome := o.Outcome
	if outcome == lifecycle.OutcomeInProgress {
		outcome = lifecycle.OutcomeTerminated
	}
	t.disruptionsLike(o, outcome)
	t.durations.WithLabelValues(string(o.Cause))
	for _, f := range o.Findings {
		t.findings.WithLabelValues(string(f.Rule), string(f.Severity))
	}
	for _, a := range o.Actions {
		t.actions.WithLabelValues(a.Name, string(a.Result))
	}
}

// exemplar counts with a link to a trace.
type exemplar prometheus.Labels

func exemplarOf(traceID string) exemplar { return exemplar{"trace_id": traceID} }

func (e exemplar) inc(c prometheus.Counter) {
	c.(prometheus.ExemplarAdder).AddWithExemplar(1, prometheus.Labels(e))
}

func (e exemplar) observe(h prometheus.Observer, took time.Duration) {
	h.(prometheus.ExemplarObserver).ObserveWithExemplar(max(took, 0).Seconds(), prometheus.Labels(e))
}

func (t *totals) count(o *rules.Obituary) {
	exemplar := exemplarOf(o.TraceID)
	exemplar.inc(t.disruptionsLike(o, o.Outcome))
	exemplar.observe(t.durations.WithLabelValues(string(o.Cause)), o.End.Sub(o.Start))
	t.eachCost(o, prometheus.Counter.Add)
	for _, step := range o.Steps {
		if !step.Open && !step.IsMark() {
			exemplar.observe(t.steps.WithLabelValues(string(step.Name)), step.End.Sub(step.Start))
		}
	}
	for _, f := range o.Findings {
		exemplar.inc(t.findings.WithLabelValues(string(f.Rule), string(f.Severity)))
	}
	for _, a := range o.Actions {
		exemplar.inc(t.actions.WithLabelValues(a.Name, string(a.Result)))
	}
}

func (t *totals) disruptionsLike(o *rules.Obituary, outcome lifecycle.Outcome) prometheus.Counter {
	return t.disruptions.WithLabelValues(string(o.Cause), strconv.FormatBool(o.Planned), string(outcome), t.poolOf(o.Pool))
}

func (t *totals) poolOf(name string) string {
	pool := strings.ToValidUTF8(name, "?")
	if len(t.pools) < mostPools {
		t.pools[pool] = true
	} else if !t.pools[pool] {
		pool = other
	}
	return pool
}
