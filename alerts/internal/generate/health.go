package main

import "github.com/nodeobit/nodeobit/alerts/metric"

// healthAlerts are all tickets: when nodeobit fails, the other alerts fire as they would without it.
func healthAlerts() []alert {
	ticket := func(name, pending, expr, summary, description string) alert {
		return alert{name: "Nodeobit" + name, expr: expr, pending: pending, severity: "warning", summary: summary, description: description}
	}
	rises := func(labels, window string, m metric.Metric, matchers ...string) string {
		return aggregate("sum", labels, "increase("+ours(m, matchers...)+"["+window+"])") + " > 0"
	}
	highest := func(labels string, m metric.Metric, matchers ...string) string {
		return aggregate("max", labels, ours(m, matchers...))
	}
	const failed = `result="failed"`
	running := ours(metric.WatchesCurrent)
	return []alert{
		ticket("Down", "5m",
			either("absent("+running+")", chain(aggregate("max", perCluster, atAnyTimeIn("6h", running)), unless(perCluster, running))),
			"nodeobit is not running, or is not scraped.", "Planned terminations now alert as failures do, and no findings are reported."),
		ticket("Behind", "5m", highest(perCluster+", instance", metric.WatchesCurrent)+" == 0",
			"nodeobit cannot follow the cluster.",
			"{{ $labels.instance }} is behind the API server. Until it catches up, it mutes no alerts and reports no findings."),
		ticket("NoLeader", "5m", highest(perCluster, metric.Leader)+" == 0",
			"No replica of nodeobit is the leader.", "No traces, records, silences or actions are being made."),
		ticket("StateMetricsMissing", "10m", chain(highest(perCluster, metric.WatchesCurrent), unless(perCluster, readiness("true"))),
			"The node alerts cannot see kube-state-metrics.",
			"No kube_node_status_condition matches the rules' job selector and nodeobit's cluster label, "+
				"so the node and DaemonSet alerts cannot fire."),
		ticket("LabelsOverwritten", "", aggregate("count", perCluster,
			either(atAnyTimeIn("1h", ours(metric.Start, `exported_node!=""`)),
				atAnyTimeIn("1h", ours(metric.Pod, `exported_namespace!=""`)))),
			"The scrape replaces nodeobit's labels.",
			"Without honor_labels, alerts name the wrong objects and planned terminations are not suppressed."),
		ticket("SilencesFailing", "10m", rises(perCluster, "5m", metric.AlertmanagerRequests, failed),
			"nodeobit cannot keep its silences.", "Requests to Alertmanager keep failing, so planned terminations may notify."),
		ticket("SilenceLimitReached", "2m", highest(perCluster, metric.SilencesOverLimit)+" > 0",
			"More silences are due than --max-silences allows.",
			"{{ $value }} silence(s) were not made, so some planned terminations may notify."),
		ticket("PushFailing", "10m", rises(perCluster, "5m", metric.Pushes, failed),
			"nodeobit cannot push its metrics.", "Pushes to --push-url keep failing."),
		ticket("TracesFailing", "10m", rises(perCluster, "5m", metric.TraceFailures),
			"nodeobit cannot deliver traces.", "Sending to the collector keeps failing. The traces wait, and are sent again."),
		ticket("TracesDropped", "", rises(perCluster+", reason", "30m", metric.TracesDropped),
			"nodeobit gave up on a trace.", "Traces were dropped: {{ $labels.reason }}."),
		ticket("RecordsFailing", "10m",
			either(rises(perCluster, "5m", metric.RecordWrites, failed), highest(perCluster, metric.RecordsAvailable)+" == 0"),
			"nodeobit cannot store its records.", "NodeDisruption records cannot be written, so history is lost at a restart."),
		ticket("EnforcementPaused", "1h", highest(perCluster+", reason", metric.EnforcementPaused, `reason!="stale"`)+" == 1",
			"nodeobit's actions have been paused for an hour.", "Actions are paused: {{ $labels.reason }}."),
		ticket("ActionFailing", "10m", rises(perCluster+", action", "5m", metric.EnforcementWrites, failed),
			"One of nodeobit's actions keeps failing.", "The writes of {{ $labels.action }} keep failing."),
		ticket("WebhookUnreachable", "10m", highest(perCluster, metric.WebhookReachable)+" == 0",
			"The API server cannot reach nodeobit's webhook.", "Pods are admitted and evicted as if nodeobit were not installed."),
	}
}
