package alerts

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

var birthBuckets = []float64{2.5, 5, 10, 15, 20, 30, 45, 60, 90, 120, 180, 300, 600, 1800}

// joining picks the births whose symptoms may be suppressed, oldest first. The newest Node under a name decides.
func joining(births []*rules.Birth, behind error, now time.Time) []*rules.Birth {
	if behind != nil {
		return nil
	}
	latest := map[string]*rules.Birth{}
	for _, b := range births {
		if other := latest[b.Node]; other == nil || b.NodeCreated.After(other.NodeCreated) {
			latest[b.Node] = b
		}
	}
	maps.DeleteFunc(latest, func(_ string, b *rules.Birth) bool { return !maySuppress(b.Symptoms, b.AsOf, now) })
	return slices.SortedFunc(maps.Values(latest), func(a, b *rules.Birth) int {
		return cmp.Or(a.NodeCreated.Compare(b.NodeCreated), cmp.Compare(a.Node, b.Node))
	})
}

func (g *gauges) writeJoining(joining []*rules.Birth) {
	each(g, joining, func(b *rules.Birth) { g.set(&metric.NodeJoining, 1, b.Node) })
	each(g, joining, func(b *rules.Birth) {
		for _, p := range b.ExpectedPods() {
			g.set(&metric.PodJoining, 1, p.Namespace, p.Name)
		}
	})
}

// writeStalls leaves out a finding that is over: nothing is left to do about it.
func (g *gauges) writeStalls(births []*rules.Birth) {
	for _, b := range births {
		step, holdup := b.Waiting()
		for _, f := range b.Findings {
			object := holdup.Name
			if object == "" && len(f.Objects) > 0 {
				object = f.Objects[0].Namespace + "/" + f.Objects[0].Name
			}
			if f.Ongoing {
				g.set(&metric.BirthFinding, 1, b.Name(), b.Pool, string(f.Rule), string(f.Severity), string(step), string(holdup.On), object)
			}
		}
	}
}

// CountBirth adds a birth that has ended to the totals. Only one replica may count it.
func (m *Metrics) CountBirth(b *rules.Birth) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	t, exemplar := m.totals, exemplarOf(b.TraceID)
	pool := t.poolOf(b.Pool)
	exemplar.inc(t.births.WithLabelValues(pool, string(b.Outcome)))
	if b.Outcome == lifecycle.BirthJoined {
		exemplar.observe(t.birthDurations.WithLabelValues(pool), b.Took())
	}
	for _, step := range b.Steps {
		if !step.Open {
			exemplar.observe(t.birthSteps.WithLabelValues(pool, string(step.Name)), step.End.Sub(step.Start))
		}
	}
	for _, f := range b.Findings {
		exemplar.inc(t.findings.WithLabelValues(string(f.Rule), string(f.Severity)))
	}
}

// announceBirth starts an open birth's counters at 0, as announce does.
func (t *totals) announceBirth(b *rules.Birth) {
	if !b.End.IsZero() {
		return
	}
	pool := t.poolOf(b.Pool)
	t.births.WithLabelValues(pool, string(lifecycle.BirthJoined))
	t.birthDurations.WithLabelValues(pool)
	for _, step := range b.Steps {
		t.birthSteps.WithLabelValues(pool, string(step.Name))
	}
}

// silencesOfBirth returns at most two: one for the node, and one for its DaemonSet pods.
func (s *Silencer) silencesOfBirth(b *rules.Birth) []due {
	d := due{traceID: b.TraceID, until: b.Symptoms.Until, record: func(a lifecycle.Action) { s.options.Record.NoteBirthAction(b, a) }}
	const reason = "the node is joining"
	silences := s.silence(d, "new node "+b.Node, reason, s.options.NodeAlerts, equal("node", b.Node))
	var namespaces, names []string
	for _, p := range b.ExpectedPods() {
		namespaces, names = append(namespaces, p.Namespace), append(names, p.Name)
	}
	return append(silences, s.silenceOfPods(d, "new node "+b.Node, reason, namespaces, names)...)
}
