package main

import (
	"cmp"
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/cog/variants"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/statetimeline"
	"github.com/grafana/grafana-foundation-sdk/go/tempo"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/lifecycle"
)

const (
	ofNode  = `node="$node"`
	ofTrace = `trace_id="$trace_id"`
)

func nodeDashboard() *dashboard.DashboardBuilder {
	newestFirst := fmt.Sprintf("query_result(sort_desc(%s))", highest("trace_id", series(metric.Start, ofNode)))
	return newBoard(nodeUID, "Node lifecycle", "One node's disruptions, also after the node is gone.", "now-3h").
		WithVariable(labelVariable("node", "Node", series(metric.Info)).Description("The nodes that were disrupted in the time range.")).
		WithVariable(queryVariable("trace_id", "Disruption", newestFirst).Regex(`/trace_id="([0-9a-f]+)"/`).
			Sort(dashboard.VariableSortDisabled).Description("The node's disruptions by trace ID, the newest first.")).
		WithVariable(sourceVariable("tempo", "Tempo")).
		WithVariable(sourceVariable("jaeger", "Jaeger")).
		WithPanel(disruptions("Why this node was disrupted, and how each disruption ended.", ofNode).panel(24).Height(5)).
		WithPanel(lifeline()).
		WithRow(row("The chosen disruption")).
		WithPanel(listing{
			title: "Findings", description: "What the rules found, with the first blocker or victim. `nodeobit why` gives the evidence.",
			expr:   latest("rule", "severity, object_kind, namespace, object", series(metric.Finding, ofNode, ofTrace)),
			labels: []string{"rule", "severity", "object_kind", "namespace", "object"}, empty: "No findings",
		}.panel(12)).
		WithPanel(listing{
			title: "Pods", description: "The node's pods, up to 150, in the state that each was last seen in.",
			expr:   latest("namespace, pod", "role, owner, state, blocker", series(metric.Pod, ofNode, ofTrace)),
			labels: []string{"namespace", "pod", "role", "owner", "state", "blocker"}, empty: "No pods",
		}.panel(12)).
		WithPanel(listing{
			title:       "Why alerts were muted, or not",
			description: "Each reason that nodeobit had for calling the node's symptoms expected or unexpected.",
			expr:        milliseconds(lastSeen("reason", series(metric.Expected, ofNode, ofTrace))),
			labels:      []string{"reason"}, value: "until", unit: dateUnit,
		}.panel(8)).
		WithPanel(listing{
			title: "Suppressed pods", description: "The node's DaemonSet pods whose alerts could be muted.",
			expr:   highest("namespace, daemonset, pod", series(metric.PodPlanned, ofNode)),
			labels: []string{"namespace", "daemonset", "pod"}, empty: "None",
		}.panel(8)).
		WithPanel(listing{
			title: "Actions", description: "What nodeobit did, or would have done with the action on (withheld).",
			expr:   highest("action, result", series(metric.Action, ofNode, ofTrace)),
			labels: []string{"action", "result"}, value: "times", unit: "short", empty: "No action was due",
		}.panel(8)).
		WithRow(traceRow("tempo", "Tempo",
			tempo.NewDataqueryBuilder().RefId("A").Datasource(source("tempo")).QueryType("traceql").Query("${trace_id}"))).
		// The SDK has no type for Jaeger's queries.
		WithRow(traceRow("jaeger", "Jaeger", variants.NewUnknownDataqueryBuilderFromObject(
			variants.UnknownDataquery{"refId": "A", "datasource": source("jaeger"), "query": "${trace_id}"})))
}

func disruptions(description string, matcher string) listing {
	return listing{
		title: "Disruptions", description: description,
		expr: described(milliseconds(highest("node, trace_id", series(metric.Start))),
			"cause, planned, outcome, disruptor, pool, instance_type, capacity_type, zone", matcher),
		labels: []string{"node", "cause", "planned", "outcome", "disruptor", "pool", "instance_type", "capacity_type", "zone", "trace_id"},
		value:  "began", unit: dateUnit, empty: "None in the time range",
	}
}

var stepColours = map[lifecycle.StepName]string{
	metric.Closed: "transparent", metric.Between: "#808080", lifecycle.StepTaint: "light-blue", lifecycle.StepDrain: "blue",
	lifecycle.StepDetachVolumes: "light-purple", lifecycle.StepTerminate: "purple", lifecycle.StepNotReady: "orange",
	lifecycle.StepUnknown: "red",
}

func lifeline() *statetimeline.PanelBuilder {
	var steps []state
	for _, step := range metric.StepValues() {
		steps = append(steps, state{string(step), cmp.Or(stepColours[step], "yellow")})
	}
	condition := func(status string, value int) string {
		return fmt.Sprintf(`%d * (kube_node_status_condition{cluster="$cluster", %s, condition="Ready", status=%q} == 1)`,
			value, ofNode, status)
	}
	ready := fmt.Sprintf("max(%s or %s or %s)", condition("true", 0), condition("false", 1), condition("unknown", 2))
	return timeline("Steps", "The furthest open step, the Ready condition from kube-state-metrics, and whether alerts were muted. "+
		"A step that is shorter than a scrape shows only in the trace. Drag over a disruption to zoom in.").
		WithTarget(overTime("max("+series(metric.Step, ofNode)+")", "Step")).
		WithTarget(overTime(ready, "Ready").RefId("B")).
		WithTarget(overTime("max("+series(metric.Expected, ofNode)+")", "Symptoms").RefId("C")).
		OverrideByQuery("A", property("mappings", states(steps...))).
		OverrideByQuery("B", property("mappings", states(state{"Ready", "green"}, state{"NotReady", "orange"}, state{"Unknown", "red"}))).
		OverrideByQuery("C", property("mappings", states(state{"would alert", "#808080"}, state{"expected", "blue"})))
}

// traceRow is folded, so that the backend that a user does not have is never asked.
func traceRow(plugin, product string, byID cog.Builder[variants.Dataquery]) *dashboard.RowBuilder {
	return row("Trace, from " + product).WithPanel(dashboard.NewPanelBuilder().Type("traces").Title("Trace ${trace_id}").
		Description("It arrives when the disruption closes. A stalled one sends its finished spans early.").
		Datasource(source(plugin)).Span(24).Height(18).WithTarget(byID))
}
