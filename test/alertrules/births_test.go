package alertrules_test

import (
	"fmt"
	"slices"
)

// neverReady is a new node with a pod and a target, none of which ever comes up.
func neverReady(name string, at int) []series {
	joining := span{at, at + 5*minute}
	return slices.Concat(node(name, since(at), always, never), joiningNode(name, joining), stalledBirth(name, since(joining.to)),
		pod(name+"-cni", name, since(at), always, "Pending"), joiningPod(name+"-cni", joining),
		target(fmt.Sprintf(`job="kubelet",node=%q`, name), since(at), always))
}

func birthScenarios() []scenario {
	const stalled, manyStalled = "NodeobitBirthStalled", "NodeobitManyBirthsStalled"
	const soon = event + 7*minute + 30
	offsets := someOffsets(15, 30, 60)
	return []scenario{
		{name: "one alert for a node that never turns Ready", setups: offsets, lasts: 10 * minute, series: neverReady("a", event),
			fires: by{stalled: soon}},
		{name: "one alert for many", setups: offsets, lasts: 10 * minute, series: zone(4, neverReady), fires: by{manyStalled: soon}},
		{name: "with nodeobit down", setups: labelled, lasts: 4 * minute, series: node("a", since(event), always, never),
			fires: by{notReady: event + 150}},
		{name: "a broken pod on a node that is joining", setups: labelled, lasts: 4 * minute,
			fires: by{podBroken: event + 4*minute, unavailable: event + 4*minute},
			series: slices.Concat(node("a", since(event), always, never), joiningNode("a", since(event)),
				pod("p", "a", since(event), always, "Pending"))},
		{name: "a broken pod on a node that is Ready and not initialized", setups: labelled, lasts: 4 * minute,
			fires:  by{stalled: event + 2*minute, unavailable: event + 4*minute},
			series: slices.Concat(node("a", always, never, never), stalledBirth("a", since(event)), pod("p", "a", always, since(event), "Running"))},
	}
}
