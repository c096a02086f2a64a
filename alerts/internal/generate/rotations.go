package main

import (
	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/rules"
)

func rotationAlerts() []alert {
	// What it waits on can change, and must not make a new alert. The description looks it up.
	stopped := ours(metric.RotationFinding, `rule="`+string(rules.RotationStopped)+`"`, `severity!="info"`)
	waiting := selector(metric.RotationWaiting.Name, `cluster="%[1]s"`, `pool="%[2]s"`)
	return []alert{{
		name: "NodeobitRotationStopped", keepFiring: overRestart, severity: "{{ $labels.severity }}",
		expr:    aggregate("max", perCluster+", pool, severity", stopped),
		summary: "A pool has drifted nodes, and Karpenter has stopped replacing them.",
		description: "The rotation of pool {{ $labels.pool }} has stopped." +
			"{{ range printf `max by (reason, object) (" + waiting + ")` $labels.cluster $labels.pool | query | sortByLabel `reason` }}" +
			" Nodes that wait on {{ .Labels.reason }} ({{ .Labels.object }}): {{ .Value }}.{{ end }}",
		more: map[string]block{"command": "nodeobit list --open"},
	}}
}
