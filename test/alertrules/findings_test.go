package alertrules_test

import (
	"maps"
	"slices"
)

func findingScenarios() (scenarios []scenario) {
	alerts := map[string]string{
		"shutdown-before-drain": "NodeobitShutdownBeforeDrain",
		"grace-period-cut":      "NodeobitGracePeriodCut",
		"forced-eviction":       "NodeobitForcedEviction",
		"drain-stalled":         "NodeobitDrainStalled",
		"volume-detach-stalled": "NodeobitVolumeDetachStalled",
		"termination-stalled":   "NodeobitTerminationStalled",
		"pod-storm":             "NodeobitPodStorm",
		"empty-node-had-pods":   "NodeobitEmptyNodeHadPods",
		"workload-outage":       "NodeobitWorkloadOutage",
		"work-lost":             "NodeobitWorkLost",
		"node-flapping":         "NodeobitNodeFlapping",
		"lease-leaked":          "NodeobitOtherFinding",
	}
	var asInfo []series
	for _, rule := range slices.Sorted(maps.Keys(alerts)) {
		scenarios = append(scenarios, scenario{name: rule, setups: labelled, lasts: minute,
			series: finding("a", rule, "warning", since(event)), fires: by{alerts[rule]: event + minute}})
		asInfo = append(asInfo, finding("a", rule, "info", since(event))...)
	}
	return append(scenarios,
		scenario{name: "all as information", setups: labelled, lasts: 2 * minute, series: asInfo,
			fires: by{"NodeobitInfoFinding": event + minute}},
		scenario{name: "a lost node is left to the node alerts", setups: labelled, lasts: 2 * minute,
			series: finding("a", "node-lost", "critical", since(event))})
}

// faults says when each thing is wrong with nodeobit, by the alert that it should raise.
type faults map[string]span

func (f faults) series() []series {
	gauge := func(name, labels, alert string, healthy int) series {
		return series{nodeobit, "nodeobit_" + name, labels,
			func(t int) (int, bool) { return healthy ^ oneIf(f[alert].has(t)), !f["NodeobitDown"].has(t) }}
	}
	failures := func(name, labels, alert string) series { return counter("nodeobit_"+name+"_total", labels, f[alert]) }
	const failed = `result="failed"`
	return []series{
		gauge("watches_current", "", "NodeobitBehind", 1),
		gauge("leader", "", "NodeobitNoLeader", 1),
		gauge("webhook_reachable", "", "NodeobitWebhookUnreachable", 1),
		gauge("records_available", "", "no records", 1),
		gauge("silences_over_limit", "", "NodeobitSilenceLimitReached", 0),
		gauge("enforcement_paused", `reason="switch"`, "NodeobitEnforcementPaused", 0),
		failures("alertmanager_requests", failed, "NodeobitSilencesFailing"),
		failures("pushes", failed, "NodeobitPushFailing"),
		failures("trace_send_failures", "", "NodeobitTracesFailing"),
		failures("traces_dropped", `reason="rejected"`, "NodeobitTracesDropped"),
		failures("record_writes", failed, "NodeobitRecordsFailing"),
		failures("enforcement_writes", failed+`,action="release-node"`, "NodeobitActionFailing"),
		counter("nodeobit_alertmanager_requests_total", `result="ok"`, always),
		constant(nodeobit, "nodeobit_disruption_start_timestamp_seconds", `node="a"`, 1, always),
		constant(nodeobit, "nodeobit_disruption_start_timestamp_seconds", `node="own",exported_node="a"`, 1,
			f["NodeobitLabelsOverwritten"]),
		{stateMetrics, "kube_node_status_condition", `node="a",condition="Ready",status="true"`,
			func(t int) (int, bool) { return 1, !f["NodeobitStateMetricsMissing"].has(t) }},
	}
}

func healthScenarios() []scenario {
	failing := func(name string, lasts int, alerts ...string) scenario {
		s, f := scenario{name: name, setups: labelled, lasts: lasts, fires: by{}}, faults{}
		for _, alert := range alerts {
			s.fires[alert], f[alert] = event+lasts, since(event)
		}
		s.series = f.series()
		return s
	}
	lasting := []string{"NodeobitBehind", "NodeobitNoLeader", "NodeobitWebhookUnreachable", "NodeobitSilenceLimitReached",
		"NodeobitSilencesFailing",
		"NodeobitPushFailing", "NodeobitTracesFailing", "NodeobitRecordsFailing", "NodeobitActionFailing", "NodeobitStateMetricsMissing"}
	brief := faults{"NodeobitDown": {event + 2*minute, event + 4*minute}, "NodeobitEnforcementPaused": since(event)}
	for _, alert := range lasting {
		brief[alert] = span{event, event + minute}
	}
	return []scenario{
		failing("down", 7*minute, "NodeobitDown"),
		failing("half of the faults", 12*minute, lasting[:5]...),
		failing("the other half", 12*minute, lasting[5:]...),
		failing("faults that need no wait", 2*minute, "NodeobitTracesDropped", "NodeobitLabelsOverwritten"),
		{name: "no records", setups: labelled, lasts: 12 * minute, series: faults{"no records": since(event)}.series(),
			fires: by{"NodeobitRecordsFailing": event + 12*minute}},
		failing("a forgotten pause", 62*minute, "NodeobitEnforcementPaused"),
		{name: "every fault, but briefly", setups: labelled, lasts: 13 * minute, series: brief.series()},
	}
}
