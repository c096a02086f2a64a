package main

import (
	"fmt"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/prometheus"

	"github.com/nodeobit/nodeobit/alerts/metric"
)

// named selects the series of the chosen replicas.
func named(name string, matchers ...string) string {
	return name + "{" +
		strings.Join(append([]string{`cluster="$cluster"`, `job=~"$job"`, `instance=~"$instance"`}, matchers...), ", ") + "}"
}

func series(m metric.Metric, matchers ...string) string { return named(m.Name, matchers...) }

// maxBy merges the replicas, which all export each disruption.
func maxBy(labels, expr string) string { return fmt.Sprintf("max by (%s) (%s)", labels, expr) }

// highest is each series' highest value in the time range, so it includes those that have ended.
func highest(labels, selector string) string {
	return maxBy(labels, "max_over_time("+selector+"[$__range])")
}

// lastSeen is when each series last existed in the time range. A disruption's series last five minutes or more, so a look
// each minute finds it.
func lastSeen(labels, selector string) string {
	return maxBy(labels, fmt.Sprintf("timestamp(%[1]s) or max_over_time(timestamp(%[1]s)[$__range:1m])", selector))
}

// latest keeps the newest series for each key, where a label such as the outcome has changed along the way.
func latest(key, labels, selector string) string {
	return fmt.Sprintf("topk by (%s) (1, %s)", key, lastSeen(key+", "+labels, selector))
}

// described adds labels of the disruption to an expression that has node and trace_id, and leaves out those that do not match.
func described(expr, labels string, matchers ...string) string {
	return fmt.Sprintf("(%s) + on (node, trace_id) group_left (%s) 0 * %s", expr, labels,
		latest("node, trace_id", labels, series(metric.Info, matchers...)))
}

// milliseconds turns a timestamp into what Grafana shows as a date.
func milliseconds(expr string) string { return "1000 * " + expr }

// inRange counts over the whole time range. increase() extrapolates, hence the rounding.
func inRange(selector string) string { return "round(sum(increase(" + selector + "[$__range])))" }

// perBar counts over each bar of a chart.
func perBar(labels, selector string) *prometheus.DataqueryBuilder {
	return overTime(fmt.Sprintf("round(sum by (%s) (increase(%s[$__interval])))", labels, selector), legendOf(labels))
}

func legendOf(labels string) string { return "{{" + strings.ReplaceAll(labels, ", ", "}} {{") + "}}" }

func orZero(expr string) string { return expr + " or vector(0)" }

func query(expr string) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().Datasource(source("prometheus")).RefId("A").
		EditorMode(prometheus.QueryEditorModeCode).Expr(expr)
}

func overTime(expr, legend string) *prometheus.DataqueryBuilder {
	return query(expr).Range().LegendFormat(legend)
}
