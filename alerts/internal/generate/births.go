package main

import (
	"github.com/nodeobit/nodeobit/alerts/metric"
	"github.com/nodeobit/nodeobit/rules"
)

// afterWave lets the rest of a wave stall after its first node, so that they make one alert.
const afterWave = "1m"

func stalledBirths() string {
	return ours(metric.BirthFinding, `rule="`+string(rules.BirthStalled)+`"`, `severity!="info"`, `exported_node=""`)
}

func birthAlerts() []alert {
	// What a node waits on can change, and must not make a new alert. The description looks it up.
	stalled := aggregate("max", perNode+", pool, severity", stalledBirths())
	lately := aggregate("max", perNode, atAnyTimeIn(overRestart, stalledBirths()))
	many := aggregate("count", perCluster, lately) + " >= " + manyNodes
	ofCluster := `cluster="%[1]s"`
	return []alert{
		{
			name: "NodeobitBirthStalled", pending: afterWave, keepFiring: overRestart, severity: "{{ $labels.severity }}",
			expr:    chain(stalled, unless(perCluster, many)),
			summary: "A new node is taking too long to join the cluster.",
			description: "New node {{ $labels.node }} has not joined." +
				"{{ range printf `topk(1, " + selector(metric.BirthFinding.Name, ofCluster, `node="%[2]s"`) +
				")` $labels.cluster $labels.node | query }}" +
				"{{ if .Labels.waiting_on }} It waits on: {{ .Labels.waiting_on }} {{ .Labels.object }}{{ end }}{{ end }}",
			more: map[string]block{"command": whyNode},
		},
		{
			name: "NodeobitManyBirthsStalled", severity: "warning", expr: many,
			summary: "Several new nodes have not joined.",
			description: "{{ $value }} new nodes have not joined: suspect the image, the CNI or the cloud." +
				"{{ range printf `count by (waiting_on) (max by (node, waiting_on) (" + selector(metric.BirthFinding.Name, ofCluster) +
				"))` $labels.cluster | query }} Waiting on {{ .Labels.waiting_on }}: {{ .Value }}.{{ end }}",
			more: map[string]block{"command": "kubectl get nodeclaims,nodes"},
		},
	}
}
