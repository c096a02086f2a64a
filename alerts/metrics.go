package alerts

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/internal/tight"
	"github.com/nodeobit/nodeobit/internal/version"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// linger lets the slowest scrape and a rule's `for` see a finding of a disruption that has closed.
	linger      = 5 * time.Minute
	followEvery = time.Second
)

// Registry has the long-lived metrics, which others may add to.
type Registry interface {
	prometheus.Registerer
	prometheus.Gatherer
}

// Metrics exports the verdicts. It is safe for concurrent use.
type Metrics struct {
	source   Source
	registry Registry

	mutex  sync.Mutex
	totals *totals
	// ended has the disruptions that have an outcome, by trace ID, since the source forgets them sooner.
	ended map[string]endedDisruption
	// followed has the verdicts whose counters were started. A verdict is never changed.
	followed map[string]*rules.Obituary
}

// endedDisruption lingers from the time at which it was first seen closed.
type endedDisruption struct {
	*rules.Obituary
	at time.Time
}

// NewMetrics adds the long-lived metrics to the registry.
func NewMetrics(source Source, registry Registry) *Metrics {
	build := prometheus.NewGaugeVec(prometheus.GaugeOpts(metric.Build.Opts()), metric.Build.Labels)
	build.WithLabelValues(version.String()).Set(1)
	registry.MustRegister(build, prometheus.NewGaugeFunc(prometheus.GaugeOpts(metric.WatchesCurrent.Opts()), func() float64 {
		if _, behind := source.Obituaries(); behind != nil {
			return 0
		}
		return 1
	}))
	return &Metrics{
		source: source, registry: registry, totals: newTotals(registry), ended: map[string]endedDisruption{},
		followed: map[string]*rules.Obituary{},
	}
}

// Count adds a closed disruption to the totals. Only one replica may count it.
func (m *Metrics) Count(o *rules.Obituary) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.totals.count(o)
	m.ended[o.TraceID] = endedDisruption{o.Outline(), o.AsOf}
}

// Run notes the disruptions that end between scrapes, until the context ends.
func (m *Metrics) Run(ctx context.Context) {
	every(ctx, followEvery, func() {
		current, _ := m.source.Obituaries()
		m.follow(current)
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.totals.dropUnused()
	})
}

func every(ctx context.Context, interval time.Duration, do func()) {
	ticks := time.NewTicker(interval)
	defer ticks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
			do()
		}
	}
}

// follow takes the source's disruptions, and returns those to show.
func (m *Metrics) follow(current []*rules.Obituary) []*rules.Obituary {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, b := range m.source.Births() {
		m.totals.announceBirth(b)
	}
	now, inSource := time.Now(), make(map[string]bool, len(current))
	for _, o := range current {
		if inSource[o.TraceID] = true; m.followed[o.TraceID] != o {
			m.followed[o.TraceID] = o
			m.note(o)
		}
	}
	maps.DeleteFunc(m.followed, func(id string, _ *rules.Obituary) bool { return !inSource[id] })
	// The source keeps a closed disruption for as long as its trace cannot be sent.
	shown := slices.DeleteFunc(slices.Clone(current), func(o *rules.Obituary) bool {
		ended, ok := m.ended[o.TraceID]
		return o.Closed && !o.Symptoms.Expected && ok && now.Sub(ended.at) > linger
	})
	for id, o := range m.ended {
		switch {
		case inSource[id]:
		case now.Sub(o.at) > linger:
			delete(m.ended, id)
		case !o.Closed || !o.IsOutline:
			closed := *o.Outline()
			closed.Closed = true
			m.ended[id] = endedDisruption{&closed, o.at}
			shown = append(shown, &closed)
		default:
			shown = append(shown, o.Obituary)
		}
	}
	m.ended, m.followed = tight.Map(m.ended), tight.Map(m.followed)
	return shown
}

func (m *Metrics) note(o *rules.Obituary) {
	m.totals.announce(o)
	known, ok := m.ended[o.TraceID]
	if len(o.Harms) > 0 || !o.End.IsZero() && !ok {
		m.totals.announceCosts(o)
	}
	switch {
	case o.End.IsZero():
		delete(m.ended, o.TraceID)
	case !ok || !known.Closed:
		m.ended[o.TraceID] = endedDisruption{o, o.AsOf}
	case o.Closed: // sharing the source's copy halves the memory of a mass rotation
		m.ended[o.TraceID] = endedDisruption{o, known.at}
	}
}
