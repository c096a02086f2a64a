package alerts

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/lifecycle"
	"github.com/nodeobit/nodeobit/rules"
)

func (g *gauges) writeSuppression(suppressed []*rules.Obituary, surging []surge, joining []*rules.Birth) {
	each(g, suppressed, func(o *rules.Obituary) { g.set(&metric.NodePlanned, 1, o.Node) })
	each(g, suppressed, func(o *rules.Obituary) {
		for _, p := range o.DaemonSetPods() {
			g.set(&metric.PodPlanned, 1, o.Node, p.Namespace, p.Pod, p.Name)
		}
	})
	unavailable := map[daemonSet]float64{}
	each(g, suppressed, func(o *rules.Obituary) {
		for _, d := range unavailableOn(o) {
			unavailable[d]++
		}
	})
	for d, nodes := range unavailable {
		g.set(&metric.DaemonSetPlanned, nodes, d.namespace, d.name)
	}
	each(g, surging, func(d surge) { g.set(&metric.DeploymentSurging, float64(d.pods), d.Namespace, d.Name) })
	g.writeJoining(joining)
}

func (g *gauges) writeDisruptions(shown, suppressed []*rules.Obituary) {
	isExpected := make(map[*rules.Obituary]bool, len(suppressed))
	for _, o := range suppressed {
		isExpected[o] = true
	}
	each(g, shown, func(o *rules.Obituary) {
		g.set(&metric.Info, 1, o.Name(), o.TraceID, o.Claim, string(o.Cause), strconv.FormatBool(o.Planned), string(o.Outcome), o.Disruptor,
			o.Pool, o.Zone, o.InstanceType, o.CapacityType)
	})
	each(g, shown, func(o *rules.Obituary) { g.set(&metric.Start, float64(o.Start.Unix()), o.Name(), o.TraceID) })
	each(g, shown, func(o *rules.Obituary) { g.set(&metric.Step, float64(stepValue(o)), o.Name(), o.TraceID, o.Pool) })
	each(g, shown, g.writeWaiting)
	each(g, shown, func(o *rules.Obituary) {
		value := 0.0
		if isExpected[o] {
			value = 1
		}
		g.set(&metric.Expected, value, o.Name(), o.TraceID, reasonOf(o, isExpected[o]))
	})
	each(g, shown, g.writeFindings)
	each(g, shown, g.writeActions)
	var pods []shownPod
	each(g, shown, func(o *rules.Obituary) {
		pods = appendShownPods(pods[:0], o)
		for _, p := range pods {
			g.set(&metric.Pod, 1, o.Name(), o.TraceID, p.namespace, p.name, string(p.role), p.owner, p.state, p.blocker)
		}
	})
}

func (g *gauges) writeWaiting(o *rules.Obituary) {
	if step, waits := o.Waiting(); waits {
		on := blockerOf(o, step.Name)
		g.set(&metric.Waiting, float64(step.Start.Unix()), o.Name(), o.TraceID, string(step.Name), on.Kind, on.Namespace, on.Name)
	}
}

func (g *gauges) writeFindings(o *rules.Obituary) {
	for _, f := range o.Findings {
		var first rules.Object
		if len(f.Objects) > 0 {
			first = f.Objects[0]
		}
		g.set(&metric.Finding, 1, o.Name(), o.TraceID, string(f.Rule), string(f.Severity), first.Kind, first.Namespace, first.Name)
	}
}

func (g *gauges) writeActions(o *rules.Obituary) {
	counts := map[lifecycle.Action]float64{}
	for _, a := range o.Actions {
		counts[lifecycle.Action{Name: a.Name, Result: a.Result}]++
	}
	for a, count := range counts {
		g.set(&metric.Action, count, o.Name(), o.TraceID, a.Name, string(a.Result))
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
