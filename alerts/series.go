package alerts

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/VictoriaMetrics/metrics"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/internal/plain"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	mostPods     = 150
	longestLabel = 300
	usualName    = 256
)

var escapeLabel = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// series is a set of short-lived gauges, which is made for one scrape or push and then dropped.
type series struct{ *metrics.Set }

func newSeries() series { return series{metrics.NewSet()} }

func (s series) gauge(m metric.Metric, values ...string) *metrics.Gauge {
	return s.GetOrCreateGauge(string(appendName(make([]byte, 0, usualName), m, values...)), nil)
}

func appendName(name []byte, m metric.Metric, values ...string) []byte {
	name = append(append(name, m.Name...), '{')
	for i, label := range m.Labels {
		name = append(appendLabel(name, label, values[i]), ',')
	}
	return append(name[:len(name)-1], '}')
}

func appendLabel(text []byte, name, value string) []byte {
	text = append(append(text, name...), `="`...)
	return append(append(text, escapeLabel.Replace(plain.Text(value[:min(len(value), longestLabel)]))...), '"')
}

func suppressionSeries(suppressed []*rules.Obituary, surging []surge, joining []*rules.Birth) series {
	s := newSeries()
	for _, b := range joining {
		s.addJoining(b)
	}
	for _, o := range suppressed {
		s.addSuppression(o)
	}
	for _, d := range surging {
		s.gauge(metric.DeploymentSurging, d.Namespace, d.Name).Set(float64(d.pods))
	}
	return s
}

// disruptionSeries stops short if the context ends, since a mass rotation has thousands.
func disruptionSeries(ctx context.Context, shown, suppressed []*rules.Obituary) series {
	isExpected := make(map[*rules.Obituary]bool, len(suppressed))
	for _, o := range suppressed {
		isExpected[o] = true
	}
	s := newSeries()
	for _, o := range shown {
		if ctx.Err() == nil {
			s.addDisruption(o, isExpected[o])
		}
	}
	return s
}

func (s series) addSuppression(o *rules.Obituary) {
	s.gauge(metric.NodePlanned, o.Node).Set(1)
	for _, p := range daemonSetPods(o) {
		s.gauge(metric.PodPlanned, o.Node, p.Namespace, p.Name, p.Owner).Set(1)
	}
	for _, d := range unavailableOn(o) {
		s.gauge(metric.DaemonSetPlanned, d.namespace, d.name).Inc()
	}
}

func (s series) addDisruption(o *rules.Obituary, isExpected bool) {
	gauge := func(m metric.Metric, values ...string) *metrics.Gauge {
		return s.gauge(m, append([]string{o.Name(), o.TraceID}, values...)...)
	}
	gauge(metric.Info, o.Claim, string(o.Cause), strconv.FormatBool(o.Planned), string(o.Outcome), o.Disruptor,
		o.Pool, o.Zone, o.InstanceType, o.CapacityType).Set(1)
	gauge(metric.Start).Set(float64(o.Start.Unix()))
	gauge(metric.Step, o.Pool).Set(float64(stepValue(o)))
	if step, waits := o.Waiting(); waits {
		on := blockerOf(o, step.Name)
		gauge(metric.Waiting, string(step.Name), on.Kind, on.Namespace, on.Name).Set(float64(step.Start.Unix()))
	}
	if verdict := gauge(metric.Expected, reasonOf(o, isExpected)); isExpected {
		verdict.Set(1)
	}
	for _, f := range o.Findings {
		var first rules.Object
		if len(f.Objects) > 0 {
			first = f.Objects[0]
		}
		gauge(metric.Finding, string(f.Rule), string(f.Severity), first.Kind, first.Namespace, first.Name).Set(1)
	}
	s.RegisterMetricsWriter(func(w io.Writer) { writePods(w, o) })
	for _, a := range o.Actions {
		gauge(metric.Action, a.Name, string(a.Result)).Inc()
	}
}

// writePods streams what would be most of the set: 30,000 series in a mass rotation.
func writePods(w io.Writer, o *rules.Obituary) {
	type shown struct{ namespace, name, role, owner, state, blocker string }
	var namesakes []shown // a StatefulSet reuses its pods' names
	line := make([]byte, 0, usualName)
	for _, p := range shownPods(o) {
		state, blocker := stateOf(o, p)
		if len(namesakes) > 0 && namesakes[0].name != p.Name {
			namesakes = namesakes[:0]
		}
		if key := (shown{p.Namespace, p.Name, string(p.Role), p.Owner, state, blocker}); !slices.Contains(namesakes, key) {
			namesakes = append(namesakes, key)
			line = appendName(line[:0], metric.Pod, o.Name(), o.TraceID, p.Namespace, p.Name, key.role, p.Owner, state, blocker)
			line = append(line, " 1\n"...)
			if _, gone := w.Write(line); gone != nil {
				return
			}
		}
	}
}

func reasonOf(o *rules.Obituary, isExpected bool) string {
	switch {
	case isExpected || o.Symptoms.From.IsZero():
	case o.Closed || !o.End.IsZero():
		return "the disruption is over"
	case o.Symptoms.Expected:
		return "nodeobit's view of the node is not current"
	}
	return o.Symptoms.Reason
}

func stepValue(o *rules.Obituary) int {
	values := metric.StepValues()
	if o.Closed {
		return slices.Index(values, metric.Closed)
	}
	value := slices.Index(values, metric.Between)
	for _, step := range o.Steps {
		if step.Open {
			value = max(value, slices.Index(values, step.Name))
		}
	}
	return value
}

// blockerOf returns the object that an open step waits on; zero if it waits on none, or that is not known.
func blockerOf(o *rules.Obituary, step lifecycle.StepName) rules.Object {
	switch step {
	case lifecycle.StepDrain:
		if o.DrainWait != nil {
			return cmp.Or(o.DrainWait.Blockers[0].By, o.DrainWait.Blockers[0].Pod)
		}
	case lifecycle.StepDetachVolumes:
		for _, v := range o.Volumes {
			if v.Gone.IsZero() {
				return rules.Object{Kind: string(lifecycle.ObjectVolume), Name: v.Name}
			}
		}
	}
	return rules.Object{}
}

func stateOf(o *rules.Obituary, p *lifecycle.Pod) (state, blocker string) {
	if o.DrainWait != nil {
		for _, b := range o.DrainWait.Blockers {
			if b.Pod.Name == p.Name && b.Pod.Namespace == p.Namespace && b.Reason.Blocks() && b.Reason != rules.NoEvictionSeen {
				return "blocked", b.Brief()
			}
		}
	}
	switch {
	case p.Rejected:
		return "rejected", ""
	case !p.Left().IsZero():
		return "gone", ""
	case !p.Stopped().IsZero():
		return "stopping", ""
	case p.Phase == lifecycle.PhasePending:
		return "pending", ""
	}
	return "running", ""
}

func dullness(p *lifecycle.Pod) int {
	switch {
	case p.Left().IsZero():
		return 0
	case p.Role == lifecycle.RoleWorkload:
		return 1
	}
	return 2
}

// shownPods keeps namesakes together.
func shownPods(o *rules.Obituary) []*lifecycle.Pod {
	pods := make([]*lifecycle.Pod, len(o.Pods))
	for i := range o.Pods {
		pods[i] = &o.Pods[i]
	}
	if len(pods) > mostPods {
		slices.SortStableFunc(pods, func(a, b *lifecycle.Pod) int { return cmp.Compare(dullness(a), dullness(b)) })
		pods = pods[:mostPods]
	}
	slices.SortStableFunc(pods, func(a, b *lifecycle.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return pods
}
