package main

import (
	"strings"

	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/alerts/stock"
)

const (
	nodeSource       = "NodeobitPlannedNodeTermination"
	podSource        = "NodeobitPlannedPodTermination"
	daemonSetSource  = "NodeobitPlannedDaemonSetShortfall"
	deploymentSource = "NodeobitPlannedDeploymentShortfall"
)

// inhibitionSources have no labels but those that they are matched on. Alertmanager 0.30 to 0.34 keep one
// source for each set of those, and would stop inhibiting when the first of two resolved.
func inhibitionSources() []alert {
	source := func(name, expr, description string) alert {
		return alert{name: name, expr: expr, severity: "none", summary: "Not a fault: this alert only inhibits others.",
			description: description}
	}
	unready := chain(daemonSetPods(), unless(perPod, state("kube_pod_status_ready", `condition="true"`)+" == 1"))
	// The label "pod" keeps the two kinds apart until they are added up.
	explained := either(aggregate("max", perDaemonSet, ours(metric.DaemonSetPlanned)),
		aggregate("max", perDaemonSet+", pod", chain(unready, and(perPod, ours(metric.PodJoining)))))
	wholeShortfall := chain(
		aggregate("sum", perDaemonSet, explained)+"\n  >= "+
			aggregate("max", perDaemonSet, state("kube_daemonset_status_number_unavailable")),
		unless(perDaemonSet, chain(unready, unless(perPod, excusedPods()))),
		unless(perDaemonSet, missingPods("")))
	// A pod that serves stands in for one that is missing, and explains no more than that.
	stillShort := aggregate("max", perDeployment, state("kube_deployment_spec_replicas")) + "\n  - " +
		aggregate("max", perDeployment, state("kube_deployment_status_replicas_available"))
	surging := aggregate("max", perDeployment, ours(metric.DeploymentSurging)) + "\n  >= " + parenthesized(stillShort)
	return []alert{
		source(nodeSource, aggregate("max", perNode, either(plannedNodes(), joiningNodes())),
			"Node {{ $labels.node }} is joining, or is being terminated as planned."),
		source(podSource, aggregate("max", perPod, excusedPods()),
			"The node of pod {{ $labels.namespace }}/{{ $labels.pod }} is joining, or is being terminated as planned."),
		source(daemonSetSource, wholeShortfall,
			"New nodes and planned terminations explain every unavailable pod of DaemonSet {{ $labels.namespace }}/{{ $labels.daemonset }}."),
		source(deploymentSource, surging,
			"Each pod that Deployment {{ $labels.namespace }}/{{ $labels.deployment }} lacks still serves while it is replaced."),
	}
}

func inhibitRules() string {
	type inhibitRule struct {
		Source []string `yaml:"source_matchers"`
		Target []string `yaml:"target_matchers"`
		Equal  []string `yaml:"equal,flow"`
	}
	// Alertmanager takes a label that both sides lack as equal, so each side must be shown to have it.
	inhibit := func(source string, targets []string, label, equal string) inhibitRule {
		has := label + `=~".+"`
		return inhibitRule{
			[]string{`alertname="` + source + `"`, has}, []string{`alertname=~"` + strings.Join(targets, "|") + `"`, has},
			strings.Split(equal, ", "),
		}
	}
	return document("Merge into Alertmanager's configuration, and add your own alerts' names to the targets. "+
		"It needs rules/inhibition.yaml.",
		map[string][]inhibitRule{"inhibit_rules": {
			inhibit(nodeSource, stock.NodeAlerts(), "node", perNode),
			inhibit(podSource, stock.PodAlerts(), "pod", perPod),
			inhibit(daemonSetSource, stock.DaemonSetAlerts(), "daemonset", perDaemonSet),
			inhibit(deploymentSource, stock.DeploymentAlerts(), "deployment", perDeployment),
		}})
}
