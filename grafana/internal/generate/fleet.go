package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"

	"github.com/nodeobit/nodeobit/alerts/metric"
)

const (
	ofPools    = `pool=~"$pool"`
	inProgress = `outcome="in-progress"`
)

func fleetDashboard() *dashboard.DashboardBuilder {
	closed := series(metric.Disruptions, ofPools)
	return newBoard("nodeobit-fleet", "Fleet", "Why nodes leave the cluster, how long that takes, and what is stuck.", "now-24h").
		WithVariable(manyOf(labelVariable("pool", "Pool", series(metric.Info)), ".*")).
		WithPanel(figure("In progress", "Disruptions that have no outcome yet.",
			orZero("count("+maxBy("trace_id", series(metric.Info, ofPools, inProgress))+")"))).
		WithPanel(figure("Closed", "Disruptions that closed in the time range.", orZero(inRange(closed)))).
		WithPanel(figure("Unplanned", "Those of them that nobody planned.",
			orZero(inRange(series(metric.Disruptions, ofPools, `planned="false"`)))).Thresholds(colours("green", "red"))).
		WithPanel(figure("Pages and tickets", "Critical and warning findings of closed disruptions, in all pools.",
			inRange(series(metric.Findings, `severity!="info"`))).Thresholds(colours("green", "orange"))).
		WithPanel(openNow().panel(24)).
		WithPanel(rotationProgress().Span(12)).
		WithPanel(listing{
			title: "Why the rest wait", description: "What holds each rotation up, and the first object to blame.",
			expr:   maxBy("pool, reason, object", series(metric.RotationWaiting, ofPools)),
			labels: []string{"pool", "reason", "object"}, value: "nodes", unit: "none", empty: "No rotation waits",
		}.panel(6)).
		WithPanel(listing{
			title: "Harm of each rotation", description: "For how long workloads were down in it so far.",
			expr:   maxBy("pool", series(metric.RotationOutage, ofPools)),
			labels: []string{"pool"}, value: "down for", unit: "s", empty: "No rotation is under way",
		}.panel(6)).
		WithPanel(bars("By cause", "Disruptions, counted when they close.", "cause", closed)).
		WithPanel(bars("By pool", "Disruptions, counted when they close.", "pool", closed)).
		WithPanel(bars("By outcome", "Disruptions, counted when they close.", "outcome", closed)).
		WithRow(row("How long it takes, in all pools")).
		WithPanel(latency("Steps", "step", metric.StepDuration)).
		WithPanel(latency("Whole disruptions", "cause", metric.DisruptionDuration)).
		WithRow(row("Births")).
		WithPanel(latency("Births", "pool", metric.BirthDuration, ofPools)).
		WithPanel(latency("Steps of births", "pool, step", metric.BirthStepDuration, ofPools)).
		WithPanel(listing{
			title: "Stalled births", description: "The new nodes that did not join in time, and what they waited on.",
			expr:   milliseconds(latest("node", "pool, step, waiting_on, object", series(metric.BirthFinding, ofPools))),
			labels: []string{"node", "pool", "step", "waiting_on", "object"},
			value:  "last seen", unit: dateUnit, empty: "No birth has stalled",
		}.panel(24)).
		WithRow(row("In the time range")).
		WithPanel(disruptions("Every disruption. Click a node for its story.", ofPools).panel(24).Height(10)).
		WithPanel(listing{
			title: "Findings", description: "What the rules found, with the first blocker or victim.",
			expr: described(milliseconds(latest("node, trace_id, rule", "severity, namespace, object", series(metric.Finding))),
				"pool", ofPools),
			labels: []string{"node", "rule", "severity", "namespace", "object", "pool", "trace_id"},
			value:  "last seen", unit: dateUnit, empty: "No findings",
		}.panel(24))
}

func rotationProgress() *timeseries.PanelBuilder {
	nodes := maxBy("pool, state", series(metric.RotationNodes, ofPools))
	return lines("Rotations", "Each pool's drifted nodes: done, under way and still to go.", "none").
		WithTarget(overTime(nodes, legendOf("pool, state")))
}

func openNow() listing {
	waiting := maxBy("node, trace_id, step, object_kind, namespace, object", series(metric.Waiting))
	between := maxBy("node, trace_id", series(metric.Start)) + " and on (trace_id) " + series(metric.Info, inProgress)
	return listing{
		title: "Open now", description: "What each open disruption waits on, and for how long it has.",
		expr:   described(fmt.Sprintf("time() - (%s or on (trace_id) (%s))", waiting, between), "cause, pool", ofPools),
		labels: []string{"node", "cause", "pool", "step", "object_kind", "namespace", "object", "trace_id"},
		value:  "for", unit: "s", empty: "Nothing is open",
	}
}

func latency(title, label string, histogram metric.Metric, matchers ...string) *timeseries.PanelBuilder {
	buckets := named(histogram.Name+"_bucket", matchers...)
	expr := fmt.Sprintf("histogram_quantile(0.95, sum by (le, %s) (rate(%s[$__rate_interval])))", label, buckets)
	return lines(title+", 95th percentile", "Measured when each has ended. Each diamond is an exemplar that leads to its trace.", "s").
		Span(12).ShowPoints(common.VisibilityModeAlways).WithTarget(overTime(expr, legendOf(label)).Exemplar(true))
}
