package main

import (
	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/rules"
)

const (
	// afterSkew outlasts a 60-second scrape and an evaluation: kube-state-metrics can show a symptom for that
	// long before nodeobit's verdict is scraped.
	afterSkew = "75s"
	// afterSilence can be shorter, since a node turns Unknown at least 23 seconds after the verdict. It also
	// lets the rest of a zone follow its first node.
	afterSilence = "45s"
	// afterStartUp leaves a DaemonSet's pod the time to pull its image.
	afterStartUp = "2m"
	// overFlap makes one page of a node that is back for less than this between its outages.
	overFlap = "2m"

	manyNodes = "3"
	whyNode   = "nodeobit why {{ $labels.node }}"
)

func readiness(status string) string {
	return state("kube_node_status_condition", `condition="Ready"`, `status="`+status+`"`)
}

// plannedNodes ignores a series whose node label the scrape replaced: that would name nodeobit's own node.
func plannedNodes() string { return ours(metric.NodePlanned, `exported_node=""`) }

func joiningNodes() string { return ours(metric.NodeJoining, `exported_node=""`) }

// excusedNodes need no alert on their pods or targets. A node that is Unknown, or does not turn Ready, has one of its own.
func excusedNodes() string {
	return either(plannedNodes(), readiness("unknown")+" == 1", chain(stalledBirths(), and(perNode, readiness("false")+" == 1")))
}

func unexpectedly(status string) string {
	return chain(aggregate("max", perNode, readiness(status))+" == 1", unless(perNode, plannedNodes()))
}

func nodeLostFinding() string {
	return ours(metric.Finding, `rule="`+string(rules.NodeLost)+`"`, `severity!="info"`)
}

// manyLost looks further back than NodeobitNodeLost does, so that the last nodes of a wave do not page as it ends.
func manyLost() string {
	lost := either(unexpectedly("unknown"), aggregate("max", perNode, atAnyTimeIn("5m", nodeLostFinding())))
	return aggregate("count", perCluster, lost) + " >= " + manyNodes
}

// lostAlone keeps old losses from hiding a new one. The two windows differ so that the last nodes of a wave
// are never new on their own.
func lostAlone() string {
	lostIn := func(window string) string {
		return chain(unexpectedly("unknown"), and(perNode, atAnyTimeIn(window, readiness("true"))+" == 1"))
	}
	return chain(lostIn("5m"), and(perCluster, aggregate("count", perCluster, lostIn("10m"))+" < "+manyNodes))
}

func unlessOneOfMany(nodes string) string {
	return either(chain(nodes, unless(perCluster, manyLost())), chain(nodes, and(perNode, lostAlone())))
}

func nodeAlerts() []alert {
	lost := nodeAlert(rules.NodeLost, nodeLostFinding(), "A node went silent with workload pods on it.",
		"went silent with workload pods on it")
	lost.expr, lost.pending = unlessOneOfMany(lost.expr), afterSilence
	targets := either(
		selector("up", nodeTargetJobs, `node!=""`),
		`label_replace(`+selector("up", nodeTargetJobs, `node=""`)+`, "node", "$1", "instance", "([^:]+)")`)
	return []alert{
		{
			name: "NodeobitNodeNotReady", pending: afterSkew, keepFiring: overFlap, severity: "warning",
			expr:        chain(unexpectedly("false"), unless(perNode, either(joiningNodes(), stalledBirths()))),
			summary:     "A node is NotReady, and no planned termination explains it.",
			description: "Node {{ $labels.node }} is NotReady.", more: map[string]block{"command": whyNode},
		},
		{
			name: "NodeobitNodeUnknown", pending: afterSilence, keepFiring: overFlap, severity: "critical",
			expr:        unlessOneOfMany(chain(unexpectedly("unknown"), unless(perNode, atAnyTimeIn(overRestart, nodeLostFinding())))),
			summary:     "A node is Unknown, and no planned termination explains it.",
			description: "Node {{ $labels.node }} reads as Unknown.", more: map[string]block{"command": whyNode},
		},
		lost,
		{
			name: "NodeobitManyNodesLost", pending: afterSilence, severity: "critical", expr: manyLost(),
			summary: "Several nodes were lost together.",
			description: "{{ $value }} nodes went Unknown with no planned termination: " +
				"suspect a zone, the network or the control plane.",
			more: map[string]block{"command": "nodeobit list"},
		},
		{
			name: "NodeobitNodeTargetDown", pending: afterStartUp, severity: "warning",
			expr: aggregate("max", perNode+", job, instance",
				chain(parenthesized(targets)+" == 0", unless(perPod, excusedPods()), unless(perNode, excusedNodes()),
					unless(perNode, chain(joiningNodes(), and(perNode, readiness("false")+" == 1"))))),
			summary:     "A node's scrape target is down, and no planned termination explains it.",
			description: "The {{ $labels.job }} target {{ $labels.instance }} cannot be scraped.",
		},
	}
}
