package alertrules_test

import (
	"fmt"
	"slices"
)

// consolidation has production's timing. The node and its first pod fail 2 seconds after the verdict.
func consolidation(name string, at, lasts int) []series {
	gone := at + lasts
	expected, collected := span{at, gone + 3*minute}, gone+80
	last := span{at + 20, collected}
	return slices.Concat(
		node(name, span{0, gone}, span{at + 2, at + 70}, span{at + 70, forever}), plannedNode(name, expected),
		pod(name+"-first", name, span{0, at + 20}, since(at+2), "Failed"), plannedPod(name+"-first", expected),
		pod(name+"-last", name, last, always, "Pending"), plannedPod(name+"-last", span{last.from, expected.to}),
	)
}

func lostNode(name string, at, until int) []series {
	return slices.Concat(node(name, always, never, span{at, until}), finding(name, "node-lost", "critical", span{at, until + 6*minute}))
}

func zone(size int, lose func(name string, at int) []series) (all []series) {
	for i := range size {
		all = append(all, lose(fmt.Sprint("zone-", i), event+3*i)...)
	}
	return all
}

func rotation() (all []series) {
	for i := range 8 {
		all = append(all, consolidation(fmt.Sprint("n", i), event+25*i, 100)...)
	}
	return all
}

func silently(name string, at int) []series { return node(name, always, never, since(at)) }

const (
	notReady    = "NodeobitNodeNotReady"
	unknown     = "NodeobitNodeUnknown"
	lost        = "NodeobitNodeLost"
	manyLost    = "NodeobitManyNodesLost"
	targetDown  = "NodeobitNodeTargetDown"
	podBroken   = "NodeobitDaemonSetPodBroken"
	unavailable = "NodeobitDaemonSetUnavailable"
)

func plannedScenarios() []scenario {
	down := span{event + 2, event + 6*minute}
	return []scenario{
		{name: "a slow consolidation", lasts: 10 * minute, series: slices.Concat(consolidation("a", event, 3*minute),
			target(`job="kubelet",node="a",instance="10.0.0.1:10250"`, span{0, down.to}, down),
			target(`job="node-exporter",instance="a"`, span{0, down.to}, down),
			target(`job="node-exporter",instance="10.0.0.1:9100",namespace="kube-system",pod="a-first"`, span{0, down.to}, down))},
		{name: "Unknown at the earliest", lasts: 5 * minute,
			series: slices.Concat(node("a", always, never, since(event+23)), plannedNode("a", since(event)))},
		{name: "NotReady for long", lasts: 5 * minute,
			series: slices.Concat(node("a", always, since(event+2), never), plannedNode("a", since(event)))},
		{name: "a held pod", lasts: 6 * minute,
			series: slices.Concat(pod("held", "", since(event), always, "Pending"), plannedPod("held", since(event)))},
		{name: "a rotation", setups: someOffsets(15, 30, 60), lasts: 9 * minute, series: rotation()},
		{name: "a new node", setups: someOffsets(15, 30, 60), lasts: 6 * minute,
			series: slices.Concat(node("new", since(event), span{0, event + 150}, never), joiningNode("new", span{event, event + 210}),
				pod("p", "new", since(event), span{0, event + 160}, "Pending"), joiningPod("p", span{event, event + 210}),
				target(`job="kubelet",node="new"`, since(event), span{0, event + 150}))},
		{name: "a healthy rollout", setups: someOffsets(15, 30, 60), lasts: 6 * minute, series: slices.Concat(
			pod("p1", "a", since(event), span{0, event + 55}, "Pending"), pod("p2", "b", since(event+55), span{0, event + 110}, "Pending"),
			pod("p3", "c", since(event+110), span{0, event + 165}, "Pending"),
			pod("p4", "d", since(event+165), span{0, event + 220}, "Pending"),
			daemonSet(1, span{event, event + 220}, span{event, event + 2}))},
	}
}

