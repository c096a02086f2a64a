package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"

	"github.com/nodeobit/nodeobit/alerts/metric"
)

const ofNamespaces = `namespace=~"$namespace"`

func workloadsDashboard() *dashboard.DashboardBuilder {
	down, moved := series(metric.WorkloadOutage, ofNamespaces), series(metric.WorkloadMoves, ofNamespaces)
	lost, leaving := series(metric.WorkLost, ofNamespaces), series(metric.Leaving)
	return newBoard("nodeobit-workloads", "Workloads", "Who suffers most from disruptions, what they cost, and whether that gets better.",
		"now-7d").
		WithVariable(manyOf(labelVariable("namespace", "Namespace", series(metric.WorkloadMoves)), ".*")).
		WithPanel(figure("Down for", "The time in which a workload had no pod that served, summed over workloads.",
			orZero(inRange(down))).Unit("s").Thresholds(colours("green", "orange"))).
		WithPanel(figure("Work lost", "Jobs that failed for good, and destroyed pods that had no controller.",
			orZero(inRange(lost))).Thresholds(colours("green", "orange"))).
		WithPanel(figure("Pods moved", "Pods that were evicted, or that went down with their node.", orZero(inRange(moved)))).
		WithPanel(figure("Node-hours leaving", "The time that nodes were paid for while they were leaving, in all namespaces.",
			orZero("sum(increase("+leaving+"[$__range])) / 3600")).Decimals(1)).
		WithRow(row("Who suffers most")).
		WithPanel(ranking("Outages", "The 20 workloads that were down for longest.", down, "down for", "s").panel(8)).
		WithPanel(ranking("Lost work", "The 20 workloads that lost the most work.", lost, "lost", "short").panel(8)).
		WithPanel(ranking("Churn", "The 20 workloads that had the most pods moved.", moved, "pods", "short").panel(8)).
		WithRow(row("Over time")).
		WithPanel(trend("Outages by namespace", "namespace", down).Unit("s")).
		WithPanel(trend("Lost work by namespace", "namespace", lost)).
		WithPanel(trend("Pods moved by namespace", "namespace", moved)).
		WithPanel(trend("Time on leaving nodes, by pool", "pool", leaving).Unit("s"))
}

func ranking(title, description, selector, value, unit string) listing {
	return listing{
		title: title, description: description, value: value, unit: unit, empty: "None",
		expr:   "topk(20, round(sum by (namespace, workload_kind, workload) (increase(" + selector + "[$__range]))) > 0)",
		labels: []string{"namespace", "workload_kind", "workload"},
	}
}

func trend(title, label, selector string) *timeseries.PanelBuilder {
	return bars(title, "Counted when their disruption closes.", label, selector).Span(12).MaxDataPoints(30)
}
