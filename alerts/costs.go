package alerts

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// mostWorkloads is how many each metric names. As many namespaces again get a series for their other workloads.
	mostWorkloads = 500
	// unusedFor is when a workload's series makes room for another's.
	unusedFor = 24 * time.Hour
	other     = "(other)"
)

// workloadCounter has a bounded number of series. It is not safe for concurrent use.
type workloadCounter struct {
	*prometheus.CounterVec
	value func(rules.Cost) float64
	// workloads and namespaces have when each series was last used.
	workloads, namespaces map[lifecycle.Workload]time.Time
}

func newWorkloadCounters(r prometheus.Registerer) (counters []*workloadCounter) {
	add := func(m metric.Metric, value func(rules.Cost) float64) {
		counters = append(counters,
			&workloadCounter{m.NewCounters(r), value, map[lifecycle.Workload]time.Time{}, map[lifecycle.Workload]time.Time{}})
	}
	add(metric.WorkloadOutage, func(c rules.Cost) float64 { return c.OutageSeconds })
	add(metric.WorkloadMoves, func(c rules.Cost) float64 { return float64(c.Pods) })
	add(metric.WorkLost, func(c rules.Cost) float64 { return float64(c.WorkLost) })
	return counters
}

// of returns the workload's series, which starts at 0.
func (c *workloadCounter) of(w lifecycle.Workload) prometheus.Counter {
	w = rules.OverAllRuns(w)
	rest := lifecycle.Workload{Namespace: w.Namespace, Name: other}
	switch {
	case hasRoom(c.workloads, w):
	case hasRoom(c.namespaces, rest):
		w = rest
	default:
		w = lifecycle.Workload{Namespace: other, Name: other}
	}
	return c.WithLabelValues(labelsOf(w)...)
}

func hasRoom(used map[lifecycle.Workload]time.Time, w lifecycle.Workload) bool {
	if _, known := used[w]; !known && len(used) >= mostWorkloads {
		return false
	}
	used[w] = time.Now()
	return true
}

func labelsOf(w lifecycle.Workload) []string {
	return []string{strings.ToValidUTF8(w.Namespace, "?"), strings.ToValidUTF8(w.Kind, "?"), strings.ToValidUTF8(w.Name, "?")}
}

func (c *workloadCounter) dropUnused() {
	for _, used := range []map[lifecycle.Workload]time.Time{c.workloads, c.namespaces} {
		for w, at := range used {
			if time.Since(at) > unusedFor {
				delete(used, w)
				c.DeleteLabelValues(labelsOf(w)...)
			}
		}
	}
}

// eachCost visits the series that the disruption adds to.
func (t *totals) eachCost(o *rules.Obituary, visit func(prometheus.Counter, float64)) {
	for w, cost := range o.Costs() {
		for _, c := range t.costs {
			if value := c.value(cost); value > 0 {
				visit(c.of(w), value)
			}
		}
	}
	visit(t.leaving.WithLabelValues(t.poolOf(o.Pool)), o.Leaving().Seconds())
}

// announceCosts starts the series at 0 once a workload is hurt or the outcome is known, so that a scrape sees them rise.
func (t *totals) announceCosts(o *rules.Obituary) {
	t.eachCost(o, func(prometheus.Counter, float64) {})
}

func (t *totals) dropUnused() {
	for _, c := range t.costs {
		c.dropUnused()
	}
}