func nodeScenarios() []scenario {
	paged := event + 2*minute
	return []scenario{
		// With a minute between scrapes, kube-state-metrics can be so far ahead that both alerts fire.
		{name: "a node loses power", lasts: 4 * minute, series: lostNode("a", event, forever), fires: by{lost: paged},
			mayFire: []string{unknown}},
		{name: "one page for it", setups: labelled, lasts: 20 * minute, fires: by{lost: paged},
			series: slices.Concat(lostNode("a", event, forever),
				pod("p", "a", always, since(event), "Running"), target(`job="kubelet",node="a"`, always, since(event)))},
		{name: "with nodeobit down", lasts: 4 * minute, series: silently("a", event), fires: by{unknown: paged}},
		{name: "with nodeobit in a crash loop", setups: labelled, lasts: 4 * minute, fires: by{lost: paged + 30},
			mayFire: []string{unknown},
			series: slices.Concat(silently("a", event),
				[]series{{nodeobit, "nodeobit_disruption_finding", `node="a",rule="node-lost",severity="critical"`,
					func(t int) (int, bool) { return 1, t > event && t/30%2 == 1 }}})},
		{name: "a short hang", lasts: 4 * minute, series: lostNode("a", event, event+10), fires: by{lost: paged},
			mayFire: []string{unknown}},
		{name: "NotReady", lasts: 4 * minute, series: node("a", always, since(event), never), fires: by{notReady: event + 150}},
		{name: "a young node that was Ready", setups: labelled, lasts: 4 * minute, series: node("a", since(30), since(event), never),
			fires: by{notReady: event + 150}},
		{name: "an overstay, or nodeobit stops", lasts: 5 * minute, fires: by{unknown: paged},
			series: slices.Concat(silently("a", 70), plannedNode("a", span{0, event}))},
		{name: "another node is consolidated", lasts: 4 * minute, fires: by{unknown: paged},
			series: slices.Concat(silently("a", event), consolidation("b", event, 3*minute))},
		{name: "the scrape replaced the node label", setups: labelled, lasts: 4 * minute, fires: by{unknown: paged},
			series: append(silently("a", event),
				constant(nodeobit, "nodeobit_node_planned_termination", `node="a",exported_node="b"`, 1, always))},
		{name: "a zone is lost", setups: someOffsets(15, 30, 60), lasts: 5 * minute, fires: by{manyLost: paged + 6},
			mayFire: []string{lost, unknown},
			series:  zone(5, func(name string, at int) []series { return lostNode(name, at, forever) })},
		{name: "one page for a zone, to its end", setups: someOffsets(15, 30), lasts: 15 * minute, fires: by{manyLost: paged},
			series: zone(5, func(name string, at int) []series { return lostNode(name, at, at+3*minute) })},
		{name: "one page for a zone with nodeobit down", setups: someOffsets(15, 30), lasts: 13 * minute, fires: by{manyLost: paged},
			series: zone(5, silently)},
		{name: "old losses hide no new one", setups: labelled, lasts: 16 * minute, fires: by{manyLost: paged, unknown: paged + 12*minute},
			series: slices.Concat(zone(3, silently), silently("a", event+12*minute))},
		{name: "a target is down", setups: labelled, lasts: 4 * minute, fires: by{targetDown: event + 3*minute},
			series: slices.Concat(target(`job="node-exporter",instance="a"`, always, since(event)), consolidation("b", event, 3*minute))},
	}
}

