package main

import (
	"strings"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/rules"
)

// overRestart keeps a finding's alert from resolving and firing again when nodeobit restarts.
const overRestart = "2m"

// namedFindings have an alert of their own. NodeLost is among the node alerts, which share its page.
var namedFindings = []struct {
	rule             rules.Name
	summary, theNode string
}{
	{rules.ShutdownBeforeDrain, "A node was shut down while workload pods still ran.", "was shut down before it was drained"},
	{rules.GracePeriodCut, "A pod got less than its grace period.", "cut a pod's grace period short"},
	{rules.ForcedEviction, "A deadline deleted a pod that was protected from eviction.", "reached its deadline with protected pods on it"},
	{rules.DrainStalled, "A drain has stalled.", "is taking, or took, too long to drain"},
	{rules.VolumeDetachStalled, "Volumes block a drained node.", "is or was blocked by volumes that do not detach"},
	{rules.TerminationStalled, "A drained node does not go away.", "was still there long after it was due to go"},
	{rules.PodStorm, "A workload's pods keep landing on a dying node.", "kept getting new pods as it was dying"},
	{rules.EmptyNodeHadPods, "A node that was taken as empty had workload pods.", "was taken as empty, but had workload pods"},
	{rules.WorkloadOutage, "A workload had no pod that served, or is not back.",
		"took a workload down, or its pods have not come back. This alert stays for some minutes after they are back"},
	{rules.WorkLost, "A Job failed for good, or a pod with no controller was destroyed.", "took work with it that nothing will run again"},
	{rules.NodeFlapping, "A node keeps leaving Ready and coming back.", "left Ready and came back several times"},
}

func findingAlerts() (alerts []alert) {
	const alerting = `severity!="info"`
	named := []string{string(rules.NodeLost)}
	for _, f := range namedFindings {
		named = append(named, string(f.rule))
		build := findingAlert
		if f.rule == rules.NodeFlapping {
			build = nodeAlert
		}
		alerts = append(alerts, build(f.rule, ours(metric.Finding, `rule="`+string(f.rule)+`"`, alerting), f.summary, f.theNode))
	}
	return append(alerts, findingAlert("other-finding", ours(metric.Finding, `rule!~"`+strings.Join(named, "|")+`"`, alerting),
		"A finding that is usually information was made serious in the settings.", anyFinding))
}

const startWith = "{{ if $labels.object }} Start with {{ $labels.object_kind }} " +
	"{{ if $labels.namespace }}{{ $labels.namespace }}/{{ end }}{{ $labels.object }}.{{ end }}"

const anyFinding = "has the finding {{ $labels.rule }}"

func infoAlerts() []alert {
	return []alert{findingAlert("info-finding", ours(metric.Finding, `severity="info"`),
		"A disruption has a finding that needs no action now.", anyFinding)}
}

// findingAlert takes its severity from the finding, since that is a setting.
func findingAlert(name rules.Name, series, summary, theNode string) alert {
	alertName := "Nodeobit"
	for word := range strings.SplitSeq(string(name), "-") {
		alertName += strings.ToUpper(word[:1]) + word[1:]
	}
	command := block(whyNode)
	if name == rules.WorkloadOutage || name == rules.WorkLost { // a team may read only its own namespace's record of these
		command += " -n {{ $labels.namespace }}"
	}
	return alert{
		name: alertName, severity: "{{ $labels.severity }}", summary: summary,
		expr:        aggregate("max", perNode+", trace_id, rule, severity, object_kind, namespace, object", atAnyTimeIn(overRestart, series)),
		description: "Node {{ $labels.node }} " + theNode + "." + startWith,
		more:        map[string]block{"command": command, "trace_url": traceURL},
	}
}

// nodeAlert is for a finding about the node itself. Each outage of a node that flaps has a trace of its own, so the trace and
// the object are no labels here: they would make each a new alert. The annotations look up those of the latest.
func nodeAlert(name rules.Name, series, summary, theNode string) alert {
	a := findingAlert(name, series, summary, theNode)
	a.expr = aggregate("max", perNode+", rule, severity", atAnyTimeIn(overRestart, series))
	ofNode := `cluster="%[1]s",node="%[2]s"`
	latest := "topk(1, " + atAnyTimeIn(overRestart, selector(metric.Finding.Name, ofNode, `rule="`+string(name)+`"`)) +
		" * on (trace_id) group_left () max by (trace_id) (" + atAnyTimeIn(overRestart, selector(metric.Start.Name, ofNode)) + "))"
	withLatest := func(text string) string {
		return "{{ range printf `" + latest + "` $labels.cluster $labels.node | query }}{{ $labels := .Labels }}" + text + "{{ end }}"
	}
	a.description = "Node {{ $labels.node }} " + theNode + "." + withLatest(startWith)
	a.more["trace_url"] = block(withLatest(traceURL))
	return a
}
