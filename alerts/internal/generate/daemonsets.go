package main

import "github.com/nodeobit/nodeobit/alerts/metric"

func daemonSetPodInfo(matchers ...string) string {
	return state("kube_pod_info", append([]string{`created_by_kind="DaemonSet"`}, matchers...)...)
}

func withDaemonSet(info string) string {
	return `label_replace(` + info + `, "daemonset", "$1", "created_by_name", "(.+)")`
}

func daemonSetPods(matchers ...string) string { return withDaemonSet(daemonSetPodInfo(matchers...)) }

// podsBeingRemade picks the pods that lately failed on a healthy node, and whose successors are not on it yet.
// A scrape can fall in that moment.
func podsBeingRemade() string {
	const lately, bound = "1m", `node!=""`
	return chain(withDaemonSet(atAnyTimeIn(lately, daemonSetPodInfo(bound))),
		and(perPod, atAnyTimeIn(lately, state("kube_pod_status_phase", `phase="Failed"`))+" == 1"),
		unless(perDaemonSet+", node", daemonSetPods(bound)),
		and(perNode, readiness("true")+" == 1"), unless(perNode, plannedNodes()))
}

func excusedPods() string { return either(ours(metric.PodPlanned), ours(metric.PodJoining)) }

// unexplainedPods picks the DaemonSet pods that are in a state, and have no excuse for it. The node's verdict
// covers a pod that is newer than nodeobit's last scrape, and the pod's own covers one that is not bound.
func unexplainedPods(inState string, matchers ...string) string {
	return chain(daemonSetPods(matchers...), and(perPod, inState), unless(perPod, excusedPods()), unless(perNode, excusedNodes()))
}

func unreadyPods(offset string) string {
	return state("kube_pod_status_ready", `condition="true"`) + offset + " == 0"
}

func missingPods(offset string) string {
	status := func(name string) string {
		return aggregate("max", perDaemonSet, state("kube_daemonset_status_"+name)+offset)
	}
	return status("desired_number_scheduled") + "\n  - " + status("current_number_scheduled") + " > 0"
}

func daemonSetAlerts() []alert {
	broken := state("kube_pod_status_phase", `phase=~"Failed|Pending"`) + " == 1"
	// In a long rotation or rollout some pod is always unready, so it is each pod that must stay so.
	const before = " offset " + afterSkew
	stillUnready := unexplainedPods(chain(unreadyPods(""), and(perPod, unreadyPods(before))))
	return []alert{
		{
			name: "NodeobitDaemonSetPodBroken", pending: afterStartUp, severity: "warning",
			// A pod that fails is made again under a new name, which must not restart the wait.
			expr: either(aggregate("max", perDaemonSet+", node", either(unexplainedPods(broken, `node!=""`), podsBeingRemade())),
				aggregate("max", perDaemonSet+", pod", unexplainedPods(broken, `node=""`))),
			summary: "A DaemonSet's pod is Failed or Pending, and no planned termination explains it.",
			description: "DaemonSet {{ $labels.namespace }}/{{ $labels.daemonset }}: " +
				"{{ if $labels.node }}its pod on node {{ $labels.node }} is Failed or Pending" +
				"{{ else }}pod {{ $labels.pod }} cannot be scheduled{{ end }}.",
		},
		{
			name: "NodeobitDaemonSetUnavailable", pending: afterSkew, severity: "warning",
			expr: either(aggregate("count", perDaemonSet, aggregate("max", perDaemonSet+", pod", stillUnready)),
				chain(missingPods(""), and(perDaemonSet, missingPods(before)))),
			summary:     "A DaemonSet has pods that are unready or missing, and no planned termination explains them.",
			description: "DaemonSet {{ $labels.namespace }}/{{ $labels.daemonset }} is unavailable on {{ $value }} node(s).",
		},
	}
}