func daemonSetScenarios() []scenario {
	const soon = event + 4*minute
	var failing []series
	for at, life := event, 4; at < soon+minute; at, life = at+life, min(2*life, 40) {
		failing = append(failing, pod(fmt.Sprint("p", at), "a", span{at, at + life}, always, "Failed")...)
	}
	// No scrape misses the time between these two.
	remade := slices.Concat(node("a", always, never, never), pod("first", "a", span{event, event + 65}, always, "Failed"),
		pod("second", "a", since(event+97), always, "Failed"))
	broken := pod("p", "a", since(event), always, "Pending")
	return []scenario{
		{name: "a broken pod beside a consolidation", lasts: 4 * minute, fires: by{podBroken: soon, unavailable: soon},
			series: slices.Concat(broken, consolidation("b", event, 3*minute))},
		{name: "a crash loop during a rotation", setups: labelled, lasts: 4 * minute, fires: by{unavailable: soon},
			series: slices.Concat(pod("p", "a", always, since(event), "Running"), rotation())},
		{name: "a pod that fails under ever new names", setups: someOffsets(15, 30, 60), lasts: 4 * minute, series: failing,
			fires: by{podBroken: soon}},
		{name: "a scrape between a failed pod and the next", setups: someOffsets(15, 30), lasts: 4 * minute, series: remade,
			fires: by{podBroken: soon}, mayFire: []string{unavailable}},
		{name: "a failed pod whose successor runs", setups: labelled, lasts: 5 * minute, series: slices.Concat(node("a", always, never, never),
			pod("first", "a", span{event, event + 70}, always, "Failed"), pod("second", "a", since(event+75), never, "Running"))},
		{name: "a pod that cannot be scheduled", setups: labelled, lasts: 4 * minute, series: pod("p", "", since(event), always, "Pending"),
			fires: by{podBroken: soon}},
		{name: "a pod that cannot be created, during a rotation", setups: labelled, lasts: 4 * minute, fires: by{unavailable: soon},
			series: slices.Concat(daemonSet(1, since(event), since(event)), rotation())},
	}
}

func inhibitionScenarios() []scenario {
	const nodeSource, podSource, shortfall = "NodeobitPlannedNodeTermination", "NodeobitPlannedPodTermination",
		"NodeobitPlannedDaemonSetShortfall"
	const soon = event + 75
	planned := slices.Concat(consolidation("a", event, 3*minute), plannedShortfall(since(event+2)))
	sources := by{nodeSource: soon, podSource: soon}
	return []scenario{
		{name: "the whole shortfall is planned", setups: someOffsets(15, 30, 60), lasts: 3 * minute,
			fires:  by{nodeSource: soon, podSource: soon, shortfall: soon + minute},
			series: slices.Concat(planned, daemonSet(1, since(event+2), never))},
		{name: "a new node explains the rest", setups: labelled, lasts: 3 * minute,
			fires: by{nodeSource: soon, podSource: soon, shortfall: soon + minute},
			series: slices.Concat(planned, daemonSet(2, since(event+2), never),
				pod("p", "new", since(event), always, "Pending"), joiningPod("p", since(event)))},
		{name: "a new node alone", setups: labelled, lasts: 3 * minute, fires: sources,
			series: slices.Concat(joiningNode("new", since(event)), joiningPod("p", since(event)))},
		{name: "part of it is", setups: labelled, lasts: 3 * minute, fires: sources,
			series: slices.Concat(planned, daemonSet(2, always, never))},
		{name: "the counts agree, but another pod is unready", setups: labelled, lasts: 3 * minute, fires: sources,
			series: slices.Concat(planned, daemonSet(1, always, never), pod("p", "b", always, always, "Running"))},
		{name: "the counts agree, but a pod is missing", setups: labelled, lasts: 3 * minute, fires: sources,
			series: slices.Concat(planned, daemonSet(1, always, always))},
		{name: "a surged pod serves for the one that is missing", setups: labelled, lasts: 3 * minute,
			fires: by{"NodeobitPlannedDeploymentShortfall": soon}, series: surgingDeployment(1)},
		{name: "a second pod of that Deployment is missing too", setups: labelled, lasts: 3 * minute, series: surgingDeployment(2)},
		{name: "nothing is planned", setups: labelled, lasts: 3 * minute,
			series: slices.Concat(lostNode("a", event, forever), daemonSet(1, always, never))},
	}
}

// surgingDeployment has no available replica, and one surged pod from the event on.
func surgingDeployment(wanted int) []series {
	const web = `namespace="shop",deployment="web"`
	return []series{
		constant(stateMetrics, "kube_deployment_spec_replicas", web, wanted, always),
		constant(stateMetrics, "kube_deployment_status_replicas_available", web, 0, always),
		constant(nodeobit, "nodeobit_deployment_surging_pods", web, 1, since(event)),
	}
}
