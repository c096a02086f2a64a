package alerts

import (
	"strconv"
	"strings"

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
	leaving                        *prometheus.CounterVec
}

func newTotals(r prometheus.Registerer) *totals {
	histograms := func(m metric.Metric) *prometheus.HistogramVec {
		h := prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: m.Name, Help: m.Help, Buckets: durationBuckets}, m.Labels)
		r.MustRegister(h)
		return h
	}
	t := &totals{
		metric.Disruptions.NewCounters(r), metric.Findings.NewCounters(r), metric.Actions.NewCounters(r),
		histograms(metric.DisruptionDuration), histograms(metric.StepDuration), map[string]bool{},
		newWorkloadCounters(r), metric.Leaving.NewCounters(r),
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

func (t *totals) count(o *rules.Obituary) {
	exemplar := prometheus.Labels{"trace_id": o.TraceID}
	inc := func(c prometheus.Counter) { c.(prometheus.ExemplarAdder).AddWithExemplar(1, exemplar) }
	observe := func(h prometheus.Observer, seconds float64) {
		h.(prometheus.ExemplarObserver).ObserveWithExemplar(max(seconds, 0), exemplar)
	}
	inc(t.disruptionsLike(o, o.Outcome))
	observe(t.durations.WithLabelValues(string(o.Cause)), o.End.Sub(o.Start).Seconds())
	t.eachCost(o, prometheus.Counter.Add)
	for _, step := range o.Steps {
		if !step.Open && !step.IsMark() {
			observe(t.steps.WithLabelValues(string(step.Name)), step.End.Sub(step.Start).Seconds())
		}
	}
	for _, f := range o.Findings {
		inc(t.findings.WithLabelValues(string(f.Rule), string(f.Severity)))
	}
	for _, a := range o.Actions {
		inc(t.actions.WithLabelValues(a.Name, string(a.Result)))
	}
}

func (t *totals) disruptionsLike(o *rules.Obituary, outcome lifecycle.Outcome) prometheus.Counter {
	return t.disruptions.WithLabelValues(string(o.Cause), strconv.FormatBool(o.Planned), string(outcome), t.poolOf(o))
}

func (t *totals) poolOf(o *rules.Obituary) string {
	pool := strings.ToValidUTF8(o.Pool, "?")
	if len(t.pools) < mostPools {
		t.pools[pool] = true
	} else if !t.pools[pool] {
		pool = other
	}
	return pool
}
