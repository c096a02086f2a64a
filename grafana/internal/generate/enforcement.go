package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"

	"github.com/nodeobit/nodeobit/alerts/metric"
)

func enforcementDashboard() *dashboard.DashboardBuilder {
	board := newBoard("nodeobit-enforcement", "Suppression and enforcement",
		"What nodeobit mutes and changes, and whether it is well.", "now-6h")
	addSuppression(board)
	addActions(board)
	addHealth(board)
	return board
}

func addSuppression(board *dashboard.DashboardBuilder) {
	verdicts := maxBy("node, trace_id, reason", series(metric.Expected))
	board.WithRow(row("Muted now")).
		WithPanel(listing{
			title:       "Nodes whose symptoms are expected",
			description: "Alerts about these nodes are muted, where rules, inhibition or silences are set up for it.",
			expr:        described(verdicts+" == 1", "cause"),
			labels:      []string{"node", "cause", "reason", "trace_id"}, empty: "Nothing is muted",
		}.panel(12)).
		WithPanel(listing{
			title: "Disrupted nodes that are not muted", description: "Disruptions in progress whose alerts fire as usual, and why.",
			expr:   described(verdicts+" == 0 and on (trace_id) "+series(metric.Info, inProgress), "cause"),
			labels: []string{"node", "cause", "reason", "trace_id"}, empty: "None",
		}.panel(12)).
		WithPanel(listing{
			title: "DaemonSet pods", description: "The pods that the muted nodes explain.",
			expr:   maxBy("node, namespace, daemonset, pod", series(metric.PodPlanned)),
			labels: []string{"node", "namespace", "daemonset", "pod"}, empty: "None",
		}.panel(10)).
		WithPanel(listing{
			title: "DaemonSets", description: "How much of each DaemonSet's shortfall the muted nodes explain.",
			expr:   maxBy("namespace, daemonset", series(metric.DaemonSetPlanned)),
			labels: []string{"namespace", "daemonset"}, value: "nodes", unit: "short", empty: "None",
		}.panel(6)).
		WithPanel(lines("Silences",
			"What nodeobit keeps in Alertmanager, and what --max-silences leaves out. Empty while silences are off.", "short").Decimals(0).
			WithTarget(overTime("sum("+series(metric.Silences)+")", "kept")).
			WithTarget(overTime("sum("+series(metric.SilencesOverLimit)+")", "over the limit").RefId("B")))
}

func addActions(board *dashboard.DashboardBuilder) {
	board.WithRow(row("Actions")).
		WithPanel(listing{
			title: "Taken and withheld", description: "Each action that was due in the time range. One that is off or paused is withheld.",
			expr:   highest("node, trace_id, action, result", series(metric.Action)),
			labels: []string{"node", "action", "result", "trace_id"}, value: "times", unit: "short", empty: "No action was due",
		}.panel(12)).
		WithPanel(bars("Actions", "Counted when their disruption closes.", "action, result", series(metric.Actions)).Span(12)).
		WithPanel(timeline("Pauses",
			"Why no action is taken: the switch, many nodes lost, or a stale view. Empty while every action is off.").Span(12).Height(8).
			WithTarget(overTime(maxBy("reason", series(metric.EnforcementPaused)), legendOf("reason"))).
			Mappings(states(state{"no", "green"}, state{"paused", "orange"}))).
		WithPanel(bars("Writes to the cluster", "The API writes of the actions that are on.", "action, result",
			series(metric.EnforcementWrites)).Span(12))
}

func addHealth(board *dashboard.DashboardBuilder) {
	yesOrNo := states(state{"no", "red"}, state{"yes", "green"})
	board.WithRow(row("nodeobit's health")).
		WithPanel(figure("Leaders", "Replicas that write, send and act. There must be one.",
			orZero("sum("+series(metric.Leader)+")")).Thresholds(colours("red", "green"))).
		WithPanel(figure("Replicas with a current view", "A replica whose watches are behind mutes nothing and takes no action.",
			orZero("sum("+series(metric.WatchesCurrent)+")")).Thresholds(colours("red", "green"))).
		WithPanel(figure("History is stored", "No while nodeobit works from memory, as when its CRD is missing.",
			"max("+series(metric.RecordsAvailable)+")").Mappings(yesOrNo)).
		WithPanel(figure("Webhook is reachable", "Whether the API server reached the webhook at the last probe.",
			"max("+series(metric.WebhookReachable)+")").Mappings(yesOrNo).NoValue("off")).
		WithPanel(lines("Traces",
			"Traces that wait for the collector, and the sends that failed and the traces given up in the last 15 minutes.",
			"short").Decimals(0).
			WithTarget(overTime("sum("+series(metric.TracesWaiting)+")", "waiting")).
			WithTarget(overTime("round(sum(increase("+series(metric.TraceFailures)+"[15m])))", "failed sends").RefId("B")).
			WithTarget(overTime("round(sum(increase("+series(metric.TracesDropped)+"[15m])))", "given up").RefId("C"))).
		WithPanel(bars("Requests to Alertmanager", "Empty while silences are off.", "result", series(metric.AlertmanagerRequests))).
		WithPanel(lines("Memory", "Each replica's resident memory.", "bytes").
			WithTarget(overTime(maxBy("instance", named("process_resident_memory_bytes")+" and on (job, instance) "+series(metric.Build)),
				legendOf("instance"))))
}
