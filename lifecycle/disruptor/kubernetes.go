package disruptor

import (
	"regexp"
	"strings"

	"github.com/nodeobit/nodeobit/lifecycle"
)

// ShuttingDown is in the Ready condition of a kubelet that has announced a shutdown.
const ShuttingDown = "node is shutting down"

var deadDaemonPod = regexp.MustCompile(`daemon pod ([^/ ]+)/(\S+) on node ([^, ]+)`)

// readKubernetesEvent reads the kubelet and the control plane's own controllers.
func readKubernetesEvent(e Event) (lifecycle.Observation, bool) {
	if o, ok := readStateEvent(e); ok {
		return o, true
	}
	switch e.Kind {
	case lifecycle.ObjectNode:
		return readNodeEvent(e)
	case lifecycle.ObjectPod:
		return readPodEvent(e)
	}
	if m := deadDaemonPod.FindStringSubmatch(e.Message); m != nil && (e.Reason == "FailedDaemonPod" || e.Reason == "SucceededDaemonPod") {
		profile := lifecycle.Profile{Namespace: m[1], Role: lifecycle.RoleDaemonSet, OwnerKind: "DaemonSet", Owner: e.Name}
		return lifecycle.Observation{Pod: &lifecycle.Pod{Name: m[2], Node: m[3], Profile: profile, Fate: lifecycle.Fate{Gone: e.Last}}},
			true
	}
	return nothing()
}

func readNodeEvent(e Event) (lifecycle.Observation, bool) {
	switch e.Reason {
	case "Shutdown":
		if !strings.Contains(e.Message, "cancel") {
			return e.states(lifecycle.Fact{Kind: lifecycle.Shutdown})
		}
	case "Rebooted":
		return e.states(lifecycle.Fact{Kind: lifecycle.Booted})
	case "NodeReady":
		return e.states(lifecycle.Fact{Kind: lifecycle.Ready})
	case "NodeNotReady":
		// The node controller uses the kubelet's words for Unknown.
		if e.Component == "kubelet" {
			return e.states(lifecycle.Fact{Kind: lifecycle.NotReady})
		}
		return e.states(lifecycle.Fact{Kind: lifecycle.Unknown})
	case "NodeNotSchedulable", "NodeSchedulable":
		return e.states(lifecycle.Fact{Kind: lifecycle.Cordoned, Off: e.Reason == "NodeSchedulable", Inferred: true})
	case "DeletingNode":
		return e.states(lifecycle.Fact{Kind: lifecycle.NodeDeleted, Actor: e.Component})
	case "RemovingNode":
		return e.states(lifecycle.Fact{Kind: lifecycle.NodeGone, Inferred: true})
	}
	return nothing()
}

func readPodEvent(e Event) (lifecycle.Observation, bool) {
	if e.Reason == "NodeShutdown" {
		return e.tellsOfPod(lifecycle.Pod{Fate: lifecycle.Fate{Rejected: true, Gone: e.First}})
	}
	return nothing()
}
