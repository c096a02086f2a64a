package alertrules_test

func rotationScenarios() []scenario {
	const stopped = "NodeobitRotationStopped"
	rotation := func(severity string, during span) []series {
		return []series{
			constant(nodeobit, "nodeobit_rotation_waiting_nodes", `pool="default",reason="pool-paused",object="default"`, 2, always),
			constant(nodeobit, "nodeobit_rotation_finding", `pool="default",rule="rotation-stopped",severity="`+severity+`"`, 1, during),
		}
	}
	return []scenario{
		{name: "it has stopped", setups: labelled, lasts: 2 * minute, series: rotation("warning", since(event)),
			fires: by{stopped: event + minute}},
		{name: "it only waits", setups: labelled, lasts: 2 * minute, series: rotation("warning", never)},
		{name: "the pool is meant to stay paused", setups: labelled, lasts: 2 * minute, series: rotation("info", since(event))},
	}
}
